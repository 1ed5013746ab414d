/* b3d_camera_test.c: the camera options, model files, and the checks before lossy compression. */
#include "b3d-compress/encode/lossy/checks.h"
#include "base/util.h"
#include "cli/camera_options.h"
#include "tests/unit/picture.h"
#include "tests/unit/scratch.h"
#include "tests/unit/simulation.h"

#include <stdlib.h>
#include <string.h>

enum { SIDE = 128, MEMORY = 16 << 20 };

static struct camera_options options;
static struct reader *reader;
static struct noise_model *model;

/* Three channels with gains 2, 4 and 6, offset 100 and read noise 1.5. */
static void save_cameras(const char *path, double contrast, bool smears_rows)
{
    static float values[SIDE * SIDE * 3];
    unsigned short seed[3] = { 1, 2, 3 };
    for (int i = 0; i < SIDE * SIDE * 3; i++) {
        const struct simulated_camera camera = { 2 + 2 * (i % 3), 100, 1.5 };
        const double scene = simulated_scene(i / 3 % SIDE, i / 3 / SIDE);
        values[i] = (float)simulated_pixel(seed, camera, 5 + contrast * scene);
        if (smears_rows && i >= 3)
            values[i] = 0.6F * values[i] + 0.4F * values[i - 3];
    }
    const struct picture picture = { SIDE, SIDE, 3, 1, SAMPLE_U16, values };
    assert_int_equal(picture_save(&picture, path), 0);
}

static void release(void)
{
    noise_model_free(model);
    if (reader)
        reader_close(reader);
    camera_options_free(&options);
    model = NULL;
    reader = NULL;
}

enum outcome { BAD_USAGE, BAD_INPUT, NOT_FOR_LOSSY, ACCEPTED };

static enum outcome run(const char *command_line)
{
    static char text[256];
    char *words[16] = { 0 };
    int count = 0;
    snprintf(text, sizeof text, "tool %s", command_line);
    for (char *rest = text; rest;)
        words[count++] = strsep(&rest, " ");
    release();
    options = (struct camera_options){ 0 };
    const struct option_group groups[] = { { "Camera", camera_option_table, &options }, { 0 } };
    const int operand = options_parse(groups, count, words);
    if (operand < 0 || camera_options_check(&options) != 0)
        return BAD_USAGE;
    reader = reader_open(words[operand], MEMORY);
    assert_non_null(reader);
    if (!(model = camera_bound(&options, reader)))
        return BAD_INPUT;
    return b3d_camera_check_lossy(&options, model, reader) == 0 ? ACCEPTED : NOT_FOR_LOSSY;
}

static char *printed(void)
{
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    assert_int_equal(camera_print(model, stream), 0);
    fclose(stream);
    assert_ptr_equal(strchr(text, '\n'), text + length - 1);
    return text;
}

static void lists_hold_one_value_or_one_a_channel(void **state)
{
    (void)state;
    save_cameras("a.tif", 200, false);
    assert_int_equal(run("--electrons-per-dn 0.5,0.25,0.2 --offset 100 a.tif"), ACCEPTED);
    assert_true(model->channels[1].gain == 4 && model->channels[2].offset == 100);
    assert_int_equal(run("--gain 2,4 a.tif"), BAD_INPUT);
    assert_int_equal(run("--read-noise 1,1,1,1 a.tif"), BAD_INPUT);
    assert_int_equal(run("--gain 0 a.tif"), BAD_USAGE);
    assert_int_equal(run("--gain 2 --electrons-per-dn 0.5 a.tif"), BAD_USAGE);
    assert_int_equal(run("--gain 2 --model a.json a.tif"), BAD_USAGE);
}

static void lossy_needs_a_trusted_fit_or_plausible_parameters(void **state)
{
    (void)state;
    save_cameras("a.tif", 200, false);
    assert_int_equal(run("a.tif"), ACCEPTED);
    assert_int_equal(run("--gain 2,4,6 --offset 100 --read-noise 1.5 a.tif"), ACCEPTED);
    assert_int_equal(run("--gain 0.5 --offset 100 --read-noise 1.5 a.tif"), ACCEPTED);
    assert_int_equal(run("--gain 6 --offset 100 --read-noise 1.5 a.tif"), NOT_FOR_LOSSY);
    assert_int_equal(run("--gain 2,4,6 --offset 100 --read-noise 15 a.tif"), NOT_FOR_LOSSY);
    assert_int_equal(run("--gain 20 a.tif"), NOT_FOR_LOSSY);
    save_cameras("flat.tif", 0, false);
    assert_int_equal(run("flat.tif"), NOT_FOR_LOSSY);
    assert_int_equal(run("--gain 2,4,6 --offset 100 --read-noise 1.5 flat.tif"), ACCEPTED);
}

