/* bm3d_test.c: what bm3d_denoise() promises of whole images, on arrays in memory. */
#include "bm3d-denoise/core/denoise.h"
#include "image/memory.h"
#include "tests/reference/bm3d_reference.h"
#include "tests/unit/devices.h"
#include "tests/unit/simulation.h"

#include <complex.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/assertions.h"

enum { MOST_PAGES = 12, MOST_SAMPLES = 1 << 19 };

/* By enum schedule. */
static struct device_set devices[2];
static struct context contexts[2];

/* The case in hand. Its values are in the image's order, whatever their type. */
static struct page pages[MOST_PAGES];
static size_t page_count, count;
static double clean[MOST_SAMPLES], noisy[MOST_SAMPLES], result[MOST_SAMPLES], other[MOST_SAMPLES];
static uint8_t mask[MOST_SAMPLES];
static unsigned short seed[3];
static struct bm3d_params params;
static size_t memory;

static int set_up(void **state)
{
    (void)state;
    for (int i = SCHEDULE_CPU; i <= SCHEDULE_GPU; i++) {
        setenv("CLPIX_SCHEDULE", i == SCHEDULE_GPU ? "gpu" : "cpu", 1);
        devices[i] = (struct device_set){ .count = 1, .devices = { open_test_device() } };
        contexts[i] = (struct context){ .devices = &devices[i] };
        if (!devices[i].devices[0])
            return -1;
        if (devices[i].devices[0]->kind == DEVICE_GPU) /* its six workers would split the budgets */
            contexts[i].only_device = devices[i].devices[0];
    }
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    for (int i = SCHEDULE_CPU; i <= SCHEDULE_GPU; i++) {
        context_release(&contexts[i]);
        devices_close(&devices[i]);
    }
    return 0;
}

/* Starts a case: a scene from 0 to 255 that drifts a pixel a page, with white noise of `sigma`. */
static void draw(enum sample_type type, int width, int height, int channels, int frames,
                 double sigma)
{
    memcpy(seed, (unsigned short[]){ 7, 8, 9 }, sizeof seed);
    params = (struct bm3d_params){ .preset = PRESET_DEFAULT,
                                   .sigma = sigma,
                                   .strength = 1,
                                   .axis = SEQUENCE_EITHER,
                                   .channel_mode = BM3D_BY_CONTENT };
    memory = 1 << 30;
    page_count = frames;
    for (int t = 0; t < frames; t++)
        pages[t] =
            (struct page){ width, height, channels, type, channels == 3, .alpha = -1, .t = t };
    count = (size_t)width * height * channels * frames;
    assert_true(count <= MOST_SAMPLES);
    for (int i = 0; i < (int)count; i++) {
        const int pixel = i / channels, row = pixel / width;
        clean[i] = (255 - 40 * (i % channels)) *
                   simulated_scene(pixel % width + row / height, row % height);
        noisy[i] = (float)(clean[i] + sigma * random_gaussian(seed));
    }
}

static void denoise_in(enum schedule schedule)
{
    static union {
        uint16_t u16[MOST_SAMPLES];
        int32_t i32[MOST_SAMPLES];
        uint32_t u32[MOST_SAMPLES];
        float f32[MOST_SAMPLES];
        double f64[MOST_SAMPLES];
    } input, output;
    for (size_t i = 0; i < count; i++) {
        if (pages->type == SAMPLE_U16)
            input.u16[i] = (uint16_t)noisy[i];
        else if (pages->type == SAMPLE_I32)
            input.i32[i] = (int32_t)noisy[i];
        else if (pages->type == SAMPLE_U32)
            input.u32[i] = (uint32_t)noisy[i];
        else if (pages->type == SAMPLE_F64)
            input.f64[i] = noisy[i];
        else
            input.f32[i] = (float)noisy[i];
    }
    memset(&output, 0x55, sizeof output); /* so that no earlier result can pass for this one */
    struct reader *reader = memory_reader_open("image", pages, page_count, &input, mask);
    struct writer *writer = memory_writer_open(pages, page_count, &output);
    assert_true(reader && writer);
    struct bm3d_result summary;
    contexts[schedule].memory = memory;
    assert_int_equal(bm3d_denoise(&contexts[schedule], &params, reader, writer, &summary), 0);
    writer_close(writer);
    reader_close(reader);
    for (size_t i = 0; i < count; i++)
        result[i] = sample_value(&output, pages->type, i);
}

static void denoise(void)
{
    denoise_in(SCHEDULE_CPU);
}

