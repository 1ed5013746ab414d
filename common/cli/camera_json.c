/* camera_json.c: a noise model as JSON, and back. */
#include "camera_options.h"

#include "base/report.h"
#include "base/util.h"
#include "noise/model_file.h"
#include "stats.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    QUADRANT = NOISE_REACH + 1, /* correlation is stored for dx, dy >= 0 */
    PATCH_PIXELS = QUADRANT * QUADRANT
};

static const double LARGEST = 1e150; /* leaves room to multiply any two parameters */

static const char *const verdict_names[NOISE_VERDICTS] = {
    [NOISE_TRUSTED] = "trusted",     [NOISE_GIVEN] = "given",
    [NOISE_ABSENT] = "no-noise",     [NOISE_FEW_PIXELS] = "few-pixels",
    [NOISE_NARROW] = "narrow",       [NOISE_CORRELATED] = "correlated",
    [NOISE_IRREGULAR] = "irregular", [NOISE_TEXTURED] = "textured",
};

static json_t *real_or_null(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *correlation_json(const struct channel_noise *noise)
{
    if (noise->is_white)
        return json_null();
    json_t *rows = json_array();
    for (int dy = 0; dy < QUADRANT; dy++) {
        json_t *row = json_array();
        for (int dx = 0; dx < QUADRANT; dx++)
            json_array_append_new(
                row, json_real(noise->correlation[NOISE_REACH + dy][NOISE_REACH + dx]));
        json_array_append_new(rows, row);
    }
    return rows;
}

static json_t *channel_json(const struct channel_noise *noise)
{
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        { "series", json_integer(noise->series) },
        { "c", json_integer(noise->c) },
        { "sample", json_integer(noise->sample) },
        { "gain", json_real(noise->gain) },
        { "offset", json_real(noise->offset) },
        { "read_noise", real_or_null(sqrt(noise->read_variance) / noise->gain) },
        { "read_variance", json_real(noise->read_variance) },
        { "offset_known", json_boolean(noise->offset_is_known) },
        { "fit_low", json_real(noise->fit_low) },
        { "fit_high", json_real(noise->fit_high) },
        { "clip_low", real_or_null(noise->clip_low) },
        { "clip_high", real_or_null(noise->clip_high) },
        { "trusted", json_boolean(noise_is_trusted(noise)) },
        { "verdict", json_string(verdict_names[noise->verdict]) },
        { "reason", json_string(noise_verdict_text(noise->verdict)) },
        { "correlation", correlation_json(noise) },
    };
    json_t *object = json_object();
    for (size_t i = 0; i < ARRAY_LEN(fields); i++)
        json_object_set_new(object, fields[i].key, fields[i].value);
    return object;
}

json_t *camera_json(const struct noise_model *model)
{
    json_t *channels = json_array();
    for (size_t i = 0; i < model->count; i++)
        json_array_append_new(channels, channel_json(&model->channels[i]));
    return json_pack("{s:o, s:o}", "input", stats_text(model->info->name), "channels", channels);
}

int camera_print(const struct noise_model *model, FILE *stream)
{
    json_t *object = camera_json(model);
    const bool printed =
        json_dumpf(object, stream, 0) == 0 && fputc('\n', stream) != EOF && fflush(stream) == 0;
    const int cause = errno;
    json_decref(object);
    return printed ? 0
                   : fail(model->info->name, "cannot print the model: %s; check where it is sent",
                          strerror(cause));
}

/* One channel's object, while it is being read. */
struct saved_channel {
    const char *path;
    size_t index;
    const json_t *object;
};

static int refuse(const struct saved_channel *saved, const char *key, const char *wanted)
{
    return fail(saved->path, "channel %zu: \"%s\" must be %s; correct it, or run --estimate again",
                saved->index, key, wanted);
}

/* NULL where the field is absent or null. */
static const json_t *field(const struct saved_channel *saved, const char *key)
{
    const json_t *value = json_object_get(saved->object, key);
    return json_is_null(value) ? NULL : value;
}

/* Leaves `number` as it is where the field is absent. */
static int read_number(const struct saved_channel *saved, const char *key, bool is_signed,
                       double *number)
{
    const json_t *value = field(saved, key);
    if (!value)
        return 0;
    *number = json_number_value(value);
    if (json_is_number(value) && fabs(*number) <= LARGEST && (is_signed || *number >= 0))
        return 0;
    return refuse(saved, key,
                  is_signed ? "a number within 1e150 of 0" : "a number from 0 to 1e150");
}

static int read_camera(struct channel_noise *noise, const struct saved_channel *saved)
{
    double electrons = NAN;
    noise->gain = noise->offset = noise->read_variance = NAN;
    if (read_number(saved, "gain", false, &noise->gain) != 0 ||
        read_number(saved, "offset", true, &noise->offset) != 0 ||
        read_number(saved, "read_noise", false, &electrons) != 0 ||
        read_number(saved, "read_variance", false, &noise->read_variance) != 0)
        return -1;
    if (isnan(noise->gain) || isnan(noise->offset))
        return refuse(saved, isnan(noise->gain) ? "gain" : "offset", "present");
    const double implied = noise->gain * electrons * noise->gain * electrons;
    if (isnan(noise->read_variance))
        noise->read_variance = implied;
    if (!isfinite(noise->read_variance))
        return refuse(saved, "read_variance", "present, or follow from \"read_noise\"");
    if (fabs(implied - noise->read_variance) > 1e-6 * noise->read_variance)
        return refuse(saved, "read_variance", "(gain * read_noise)^2, or left out");
    return 0;
}