static void a_printed_model_reads_back_exactly(void **state)
{
    (void)state;
    for (int kind = 0; kind < 3; kind++) { /* white, correlated, and not to be trusted */
        save_cameras("a.tif", kind == 2 ? 0 : 200, kind == 1);
        const enum outcome outcome = run("a.tif");
        const struct channel_noise fitted = model->channels[2];
        assert_int_equal(fitted.is_white, kind != 1);
        char *line = printed(), *as_saved;
        assert_true(asprintf(&as_saved, "\xef\xbb\xbf%.*s\r\n\r\n", (int)strlen(line) - 1, line) >
                    0);
        scratch_write("a.json", as_saved);
        assert_int_equal(run("--model a.json a.tif"), outcome);
        const struct channel_noise *loaded = &model->channels[2];
        assert_true(noise_variance(loaded, 321) == noise_variance(&fitted, 321));
        assert_true(loaded->survey.median == fitted.survey.median);
        assert_memory_equal(loaded->correlation, fitted.correlation, sizeof fitted.correlation);
        char *again = printed();
        assert_string_equal(again, line);
        free(again);
        free(as_saved);
        free(line);
    }
}

static enum outcome run_with_channel(const char *fields)
{
    char text[2048];
    snprintf(text, sizeof text, "{\"channels\": [{%s}, {%s}, {%s}]}", fields, fields, fields);
    scratch_write("a.json", text);
    return run("--model a.json a.tif");
}

#define CAMERA "\"gain\": 2, \"offset\": 100, \"read_noise\": 1.5"
#define ZEROS ",[0,0,0,0,0,0,0,0]"

static void model_files_are_validated(void **state)
{
    (void)state;
    save_cameras("a.tif", 200, false);
    assert_int_equal(run_with_channel(CAMERA), ACCEPTED);
    assert_true(model->channels[0].read_variance == 9 && model->channels[0].is_white);
    assert_int_equal(run_with_channel("\"gain\": 20, \"offset\": 100, \"read_variance\": 9"),
                     NOT_FOR_LOSSY);
    const char *const bad_channels[] = {
        "",
        "\"gain\": 2, \"offset\": 100",
        "\"gain\": -2, \"offset\": 100, \"read_noise\": 1",
        "\"gain\": \"2\", \"offset\": 100, \"read_noise\": 1",
        "\"gain\": 1e200, \"offset\": 100, \"read_noise\": 1",
        CAMERA ", \"read_variance\": 4",
        CAMERA ", \"gain\": 3",
        CAMERA ", \"verdict\": \"good\"",
        CAMERA ", \"trusted\": false",
        CAMERA ", \"trusted\": true, \"verdict\": \"narrow\"",
        CAMERA ", \"offset_known\": \"false\"",
        CAMERA ", \"clip_low\": 9, \"clip_high\": 1",
        CAMERA ", \"correlation\": [[1]]",
        CAMERA ", \"correlation\": [[1,0.9,0,0,0,0,0,0]" ZEROS ZEROS ZEROS ZEROS ZEROS ZEROS ZEROS
               "]",
    };
    for (size_t i = 0; i < ARRAY_LEN(bad_channels); i++)
        assert_int_equal(run_with_channel(bad_channels[i]), BAD_USAGE);
    const char *const bad_files[] = { "", "[]", "{\"channels\": []}", "{}\n{}\n" };
    for (size_t i = 0; i < ARRAY_LEN(bad_files); i++) {
        scratch_write("a.json", bad_files[i]);
        assert_int_equal(run("--model a.json a.tif"), BAD_USAGE);
    }
    assert_int_equal(run("--model a.tif a.tif"), BAD_USAGE);
    assert_int_equal(run("--model absent.json a.tif"), BAD_USAGE);
    scratch_write("a.json", "{\"channels\": [{" CAMERA "}]}");
    assert_int_equal(run("--model a.json a.tif"), BAD_INPUT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(lists_hold_one_value_or_one_a_channel),
        scratch_test(lossy_needs_a_trusted_fit_or_plausible_parameters),
        scratch_test(a_printed_model_reads_back_exactly),
        scratch_test(model_files_are_validated),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    release();
    return failures;
}
