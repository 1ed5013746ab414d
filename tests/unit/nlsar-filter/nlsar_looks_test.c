/* nlsar_looks_test.c: the speckle, noise floor and units that nlsar-filter finds in a scene. */
#include "base/report.h"
#include "base/util.h"
#include "image/memory.h"
#include "nlsar-filter/core/filter.h"
#include "nlsar-filter/survey/evidence.h"
#include "tests/unit/devices.h"
#include "tests/unit/radar.h"

#include <math.h>
#include <string.h>

#include "tests/unit/assertions.h"

/* The part of the test scene that is flat, with an intensity of 1 in HH. */
enum { SIDE = 128, PIXELS = SIDE * SIDE, MOST_BANDS = 4 };

static float pixels[MOST_BANDS * PIXELS];
static struct nlsar_scene scene;
static struct nlsar_analysis analysis;
static struct report_hold hold; /* has the cause of a refusal */

static struct radar_sample *draw(int seed, int looks, int blur)
{
    struct radar_sample *samples =
        radar_draw(&(struct radar_scene){ 0, 0, SIDE, SIDE, seed, looks, .blur = blur });
    assert_non_null(samples);
    return samples;
}

static void draw_speckle(float *intensities, int seed, int looks, int blur)
{
    struct radar_sample *samples = draw(seed, looks, blur);
    for (int at = 0; at < PIXELS; at++)
        intensities[at] = (float)creal(samples[at].matrix[0][0]);
    free(samples);
}

/* Log-normal, with a deviation of 2.5 dB and grains of about blur + 1 pixels. */
static void draw_texture(float texture[PIXELS], int blur)
{
    struct radar_sample *samples = draw(99, 1, blur);
    for (int at = 0; at < PIXELS; at++)
        texture[at] = (float)pow(10, 0.25 * M_SQRT2 * creal(samples[at].vector[0]));
    free(samples);
}

/* Of `pixels`. The bands have names only if `names` is not NULL. */
static int analyse(int bands, int pages, enum form form, const char *const *names)
{
    static struct page shapes[MOST_BANDS];
    static struct nlsar_parameters parameters;
    for (int i = 0; i < pages; i++)
        shapes[i] = (struct page){ SIDE, SIDE, bands, SAMPLE_F32, .alpha = -1 };
    parameters = (struct nlsar_parameters){ .form = form, .preset = PRESET_DEFAULT };
    nlsar_scene_close(&scene);
    scene = (struct nlsar_scene){ .name = "scene" };
    struct nlsar_channel *channels =
        nlsar_scene_add_image(&scene, memory_reader_open("scene", shapes, pages, pixels, NULL));
    assert_non_null(channels);
    for (int i = 0; i < bands && names; i++)
        channels[i].label = nlsar_label_parse(names[i], strlen(names[i]));
    report_hold(&hold);
    const int status = nlsar_analyse(&analysis, &scene, &parameters);
    report_release(&hold);
    return status;
}

static struct nlsar_speckle speckle_of(int bands, int pages, enum form form)
{
    assert_int_equal(analyse(bands, pages, form, NULL), 0);
    return analysis.model.layers[0];
}

static void assert_speckle(struct nlsar_speckle found, int looks, int blur)
{
    assert_near(log(found.looks / looks), 0, log(1.3));
    for (int axis = 0; axis < 2; axis++)
        assert_near(found.correlation[axis], pow(blur / (blur + 1.0), 2), 0.13);
}

static void texture_and_scattered_gaps_are_not_taken_for_speckle(void **state)
{
    (void)state;
    static float texture[PIXELS];
    draw_texture(texture, 8);
    for (int seed = 0; seed < 6; seed++) {
        const int looks = (int[]){ 1, 4, 12 }[seed % 3], blur = seed / 3;
        draw_speckle(pixels, seed, looks, blur);
        assert_speckle(speckle_of(1, 1, FORM_INTENSITY), looks, blur);
        for (int at = 0; at < PIXELS; at++)
            pixels[at] = at % 97 == seed ? NAN : pixels[at] * texture[at];
        assert_speckle(speckle_of(1, 1, FORM_INTENSITY), looks, blur);
        assert_false(analysis.statistics->is_unsure);
        assert_near(analysis.model.noise_floors[0], 0, 0);
    }
}

static void stripes_are_not_taken_for_speckle(void **state)
{
    (void)state;
    static float gains[PIXELS];
    draw_texture(gains, 0);
    for (int seed = 0; seed < 4; seed++) {
        const int looks = seed / 2 ? 12 : 30;
        draw_speckle(pixels, seed, looks, 1);
        for (int at = 0; at < PIXELS; at++)
            pixels[at] *= gains[seed % 2 ? at / SIDE : at % SIDE];
        assert_speckle(speckle_of(1, 1, FORM_INTENSITY), looks, 1);
    }
}