/* Of the samples from `from` to `to` that hold data. */
static double psnr_of(const double *values, size_t from, size_t to)
{
    double squares = 0, used = 0;
    for (size_t i = from; i < to; i++) {
        if (!isnan(clean[i])) {
            squares += pow(values[i] - clean[i], 2);
            used++;
        }
    }
    return 10 * log10(255 * 255 * used / squares);
}

static double psnr(void)
{
    return psnr_of(result, 0, count);
}

#define assert_at_least(value, floor)                                                              \
    do {                                                                                           \
        if (!((value) >= (floor)))                                                                 \
            fail_msg("%s is %g, under %g", #value, (double)(value), (double)(floor));              \
    } while (0)

static void assert_same(const double *a, const double *b)
{
    for (size_t i = 0; i < count; i++)
        if (a[i] != b[i] && !(isnan(a[i]) && isnan(b[i])))
            fail_msg("sample %zu is %.9g in one and %.9g in the other", i, a[i], b[i]);
}

static void assert_budget_does_not_show(size_t small_budget)
{
    denoise();
    memcpy(other, result, sizeof other);
    memory = small_budget;
    denoise();
    assert_same(other, result);
}

static void cuts_do_not_show(void **state)
{
    (void)state;
    draw(SAMPLE_F32, 701, 555, 1, 1, 20);
    for (size_t i = 0; i < count; i++)
        noisy[i] = i % 701 % 190 < 25 && i / 701 % 170 < 30 ? NAN : noisy[i];
    assert_budget_does_not_show(17 << 20);
    draw(SAMPLE_F32, 430, 333, 3, 1, 20);
    params.preset = PRESET_FAST;
    assert_budget_does_not_show(14 << 20);
    draw(SAMPLE_F32, 450, 380, 1, 3, 20);
    params.temporal = 2;
    params.window = 16;
    assert_budget_does_not_show(23 << 20);
}

static void schedules_agree_on_a_camera_s_counts(void **state)
{
    (void)state;
    draw(SAMPLE_F32, 150, 99, 1, 1, NAN);
    for (size_t i = 0; i < count; i++)
        noisy[i] = i % 150 < 9 ? NAN : 4 * random_poisson(seed, clean[i] / 4);
    denoise_in(SCHEDULE_GPU);
    memcpy(clean, result, sizeof clean);
    denoise_in(SCHEDULE_CPU);
    assert_at_least(psnr(), 60);
}

static void any_size_is_denoised(void **state)
{
    (void)state;
    static const int sizes[][2] = {
        { 1, 1 }, { 2, 1 }, { 1, 300 }, { 200, 3 }, { 7, 9 }, { 17, 33 }
    };
    for (size_t i = 0; i < ARRAY_LEN(sizes); i++) {
        draw(SAMPLE_F32, sizes[i][0], sizes[i][1], 1, 1, 25);
        denoise();
        assert_at_least(psnr(), psnr_of(noisy, 0, count) + (count > 100 ? 2 : -0.5));
    }
}

static void scale_offset_and_type_do_not_matter(void **state)
{
    (void)state;
    static const struct {
        enum sample_type type;
        double scale, offset;
    } cases[] = { { SAMPLE_F32, 1, 0 },        { SAMPLE_F32, 1e-20, 0 },
                  { SAMPLE_F32, 1e20, -3e22 }, { SAMPLE_F32, 1, 1e5 },
                  { SAMPLE_U16, 100, 20000 },  { SAMPLE_I32, 1, -2e9 },
                  { SAMPLE_U32, 3, 4.2e9 },    { SAMPLE_F64, 1, 0 },
                  { SAMPLE_F64, 1e-3, -1e9 },  { SAMPLE_F64, 1e-60, 1e-52 },
                  { SAMPLE_F64, 1e60, 0 } };
    double first = 0;
    for (size_t c = 0; c < ARRAY_LEN(cases); c++) {
        draw(cases[c].type, 200, 200, 1, 1, 25);
        params.sigma *= cases[c].scale;
        for (size_t i = 0; i < count; i++)
            noisy[i] = round(noisy[i]) * cases[c].scale + cases[c].offset;
        denoise();
        for (size_t i = 0; i < count; i++)
            result[i] = (result[i] - cases[c].offset) / cases[c].scale;
        first = c ? first : psnr();
        assert_near(psnr(), first, 0.05);
    }
    assert_at_least(first, 30);
}

static void no_noise_means_no_change(void **state)
{
    (void)state;
    draw(SAMPLE_F32, 50, 40, 1, 1, 25);
    noisy[3] = INFINITY;
    params.sigma = 0;
    denoise();
    assert_same(noisy, result);
    params.sigma = 25;
    params.strength = 0;
    denoise();
    assert_same(noisy, result);
    for (int kind = 0; kind < 3; kind++) { /* constant, saturated, binary */
        draw(SAMPLE_U16, 100, 90, 1, 1, NAN);
        for (size_t i = 0; i < count; i++)
            noisy[i] = kind == 0 ? 77 : kind == 1 || clean[i] > 128 ? 65535 : 0;
        denoise();
        assert_same(noisy, result);
    }
}

static void pixels_without_data_stay_and_do_not_spread(void **state)
{
    (void)state;
    static const double markers[] = { NAN, -INFINITY, -9999, -0x1p127, 5000 };
    double first = 0;
    for (size_t m = 0; m < ARRAY_LEN(markers); m++) {
        draw(SAMPLE_F32, 150, 120, 1, 1, 10);
        pages->has_nodata = markers[m] == -9999;
        pages->nodata = -9999;
        pages->has_mask = markers[m] == 5000;
        for (size_t i = 0; i < count; i++) {
            mask[i] = i % 150 < 100;
            if (!mask[i] || (!pages->has_mask && i % 997 == 0)) {
                noisy[i] = markers[m];
                clean[i] = NAN;
            }
        }
        denoise();
        for (size_t i = 0; i < count; i++)
            assert_true(!isnan(clean[i]) || result[i] == noisy[i] || (m == 0 && isnan(result[i])));
        first = m ? first : psnr();
        assert_near(psnr(), first, 0.2);
    }
    assert_at_least(first, 38);
}

/* Such contrast would overflow the sums, or leave the ridge's matrices singular. */
static void hot_pixels_and_huge_edges_do_no_harm(void **state)
{
    (void)state;
    for (enum preset preset = PRESET_FAST; preset <= PRESET_PAPER; preset++) {
        for (int exponent = 2; exponent <= 5; exponent++) {
            draw(SAMPLE_F32, 90, 80, 1, 1, 1);
            params.preset = preset;
            for (size_t i = 0; i < count; i++) {
                clean[i] = pow(10, exponent) * (clean[i] / 255 + (i % 1013 == 500));
                noisy[i] = (float)(clean[i] + random_gaussian(seed));
            }
            denoise();
            for (size_t i = 0; i < count; i++)
                assert_near(result[i], clean[i], 6);
            assert_at_least(psnr(), psnr_of(noisy, 0, count) - 0.1);
        }
    }
}

/* Two halves, each of 256x256, so that the regions below start off the cells' grid. */
static void means_are_kept_down_to_one_photon(void **state)
{
    (void)state;
    static const struct simulated_camera cameras[] = {
        { 1, 0, 0 }, { 0.5, 100, 1 }, { 4, 0, 1 }, { 10, 2000, 2 }
    };
    for (size_t c = 0; c < ARRAY_LEN(cameras); c++) {
        draw(SAMPLE_U16, 540, 280, 1, 1, NAN);
        for (size_t i = 0; i < count; i++)
            noisy[i] = simulated_pixel(seed, cameras[c], i % 540 < 270 ? 1 : 1 + clean[i]);
        denoise();
        for (int left = 11; left < 280; left += 262) {
            double before = 0, after = 0;
            for (int i = 0; i < 256 * 256; i++) {
                const int at = (13 + i / 256) * 540 + left + i % 256;
                before += noisy[at] - cameras[c].offset;
                after += result[at] - cameras[c].offset;
            }
            assert_near(after / before, 1, 0.005);
        }
    }
}

static const struct simulated_camera scmos = { 2, 100, 1.5 };

/* Spots of sigma 1.3 on 10 photons, 29 pixels apart so that they meet the cuts in every way. Those
 * of 100 photons stand 6 deviations above the noise for a matched filter. */
static void faint_spots_keep_their_light(void **state)
{
    (void)state;
    enum { PERIOD = 29, ACROSS = 20, SIDE = PERIOD * ACROSS };
    draw(SAMPLE_U16, SIDE, SIDE, 1, 1, NAN);
    for (size_t i = 0; i < count; i++) {
        const int x = (int)i % SIDE, y = (int)i / SIDE;
        clean[i] = hypot(x % PERIOD - 14.3, y % PERIOD - 13.6); /* the distance from the spot */
        const double spot =
            100 * (1 + x / PERIOD % 2) * exp(-clean[i] * clean[i] / 3.38) / (3.38 * M_PI);
        noisy[i] = simulated_pixel(seed, scmos, 10 + spot);
    }
    assert_budget_does_not_show(17 << 20);
    double kept[2] = { 0 }; /* of 100 and of 200 photons */
    for (size_t i = 0; i < count; i++) {
        const int kind = (int)i % SIDE / PERIOD % 2;
        if (clean[i] <= 4)
            kept[kind] +=
                ((result[i] - 100) / 2 - 10) / (100 * (1 + kind)) / (ACROSS * ACROSS / 2.0);
    }
    assert_near(kept[0], 0.85, 0.15);
    assert_near(kept[1], 0.98, 0.06);
}

/* The faintest spot above peaks at 19 units. The highest pixel is no ceiling either. */
static void flat_noise_gets_no_spots(void **state)
{
    (void)state;
    draw(SAMPLE_U16, 700, 700, 1, 1, NAN);
    for (size_t i = 0; i < count; i++)
        noisy[i] = simulated_pixel(seed, scmos, 10);
    denoise();
    for (size_t i = 0; i < count; i++)
        assert_near(result[i], 120, 9);
}

/* Bright beads that the sample has missed. At 4095, they are clipped in one pixel or two. */
static void saturated_pixels_stay_and_nothing_passes_them(void **state)
{
    (void)state;
    enum { SIDE = 141, SIGMA = 40 };
    static const double ceilings[] = { 4095, 4000 };
    for (size_t c = 0; c < ARRAY_LEN(ceilings); c++) {
        draw(SAMPLE_F32, SIDE, SIDE, 1, 1, SIGMA);
        struct reader *reader = memory_reader_open("image", pages, 1, other, NULL);
        struct noise_model *camera = noise_model_new(reader_info(reader));
        assert_non_null(camera);
        camera->channels->read_variance = SIGMA * SIGMA;
        camera->channels->survey = (struct channel_survey){ .median = 500, .highest = 700 };
        params.camera = camera;
        for (int i = 0; i < SIDE * SIDE; i++) {
            const int x = i % SIDE, y = i / SIDE;
            const double peak = c ? 9000 : 3750;
            const double bead = peak * exp(-(pow(x % 16 - 8, 2) + pow(y % 16 - 8, 2)) / 8);
            noisy[i] = fmin(round(500 + bead + SIGMA * random_gaussian(seed)), ceilings[c]);
        }
        for (enum schedule schedule = SCHEDULE_CPU; schedule <= SCHEDULE_GPU; schedule++) {
            denoise_in(schedule);
            for (int i = 0; i < SIDE * SIDE; i++) {
                bool is_saturated;
                assert_at_least(bm3d_reference_bound(noisy, SIDE, SIDE, i % SIDE, i / SIDE, 700,
                                                     SIGMA, &is_saturated),
                                result[i]);
                assert_int_equal(is_saturated, noisy[i] == ceilings[c]);
                assert_true(!is_saturated || result[i] == noisy[i]);
            }
        }
        noise_model_free(camera);
        reader_close(reader);
    }
}

/* Where noise alone carries pixels to the top of 8 bits, keeping them would leave white specks. */
static void clipped_noise_is_no_saturation(void **state)
{
    (void)state;
    draw(SAMPLE_U16, 100, 100, 1, 1, 25);
    for (size_t i = 0; i < count; i++)
        noisy[i] = fmin(round(220 + noisy[i] - clean[i]), 255);
    denoise();
    for (size_t i = 0; i < count; i++)
        assert_near(result[i], 220, 20);
}

/* Of a square page less its mean, by a Fourier transform of the rows and then of the columns. */
static double highest_peak(const double *values, int side)
{
    static double complex rows[MOST_SAMPLES];
    double complex turns[side];
    for (int i = 0; i < side; i++)
        turns[i] = cexp(2 * M_PI * I * i / side);
    for (int i = 0; i < side * side; i++) {
        rows[i] = 0;
        for (int x = 0; x < side; x++)
            rows[i] += values[i - i % side + x] * turns[x * (i % side) % side];
    }
    double peak = 0;
    for (int i = 1; i < side * side; i++) {
        double complex sum = 0;
        for (int y = 0; y < side; y++)
            sum += rows[y * side + i % side] * turns[y * (i / side) % side];
        peak = fmax(peak, cabs(sum));
    }
    return peak;
}

static void the_dither_has_no_peak_above_the_input_s(void **state)
{
    (void)state;
    enum { SIDE = 160 };
    static const double means[] = { 2.4, 1.5, 3.25 };
    for (size_t m = 0; m < ARRAY_LEN(means); m++) {
        draw(SAMPLE_U16, SIDE, SIDE, 1, 1, NAN);
        for (size_t i = 0; i < count; i++)
            noisy[i] = random_poisson(seed, means[m]);
        denoise();
        assert_at_least(highest_peak(noisy, SIDE), highest_peak(result, SIDE));
    }
}

static void correlated_noise_is_found_and_removed(void **state)
{
    (void)state;
    draw(SAMPLE_F32, 256, 256, 1, 1, 10);
    for (size_t i = 0; i < count; i++)
        other[i] = noisy[i] - clean[i];
    for (size_t i = 0; i < count; i++)
        noisy[i] = clean[i] + other[i] + other[(i + 1) % count] + other[(i + 256) % count] +
                   other[(i + 257) % count];
    double best_white = 0;
    for (int sigma = 20; sigma <= 50; sigma += 10) {
        params.sigma = sigma;
        denoise();
        best_white = fmax(best_white, psnr());
    }
    params.sigma = NAN;
    denoise();
    assert_at_least(psnr(), best_white);
}

static void neighbouring_frames_help_and_leave_no_ghosts(void **state)
{
    (void)state;
    const size_t area = 128 * 128, cut = 6 * area;
    draw(SAMPLE_F32, 128, 128, 1, MOST_PAGES, 25);
    for (size_t i = 0; i < count; i++) { /* texture that moves with the scene, then another scene */
        const int x = (int)(i % 128 + i / area), y = (int)(i / 128 % 128);
        const double texture = 25 * sin(0.011 * x * y) * cos(0.004 * x * x + 0.3 * y);
        const double value = i < cut ? clean[i] + texture : 255 - clean[i] - texture;
        noisy[i] += value - clean[i];
        clean[i] = value;
    }
    denoise();
    memcpy(other, result, sizeof other);
    params.temporal = 2;
    denoise();
    assert_at_least(psnr(), psnr_of(other, 0, count) + 1.5);
    for (size_t from = cut - area; from <= cut; from += area)
        assert_at_least(psnr_of(result, from, from + area),
                        psnr_of(other, from, from + area) + 0.5);
}

static void channels_of_a_hyperstack_are_never_mixed(void **state)
{
    (void)state;
    const size_t area = 64 * 48;
    for (int round = 0; round < 2; round++) {
        draw(SAMPLE_F32, 64, 48, 1, MOST_PAGES, 25);
        params.temporal = 2;
        params.axis = SEQUENCE_Z;
        for (int i = 0; i < MOST_PAGES; i++) {
            pages[i].c = i % 2;
            pages[i].z = i / 2 % 3;
            pages[i].t = i / 6;
        }
        for (size_t i = 0; i < count && round == 1; i++)
            noisy[i] = i / area % 2 ? clean[i] : noisy[i];
        memcpy(other, result, sizeof other);
        denoise();
    }
    for (size_t page = 0; page < MOST_PAGES; page += 2)
        assert_memory_equal(result + page * area, other + page * area, area * sizeof *result);
}

static void strength_scales_what_is_removed(void **state)
{
    (void)state;
    draw(SAMPLE_F32, 100, 100, 1, 1, 25);
    memcpy(clean, noisy, sizeof clean);
    double previous = INFINITY;
    static const double strengths[] = { 0.3, 0.7, 1, 2, 10 };
    for (size_t i = 0; i < ARRAY_LEN(strengths); i++) {
        params.strength = strengths[i];
        denoise();
        assert_at_least(previous, psnr() + 0.01);
        previous = psnr();
    }
    assert_at_least(previous, 15);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cuts_do_not_show),
        cmocka_unit_test(schedules_agree_on_a_camera_s_counts),
        cmocka_unit_test(any_size_is_denoised),
        cmocka_unit_test(scale_offset_and_type_do_not_matter),
        cmocka_unit_test(no_noise_means_no_change),
        cmocka_unit_test(pixels_without_data_stay_and_do_not_spread),
        cmocka_unit_test(hot_pixels_and_huge_edges_do_no_harm),
        cmocka_unit_test(means_are_kept_down_to_one_photon),
        cmocka_unit_test(faint_spots_keep_their_light),
        cmocka_unit_test(flat_noise_gets_no_spots),
        cmocka_unit_test(saturated_pixels_stay_and_nothing_passes_them),
        cmocka_unit_test(clipped_noise_is_no_saturation),
        cmocka_unit_test(the_dither_has_no_peak_above_the_input_s),
        cmocka_unit_test(correlated_noise_is_found_and_removed),
        cmocka_unit_test(neighbouring_frames_help_and_leave_no_ghosts),
        cmocka_unit_test(channels_of_a_hyperstack_are_never_mixed),
        cmocka_unit_test(strength_scales_what_is_removed),
    };
    return run_device_tests(tests, set_up, tear_down);
}
