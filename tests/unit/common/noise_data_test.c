/* noise_data_test.c: the noise fit on real images, where ../shared/data has them. */
#include "base/util.h"
#include "noise/noise.h"
#include "tests/unit/picture.h"
#include "tests/unit/scratch.h"
#include "tests/unit/simulation.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MEMORY = 64 << 20, SET12 = 12 };

static char *data; /* an absolute path, or NULL */

static const char *data_file(const char *before, const char *name, const char *after)
{
    static char path[PATH_MAX];
    if (!data)
        skip();
    snprintf(path, sizeof path, "%s/%s%s%s", data, before, name, after);
    return path;
}

static struct channel_noise fit(const char *path)
{
    struct reader *reader = reader_open(path, MEMORY);
    assert_non_null(reader);
    struct noise_model *model = noise_model_new(reader_info(reader));
    assert_int_equal(noise_fit(model, reader, NULL), 0);
    const struct channel_noise noise = model->channels[0];
    noise_model_free(model);
    reader_close(reader);
    return noise;
}

static struct channel_noise fit_with_noise(const char *path, double sigma)
{
    unsigned short seed[3] = { 4, 5, 6 };
    struct picture picture;
    assert_int_equal(picture_load(&picture, path), 0);
    picture.type = SAMPLE_U16;
    for (size_t i = 0; i < picture_size(&picture); i++)
        picture.values[i] += (float)(1000 + sigma * random_gaussian(seed));
    assert_int_equal(picture_save(&picture, "noisy.tif"), 0);
    free(picture.values);
    return fit("noisy.tif");
}

static void raw_camera_files_are_trusted(void **state)
{
    (void)state;
    const char *const names[] = { "eres_noisy", "metamorph_ccd", "nup_xyc", "scanr_ccd" };
    for (size_t i = 0; i < ARRAY_LEN(names); i++)
        assert_int_equal(fit(data_file("microscopy/", names[i], ".tif")).verdict, NOISE_TRUSTED);
    const struct channel_noise zyla = fit(data_file("microscopy/", "mm_zyla", ".ome.tif"));
    assert_int_equal(zyla.verdict, NOISE_TRUSTED);
    for (int value = 110; value < 5000; value *= 3) /* gain 2.4, offset 100, 4.1 DN in the dark */
        assert_near(sqrt(noise_variance(&zyla, value) / (2.4 * (value - 100) + 4.1 * 4.1)), 1,
                    0.07);
}

static void set12_is_nearly_clean_and_shows_added_noise(void **state)
{
    (void)state;
    double clean = 0;
    for (int i = 1; i <= SET12; i++) {
        char name[16];
        snprintf(name, sizeof name, "%02d", i);
        const char *path = data_file("denoise/set12/", name, ".png");
        struct channel_noise noise = fit(path);
        assert_true(!noise_is_trusted(&noise) || i == 10); /* the boat has grain of 4 levels */
        clean += sqrt(noise_variance(&noise, noise.survey.median)) / SET12;
        noise = fit_with_noise(path, 25);
        assert_true(noise.is_white && noise.gain == 0);
        assert_near(sqrt(noise.read_variance), 25, 0.75);
    }
    assert_true(clean < 2.2);
}

static void fluorescence_noise_matches_noisy_minus_truth(void **state)
{
    (void)state;
    const char *const pairs[][3] = { { "bpae_b", "_noisy.tif", "_truth.tif" },
                                     { "fish", "_noisy.tif", "_truth.tif" },
                                     { "mice", "_noisy.tif", "_truth.tif" },
                                     { "twophoton", "_noisy.png", "_truth.png" },
                                     { "widefield", "_noisy.png", "_truth.png" } };
    struct channel_noise noise;
    for (size_t i = 0; i < ARRAY_LEN(pairs); i++) {
        struct picture noisy, truth;
        const char *path = data_file("fluorescence/", pairs[i][0], pairs[i][1]);
        noise = fit(path);
        assert_int_equal(picture_load(&noisy, path), 0);
        path = data_file("fluorescence/", pairs[i][0], pairs[i][2]);
        assert_int_equal(picture_load(&truth, path), 0);
        double measured = 0, predicted = 0;
        for (size_t k = 0; k < picture_size(&noisy); k++) {
            measured += pow(noisy.values[k] - truth.values[k], 2);
            predicted += noise_variance(&noise, noisy.values[k]);
        }
        assert_near(sqrt(predicted / measured), 1, 0.07);
        free(noisy.values);
        free(truth.values);
    }
    assert_near(noise.correlation[NOISE_REACH][NOISE_REACH + 1], 0.57, 0.08);
}

static double deviation_of(const char *name)
{
    const struct channel_noise noise = fit(data_file("cases/denoise/", name, ".tif"));
    assert_int_equal(noise.verdict, NOISE_TEXTURED);
    return sqrt(noise_variance(&noise, noise.survey.median));
}

static void tissue_is_not_noise_and_beads_show_the_gain(void **state)
{
    (void)state;
    assert_true(deviation_of("tissue.ome") < 1);
    assert_near(deviation_of("em_crop"), 3.5, 1);
    assert_near(deviation_of("em_series/z1") / deviation_of("em_series/z2"), 1, 0.15);
    assert_near(fit(data_file("cases/archive/", "plate_well", ".tif")).gain, 2.7, 0.3);
}

static void colour_and_borders_are_recognised(void **state)
{
    (void)state;
    const char *const photographs[] = { "03", "05", "08", "15", "19", "23" };
    for (size_t i = 0; i < ARRAY_LEN(photographs); i++) {
        const char *path = data_file("denoise/kodak/kodim", photographs[i], ".png");
        assert_true(fit(path).survey.is_colour && fit_with_noise(path, 100).survey.is_colour);
    }
    assert_true(fit(data_file("formats/users/", "sar_u16_zero_border", ".tif")).survey.zero_border);
}

int main(void)
{
    data = realpath("../shared/data", NULL);
    const struct CMUnitTest tests[] = {
        scratch_test(raw_camera_files_are_trusted),
        scratch_test(set12_is_nearly_clean_and_shows_added_noise),
        scratch_test(fluorescence_noise_matches_noisy_minus_truth),
        scratch_test(tissue_is_not_noise_and_beads_show_the_gain),
        scratch_test(colour_and_borders_are_recognised),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    free(data);
    return failures;
}