static void blocks_like_speckle_are_doubted_if_a_fit_has_far_more_looks(void **state)
{
    (void)state;
    for (int looks = 4; looks <= 16; looks *= 4) {
        struct nlsar_statistics statistics = { .area = PIXELS,
                                               .speckle = { 4, { 0.7, 0.7 } },
                                               .has_plain_blocks = true,
                                               .has_gamma_skew = true };
        const struct nlsar_spectrum spectrum = { .area = PIXELS,
                                                 .speckle = { looks, { 0.4, 0.4 } },
                                                 .fits = true,
                                                 .floor_looks = 90,
                                                 .skew_looks = 7,
                                                 .least_skew_looks = 6 };
        nlsar_weigh_spectrum(&statistics, &spectrum);
        assert_int_equal(statistics.is_unsure, looks > 4);
        assert_near(statistics.speckle.looks, sqrt(4 * looks), 0.01);
    }
}

static void matrices_tell_speckle_from_texture_of_the_same_grain(void **state)
{
    (void)state;
    static float texture[PIXELS];
    draw_texture(texture, 2);
    for (int looks = 2; looks <= 8; looks *= 4) {
        struct radar_sample *samples = draw(looks, looks, 2);
        for (int at = 0; at < PIXELS; at++) {
            const double complex a = samples[at].matrix[0][0], b = samples[at].matrix[0][2],
                                 c = samples[at].matrix[2][2];
            for (int i = 0; i < 4; i++)
                pixels[4 * at + i] =
                    texture[at] * (float)(double[]){ creal(a), creal(b), cimag(b), creal(c) }[i];
        }
        free(samples);
        assert_int_equal(
            analyse(4, 1, FORM_UNKNOWN, (const char *[]){ "C11", "C12_real", "C12_imag", "C22" }),
            0);
        assert_speckle(analysis.model.layers[0], looks, 2);
    }
}

static void dates_settle_what_one_image_leaves_in_doubt(void **state)
{
    (void)state;
    enum { LOOKS = 8 };
    static float texture[PIXELS];
    draw_texture(texture, 1);
    for (int page = 0; page < 2; page++) {
        draw_speckle(pixels + page * PIXELS, page, LOOKS, 1);
        for (int at = 0; at < PIXELS; at++)
            pixels[page * PIXELS + at] *= powf(texture[at], 0.7f) * (float)(page + 1);
    }
    const double alone = speckle_of(1, 1, FORM_INTENSITY).looks;
    assert_true(alone < LOOKS - 1 || analysis.statistics->is_unsure);
    const struct nlsar_speckle found = speckle_of(1, 2, FORM_INTENSITY);
    assert_false(analysis.statistics->is_unsure);
    assert_near(found.looks, LOOKS, 0.6);
    assert_near(found.correlation[0], 0.25, 0.04);
    memcpy(pixels + PIXELS, pixels, sizeof *pixels * PIXELS);
    assert_near(speckle_of(1, 2, FORM_INTENSITY).looks / alone, 1, 0.2);
}

static void filter(struct device_set *devices, float result[PIXELS])
{
    const struct page page = nlsar_product_page(&analysis, 0);
    struct writer *writers[MOST_PRODUCTS] = { memory_writer_open(&page, 1, result) };
    struct context context = { .devices = devices, .memory = 1 << 28 };
    assert_int_equal(nlsar_filter(&context, &analysis, writers), 0);
    context_release(&context);
    writer_close(writers[0]);
}

/* The floor is 1. A 7x7 boxcar leaves a seventh of the deviation. */
static void water_less_its_noise_floor_is_smoothed_without_bias(void **state)
{
    (void)state;
    enum { SHORE = SIDE / 2, BORDER = 10, FIRST = 2 * BORDER, LAST = SHORE - BORDER };
    static float result[PIXELS];
    struct device_set devices = { .count = 1, .devices = { open_test_device() } };
    assert_non_null(devices.devices[0]);
    for (int seed = 0; seed < 4; seed++) {
        const float water = seed % 2 ? 0.2f : 1, least = seed / 2 ? 0 : -INFINITY;
        draw_speckle(pixels, seed, 4, 0);
        for (int at = 0; at < PIXELS; at++)
            pixels[at] = at < BORDER * SIDE
                             ? 0
                             : fmaxf(pixels[at] * (at < SHORE * SIDE ? water + 1 : 21) - 1, least);
        assert_speckle(speckle_of(1, 1, FORM_INTENSITY), 4, 0);
        assert_near(analysis.model.noise_floors[0], 1, least < 0 ? 0.2 : 0.55);
        filter(&devices, result);
        double means[2] = { 0 }, variances[2] = { 0 };
        for (int i = 0; i < 2; i++) {
            const float *values = (i ? result : pixels) + FIRST * SIDE;
            const int count = (LAST - FIRST) * SIDE;
            for (int at = 0; at < count; at++)
                means[i] += (double)values[at] / count;
            for (int at = 0; at < count; at++)
                variances[i] += pow(values[at] - means[i], 2) / count;
        }
        assert_near(means[1], means[0], 0.015);
        assert_true(variances[1] < variances[0] / 49);
        assert_memory_equal(result, pixels, sizeof *result * BORDER * SIDE);
    }
    device_close(devices.devices[0]);
}

