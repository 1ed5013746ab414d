/* camera.c: the noise model of an input, given what the user knows of the camera. */
#include "camera.h"

#include "base/report.h"
#include "base/util.h"

#include <stdlib.h>

bool camera_has_parameters(const struct camera_options *options)
{
    return options->gain.count || options->electrons_per_dn.count || options->offset.count ||
           options->read_noise.count;
}

bool camera_options_given(const struct camera_options *options)
{
    return camera_has_parameters(options) || options->model;
}

/* Whether a list of this length covers the channels: all of them, or each series in turn. */
static bool covers_channels(const struct noise_model *model, size_t length)
{
    for (size_t i = 1; i < model->count && length != model->count; i++)
        if ((model->channels[i].series != model->channels[i - 1].series) != (i % length == 0))
            return false;
    return model->count % length == 0;
}

static int check_length(const struct noise_model *model, const struct real_list *list,
                        const char *name)
{
    if (list->count <= 1 || covers_channels(model, (size_t)list->count))
        return 0;
    return fail(
        model->info->name,
        "--%s has %d values but the file has %zu channel%s; give one value or one per channel",
        name, list->count, model->count, model->count == 1 ? "" : "s");
}

static double value_for(const struct real_list *list, size_t channel)
{
    return list->count ? list->values[channel % (size_t)list->count] : NAN;
}

static int fit_around_options(struct noise_model *model, const struct camera_options *options,
                              struct reader *reader, bool is_bound)
{
    if (check_length(model, &options->gain, "gain") != 0 ||
        check_length(model, &options->electrons_per_dn, "electrons-per-dn") != 0 ||
        check_length(model, &options->offset, "offset") != 0 ||
        check_length(model, &options->read_noise, "read-noise") != 0)
        return -1;
    struct noise_given *given = allocate(model->info->name, MAX(model->count, 1), sizeof *given);
    if (!given)
        return -1;
    for (size_t i = 0; i < model->count; i++)
        given[i] = (struct noise_given){ .gain = options->gain.count
                                                     ? value_for(&options->gain, i)
                                                     : 1 / value_for(&options->electrons_per_dn, i),
                                         .offset = value_for(&options->offset, i),
                                         .read_noise = value_for(&options->read_noise, i) };
    const int status = (is_bound ? noise_fit_bound : noise_fit)(model, reader, given);
    free(given);
    return status;
}

/* Replaces all that the model says of each channel's noise, and keeps its survey. */
static int adopt_saved(struct noise_model *model, const struct camera_options *options)
{
    if (!covers_channels(model, options->saved_count))
        return fail(model->info->name,
                    "the model %s has %zu channel%s but this file has %zu; "
                    "run --estimate on a file with the same channels",
                    options->model, options->saved_count, options->saved_count == 1 ? "" : "s",
                    model->count);
    for (size_t i = 0; i < model->count; i++) {
        struct channel_noise noise = options->saved[i % options->saved_count];
        noise.series = model->channels[i].series;
        noise.c = model->channels[i].c;
        noise.sample = model->channels[i].sample;
        noise.survey = model->channels[i].survey;
        model->channels[i] = noise;
    }
    return 0;
}

/* The largest ratio of standard deviations, over the levels where the fit can speak: all that it
 * saw if it is trusted, and else the median. Within reach of a floor at zero the file rightly holds
 * less noise than its camera made. An unsure fit errs low on purpose, and gives 0. */
static double excess_noise(const struct channel_noise *given, const struct channel_noise *fitted)
{
    if (fitted->verdict == NOISE_ABSENT || noise_is_unsure(fitted->verdict))
        return 0;
    const bool is_trusted = fitted->verdict == NOISE_TRUSTED;
    const double median = fmax(fitted->survey.median, fitted->fit_low);
    double low = is_trusted ? fitted->fit_low : median, excess = 0;
    if (fitted->survey.lowest == 0 || isfinite(fitted->clip_low))
        low = fmax(low, fitted->survey.lowest + 2 * sqrt(noise_variance(given, low)));
    if (!is_trusted && low > median)
        return 0;
    const double levels[] = { fmin(low, fitted->fit_high), is_trusted ? fitted->fit_high : median };
    for (size_t i = 0; i < ARRAY_LEN(levels); i++) /* a ratio of lines is largest at an end */
        excess = fmax(excess, noise_variance(given, levels[i]) / noise_variance(fitted, levels[i]));
    return sqrt(excess);
}