/* Whether the covariance of a patch's pixels is positive definite, by Gaussian elimination. */
static bool is_possible(const struct channel_noise *noise)
{
    double matrix[PATCH_PIXELS][PATCH_PIXELS];
    for (int a = 0; a < PATCH_PIXELS; a++)
        for (int b = 0; b < PATCH_PIXELS; b++)
            matrix[a][b] = noise->correlation[NOISE_REACH + a / QUADRANT - b / QUADRANT]
                                             [NOISE_REACH + a % QUADRANT - b % QUADRANT];
    for (int pivot = 0; pivot < PATCH_PIXELS; pivot++) {
        if (!(matrix[pivot][pivot] > 0))
            return false;
        for (int row = pivot + 1; row < PATCH_PIXELS; row++) {
            const double factor = matrix[row][pivot] / matrix[pivot][pivot];
            for (int column = pivot; column < PATCH_PIXELS; column++)
                matrix[row][column] -= factor * matrix[pivot][column];
        }
    }
    return true;
}

static int read_correlation(struct channel_noise *noise, const struct saved_channel *saved)
{
    const json_t *rows = field(saved, "correlation");
    noise->is_white = !rows;
    noise->correlation[NOISE_REACH][NOISE_REACH] = 1;
    if (!rows)
        return 0;
    for (int y = 0; y < NOISE_LAGS; y++)
        for (int x = 0; x < NOISE_LAGS; x++) {
            const json_t *row = json_array_get(rows, (size_t)abs(y - NOISE_REACH));
            const json_t *value = json_array_get(row, (size_t)abs(x - NOISE_REACH));
            if (json_array_size(rows) != QUADRANT || json_array_size(row) != QUADRANT ||
                !json_is_number(value))
                return refuse(saved, "correlation", "null, or 8 rows of 8 numbers");
            noise->correlation[y][x] = json_number_value(value);
        }
    if (noise->correlation[NOISE_REACH][NOISE_REACH] != 1 || !is_possible(noise))
        return refuse(saved, "correlation", "an autocorrelation: 1 first, and positive definite");
    return 0;
}

static int read_verdict(struct channel_noise *noise, const struct saved_channel *saved)
{
    const json_t *value = field(saved, "verdict");
    const char *name = value ? json_string_value(value) : verdict_names[NOISE_GIVEN];
    for (int verdict = 0; name && verdict < NOISE_VERDICTS; verdict++)
        if (strcmp(name, verdict_names[verdict]) == 0) {
            noise->verdict = (enum noise_verdict)verdict;
            return 0;
        }
    return refuse(saved, "verdict", "one that --estimate prints, or left out");
}

/* "trusted" only repeats the verdict, so an edit of it alone would have no effect. */
static int read_flags(struct channel_noise *noise, const struct saved_channel *saved)
{
    const json_t *known = field(saved, "offset_known"), *trusted = field(saved, "trusted");
    if (known && !json_is_boolean(known))
        return refuse(saved, "offset_known", "true or false");
    if (trusted && !(noise_is_trusted(noise) ? json_is_true(trusted) : json_is_false(trusted)))
        return refuse(saved, "trusted", "as \"verdict\" implies, or left out");
    noise->offset_is_known = !json_is_false(known);
    return 0;
}

static int read_channel(struct channel_noise *noise, const struct saved_channel *saved)
{
    *noise = (struct channel_noise){ .clip_low = -INFINITY, .clip_high = INFINITY };
    if (read_camera(noise, saved) != 0 || read_correlation(noise, saved) != 0 ||
        read_verdict(noise, saved) != 0 || read_flags(noise, saved) != 0 ||
        read_number(saved, "fit_low", true, &noise->fit_low) != 0 ||
        read_number(saved, "fit_high", true, &noise->fit_high) != 0 ||
        read_number(saved, "clip_low", true, &noise->clip_low) != 0 ||
        read_number(saved, "clip_high", true, &noise->clip_high) != 0)
        return -1;
    return noise->clip_low < noise->clip_high ? 0
                                              : refuse(saved, "clip_low", "below \"clip_high\"");
}

struct channel_noise *camera_load(const char *path, size_t *count)
{
    json_t *root = model_file_load(path);
    if (!root)
        return NULL;
    const json_t *list = json_object_get(root, "channels");
    struct channel_noise *channels = NULL;
    *count = json_array_size(list);
    if (*count == 0)
        fail(path, "it has no list of \"channels\"; give a file that --estimate wrote");
    else
        channels = allocate(path, *count, sizeof *channels);
    for (size_t i = 0; channels && i < *count; i++) {
        const struct saved_channel saved = { path, i, json_array_get(list, i) };
        if (read_channel(&channels[i], &saved) != 0) {
            free(channels);
            channels = NULL;
        }
    }
    json_decref(root);
    return channels;
}