static void narrow_water_has_a_floor_and_black_specks_have_none(void **state)
{
    (void)state;
    draw_speckle(pixels, 1, 4, 0);
    for (int at = 0; at < PIXELS; at++)
        pixels[at] = pixels[at] * (abs(at % SIDE - 64) < 11 ? 1.3f : 21) - 1;
    speckle_of(1, 1, FORM_INTENSITY);
    assert_near(analysis.model.noise_floors[0], 1, 0.3);
    for (int looks = 1; looks <= 4; looks *= 4) {
        draw_speckle(pixels, 2, looks, 0);
        for (int at = 0; at < PIXELS; at++)
            pixels[at] *= at < 16 * SIDE && at % 5 == 0 ? 0.0f : at < SIDE * SIDE / 2 ? 100 : 1;
        speckle_of(1, 1, FORM_INTENSITY);
        assert_near(analysis.model.noise_floors[0], 0, 0);
    }
}

/* Its blocks have the contrast and the low skewness of water that has lost a floor. */
static void fine_texture_beside_darker_ground_has_no_floor(void **state)
{
    (void)state;
    static float texture[PIXELS];
    draw_texture(texture, 0);
    draw_speckle(pixels, 3, 12, 0);
    for (int at = 0; at < PIXELS; at++)
        pixels[at] *= at >= PIXELS / 2     ? 10 + 3 * sinf((float)(at % SIDE) / 5)
                      : texture[at] > 1.3f ? 100
                                           : 3;
    speckle_of(1, 1, FORM_INTENSITY);
    assert_near(analysis.model.noise_floors[0], 0, 0);
}

static void samples_in_the_wrong_unit_are_refused(void **state)
{
    (void)state;
    static float speckle[PIXELS];
    draw_speckle(speckle, 1, 4, 1);
    for (int level = -30; level <= 50; level += 10)
        for (enum form form = FORM_AMPLITUDE; form <= FORM_DB; form++) {
            for (int at = 0; at < PIXELS; at++) {
                const float intensity = speckle[at] * powf(10, (float)level / 10);
                pixels[at] = form == FORM_DB          ? 10 * log10f(intensity)
                             : form == FORM_AMPLITUDE ? sqrtf(intensity)
                                                      : intensity;
            }
            assert_speckle(speckle_of(1, 1, form), 4, 1);
            assert_int_equal(analyse(1, 1, form == FORM_DB ? FORM_INTENSITY : FORM_DB, NULL), -1);
            assert_non_null(
                strstr(hold.cause, form == FORM_DB ? "--input db" : "--input intensity"));
        }
}

static void bands_without_speckle_are_copied_and_a_wrong_unit_is_not(void **state)
{
    (void)state;
    static float speckle[PIXELS];
    draw_speckle(speckle, 1, 4, 0);
    for (int at = 0; at < PIXELS; at++) {
        const int x = at % SIDE, y = at / SIDE;
        const float bands[] = { 30 + 0.01f * (float)x, 10 * log10f(speckle[at]) - 12,
                                (float)(x + y > 90), (float)(900 * sin(x / 40.0) * cos(y / 30.0)) };
        memcpy(pixels + 4 * at, bands, sizeof bands);
    }
    assert_speckle(speckle_of(4, 1, FORM_DB), 4, 0);
    assert_int_equal(analysis.contents.layer_count, 1);
    for (int i = 0; i < 4; i++)
        assert_int_equal(analysis.contents.parts[i].action, i == 1 ? ACTION_SET : ACTION_COPY);
    const char *const names[] = { "a", "Sigma0_VV_db", "b", "c" };
    assert_int_equal(analyse(4, 1, FORM_UNKNOWN, names), 0);
    for (int at = 0; at < PIXELS; at++)
        pixels[4 * at + 3] = speckle[at] / 50;
    assert_int_equal(analyse(4, 1, FORM_DB, NULL), -1);
    assert_non_null(strstr(hold.cause, "band 4 cannot be in decibels"));
    assert_int_equal(analyse(4, 1, FORM_UNKNOWN, names), -1);
    assert_non_null(strstr(hold.cause, "what band 4 holds"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(texture_and_scattered_gaps_are_not_taken_for_speckle),
        cmocka_unit_test(stripes_are_not_taken_for_speckle),
        cmocka_unit_test(blocks_like_speckle_are_doubted_if_a_fit_has_far_more_looks),
        cmocka_unit_test(matrices_tell_speckle_from_texture_of_the_same_grain),
        cmocka_unit_test(dates_settle_what_one_image_leaves_in_doubt),
        cmocka_unit_test(fine_texture_beside_darker_ground_has_no_floor),
        cmocka_unit_test(narrow_water_has_a_floor_and_black_specks_have_none),
        cmocka_unit_test(samples_in_the_wrong_unit_are_refused),
        cmocka_unit_test(bands_without_speckle_are_copied_and_a_wrong_unit_is_not),
    };
    const struct CMUnitTest kernel_tests[] = {
        cmocka_unit_test(water_less_its_noise_floor_is_smoothed_without_bias),
    };
    const int failures =
        cmocka_run_group_tests(tests, NULL, NULL) + run_kernel_tests(kernel_tests, NULL, NULL);
    nlsar_scene_close(&scene);
    return failures;
}