static int check_channel(const struct camera_options *options, const struct noise_model *found,
                         size_t i, const struct channel_noise *given)
{
    const struct channel_noise *fitted = &found->channels[i];
    const double excess = excess_noise(given, fitted);
    if (excess <= CAMERA_MOST_EXCESS)
        return 0;
    const bool has_gain = fitted->verdict == NOISE_TRUSTED;
    return fail(found->info->name,
                "channel %zu: the given camera predicts %.1f times the noise in the file, "
                "whose %s is about %.3g DN%s; %s",
                i, excess, has_gain ? "gain" : "deviation",
                has_gain ? fitted->gain : sqrt(noise_variance(fitted, fitted->survey.median)),
                has_gain ? " per electron" : "",
                options->model ? "use a --model from the same camera and settings"
                               : "check --gain (datasheets give --electrons-per-dn), "
                                 "--offset and --read-noise");
}

int camera_check_given(const struct camera_options *options, const struct noise_model *model,
                       struct reader *reader)
{
    struct noise_model *found = noise_model_new(model->info);
    int status = found ? noise_fit(found, reader, NULL) : -1;
    for (size_t i = 0; status == 0 && i < model->count; i++)
        if (found->channels[i].verdict == NOISE_TRUSTED)
            status = check_channel(options, found, i, &model->channels[i]);
    noise_model_free(found);
    return status;
}

/* Fits the file first, to hold --model against it. */
static int adopt_checked(struct noise_model *model, const struct camera_options *options,
                         struct reader *reader)
{
    if (noise_fit(model, reader, NULL) != 0)
        return -1;
    for (size_t i = 0; i < model->count && covers_channels(model, options->saved_count); i++) {
        const struct channel_noise *saved = &options->saved[i % options->saved_count];
        const struct channel_noise *fitted = &model->channels[i];
        if (check_channel(options, model, i, saved) != 0)
            return -1;
        const double excess = excess_noise(saved, fitted);
        if (excess > 0 && excess < 1 / CAMERA_MOST_EXCESS)
            warn_user(model->info->name,
                      "channel %zu: the model predicts only %.2g of the noise in the file, so much "
                      "will remain; use a --model from the same camera and settings",
                      i, excess);
    }
    return adopt_saved(model, options);
}

static bool is_copied(const struct channel_noise *noise)
{
    return noise->gain == 0 && noise->read_variance == 0;
}

/* One warning for all the channels that have this verdict and are, or are not, copied. */
static void warn_of(const struct noise_model *model, enum noise_verdict verdict, bool copied)
{
    enum { MOST_NAMED = 8 };
    char names[MOST_NAMED * 24] = "";
    size_t count = 0, length = 0;
    for (size_t i = 0; i < model->count; i++)
        if (model->channels[i].verdict == verdict && is_copied(&model->channels[i]) == copied &&
            count++ < MOST_NAMED)
            length += (size_t)snprintf(names + length, sizeof names - length, "%s%zu",
                                       length ? ", " : "", i);
    if (count > MOST_NAMED)
        snprintf(names + length, sizeof names - length, " and others");
    if (count > 0)
        warn_user(model->info->name,
                  "channel%s %s: %s, so it is %s; if it is noisy, give --sigma%s",
                  count > 1 ? "s" : "", names, noise_verdict_text(verdict),
                  copied ? "copied unchanged" : "filtered lightly",
                  copied ? "" : ", or a --model from an image with a blank area");
}

struct noise_model *camera_model(const struct camera_options *options, struct reader *reader)
{
    struct noise_model *model = noise_model_new(reader_info(reader));
    if (!model || (options->saved ? adopt_checked(model, options, reader)
                                  : fit_around_options(model, options, reader, false)) != 0) {
        noise_model_free(model);
        return NULL;
    }
    for (int verdict = 0; verdict < NOISE_VERDICTS && !options->estimate; verdict++) {
        warn_of(model, verdict, true);
        if (noise_is_unsure(verdict))
            warn_of(model, verdict, false);
    }
    return model;
}

struct noise_model *camera_bound(const struct camera_options *options, struct reader *reader)
{
    struct noise_model *model = noise_model_new(reader_info(reader));
    if (model && (options->saved ? adopt_saved(model, options) || noise_survey(model, reader)
                                 : fit_around_options(model, options, reader, true)) != 0) {
        noise_model_free(model);
        return NULL;
    }
    return model;
}
