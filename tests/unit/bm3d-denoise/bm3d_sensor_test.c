/* bm3d_sensor_test.c: dark frames and stripes, with patterns whose truth is known. */
#include "base/report.h"
#include "bm3d-denoise/core/denoise.h"
#include "image/memory.h"
#include "tests/unit/devices.h"
#include "tests/unit/simulation.h"

#include <stdlib.h>
#include <string.h>

#include "tests/unit/assertions.h"

enum { WIDTH = 300, HEIGHT = 213, PIXELS = WIDTH * HEIGHT, MOST_FRAMES = 8, LEVEL = 100 };

static const double deviation = 3; /* of the noise */

static struct device_set devices;
static struct context context;

static unsigned short seed[3];
static struct page pages[MOST_FRAMES];
static float pattern[PIXELS], frames[MOST_FRAMES * PIXELS];
static float plain[2 * PIXELS], input[2 * PIXELS], result[2 * PIXELS], other[2 * PIXELS];
static struct bm3d_dark dark;
static struct bm3d_params params;

static int open_device(void **state)
{
    (void)state;
    devices = (struct device_set){ .count = 1, .devices = { open_test_device() } };
    context = (struct context){ .devices = &devices, .only_device = devices.devices[0] };
    return devices.devices[0] ? 0 : -1;
}

static int close_device(void **state)
{
    (void)state;
    bm3d_dark_free(&dark);
    dark = (struct bm3d_dark){ 0 };
    context_release(&context);
    devices_close(&devices);
    return 0;
}

/* Two frames of a scene from a camera with no pattern, to be corrected but not denoised. */
static void start(void)
{
    memcpy(seed, (unsigned short[]){ 4, 5, 6 }, sizeof seed);
    params = (struct bm3d_params){ .preset = PRESET_FAST,
                                   .sigma = deviation,
                                   .axis = SEQUENCE_EITHER,
                                   .channel_mode = BM3D_BY_CONTENT };
    context.memory = 1 << 30;
    for (int t = 0; t < MOST_FRAMES; t++)
        pages[t] = (struct page){ WIDTH, HEIGHT, 1, SAMPLE_F32, .alpha = -1, .t = t };
    memset(pattern, 0, sizeof pattern);
    for (int i = 0; i < 2 * PIXELS; i++) {
        const int x = i % WIDTH, y = i / WIDTH % HEIGHT;
        const double cell = hypot(x % 100 - 50, (y + x / 100 * 20) % 70 - 35) < 18 ? 60 : 0;
        plain[i] = input[i] =
            (float)(LEVEL + 20 + 10 * sin(x / 40.0) + cell + deviation * random_gaussian(seed));
    }
}

static void add_rows(float *values, int count, double size)
{
    for (int y = 0; y < count * HEIGHT; y++) {
        const double offset = size * random_gaussian(seed);
        for (int x = 0; x < WIDTH; x++)
            values[y * WIDTH + x] += (float)offset;
    }
}

static void add_columns(float *plane, double size)
{
    for (int x = 0; x < WIDTH; x++) {
        const double offset = size * random_gaussian(seed);
        for (int y = 0; y < HEIGHT; y++)
            plane[y * WIDTH + x] += (float)offset;
    }
}

/* Gives the input the pattern, and takes `count` dark frames whose rows flicker by `flicker`. */
static void take_dark_frames(int count, double flicker)
{
    for (int i = 0; i < 2 * PIXELS; i++)
        input[i] += pattern[i % PIXELS];
    for (int i = 0; i < count * PIXELS; i++)
        frames[i] = (float)(LEVEL + pattern[i % PIXELS] + deviation * random_gaussian(seed));
    add_rows(frames, count, flicker);
    struct reader *reader = memory_reader_open("dark", pages, count, frames, NULL);
    bm3d_dark_free(&dark);
    assert_int_equal(bm3d_dark_load(&dark, "dark", reader, 1 << 30), 0);
    reader_close(reader);
    params.dark = &dark;
}

static int run(void)
{
    struct reader *reader = memory_reader_open("image", pages, 2, input, NULL);
    struct writer *writer = memory_writer_open(pages, 2, result);
    struct bm3d_result summary;
    memset(result, 0x55, sizeof result);
    const int status = bm3d_denoise(&context, &params, reader, writer, &summary);
    writer_close(writer);
    reader_close(reader);
    return status;
}

static double mean_difference(const float *a, const float *b)
{
    double sum = 0;
    for (int i = 0; i < 2 * PIXELS; i++)
        sum += a[i] - b[i];
    return sum / (2 * PIXELS);
}

/* The standard deviation of what the corrections leave, or add. */
static double error_left(void)
{
    assert_int_equal(run(), 0);
    const double mean = mean_difference(result, plain);
    double squares = 0;
    for (int i = 0; i < 2 * PIXELS; i++)
        squares += pow(result[i] - plain[i] - mean, 2);
    return sqrt(squares / (2 * PIXELS));
}

/* The plain mean of these frames would add a deviation of 3 sqrt(2 / 5) = 1.9. */
static void the_noise_of_dark_frames_is_not_added(void **state)
{
    (void)state;
    start();
    take_dark_frames(5, deviation);
    assert_int_equal(dark.hot_count, 0);
    assert_near(error_left(), 0, 0.35);
}

static void columns_pixels_and_glow_are_subtracted_about_their_mean(void **state)
{
    (void)state;
    start();
    add_columns(pattern, 3);
    for (int i = 0; i < PIXELS; i++) {
        const int y = i / WIDTH;
        pattern[i] += (float)(2 * random_gaussian(seed) + 80 * exp(-hypot(i % WIDTH, y) / 30));
    }
    take_dark_frames(8, 0);
    assert_int_equal(dark.hot_count, 0);
    /* Wiener's limit for the pixels is 1 / sqrt(1 / 2^2 + 8 / 3^2) = 0.94. */
    assert_near(error_left(), 0, 1.02);
    assert_near(mean_difference(result, input), 0, 0.01);
}

static void hot_pixels_and_clusters_are_repaired_and_gaps_stay(void **state)
{
    (void)state;
    enum { CLUSTER = 3 * WIDTH + 100, GAP = 5 * WIDTH + 20 };
    start();
    for (int i = 0; i < 9; i++)
        pattern[CLUSTER + i / 3 * WIDTH + i % 3] = 900;
    pattern[0] = pattern[PIXELS - 1] = pattern[GAP] = pattern[GAP + 1] = 200;
    pattern[WIDTH - 1] = -LEVEL;
    take_dark_frames(4, 0);
    assert_int_equal(dark.hot_count, 14);
    input[GAP] = NAN;
    input[0] += 500; /* a longer exposure */
    assert_int_equal(run(), 0);
    assert_true(isnan(result[GAP]));
    for (int i = 0; i < 2 * PIXELS; i++)
        if (i != GAP)
            assert_near(result[i], plain[i], pattern[i % PIXELS] != 0 ? 5 * deviation : deviation);
}

static void stripes_go_only_where_they_are_asked_to(void **state)
{
    (void)state;
    start();
    add_rows(input, 2, 3);
    params.stripes = BM3D_COLUMNS;
    assert_near(error_left(), 3, 0.3);
    params.stripes = BM3D_ROWS;
    assert_near(error_left(), 0, 0.9);
    add_columns(input, 3);
    add_columns(input + PIXELS, 3);
    params.stripes = BM3D_ROWS_AND_COLUMNS;
    assert_near(error_left(), 0, 1.5); /* of 4.2 */
    assert_near(mean_difference(result, input), 0, 0.001);
}

/* Its two steps are large, but neither is an edge. */
static void one_strong_stripe_does_not_spoil_its_neighbours(void **state)
{
    (void)state;
    start();
    add_rows(input, 2, 1);
    for (int x = 0; x < WIDTH; x++) {
        input[150 * WIDTH + x] += 4;
        input[151 * WIDTH + x] -= 3;
    }
    params.stripes = BM3D_ROWS;
    assert_int_equal(run(), 0);
    for (int y = 140; y < 162; y++)
        if (y < 150 || y > 151)
            assert_near(result[y * WIDTH], plain[y * WIDTH], 1.2);
}

static void a_page_without_stripes_keeps_its_edges_and_lines(void **state)
{
    (void)state;
    start();
    for (int i = 0; i < 2 * PIXELS; i++) {
        const int x = i % WIDTH, y = i / WIDTH % HEIGHT;
        plain[i] = input[i] += (float)((y > 120 ? 40 : 0) + (x == 77 ? 30 : 0) +
                                       (y % 8 == 0 && x < WIDTH / 4 ? 25 : 0));
    }
    params.stripes = BM3D_ROWS_AND_COLUMNS;
    assert_near(error_left(), 0, 0.15);
}

static void the_budget_does_not_show(void **state)
{
    (void)state;
    start();
    add_columns(pattern, 3);
    for (int i = 0; i < PIXELS; i += 101)
        pattern[i] = 150;
    take_dark_frames(2, 0);
    add_rows(input, 2, 3);
    params.strength = 1;
    for (int stripes = 0; stripes <= 1; stripes++) {
        params.stripes = stripes ? BM3D_ROWS_AND_COLUMNS : BM3D_NO_STRIPES;
        params.temporal = stripes;
        context.memory = 1 << 30;
        assert_int_equal(run(), 0);
        memcpy(other, result, sizeof other);
        context.memory = stripes ? 11 << 20 : 5 << 20;
        assert_int_equal(run(), 0);
        assert_memory_equal(result, other, sizeof result);
    }
}

static void assert_refused(const char *cause)
{
    struct report_hold hold;
    report_hold(&hold);
    const int status = run();
    report_release(&hold);
    assert_int_equal(status, -1);
    assert_non_null(strstr(hold.cause, cause));
}

static void what_cannot_be_right_is_refused(void **state)
{
    (void)state;
    start();
    params.stripes = BM3D_ROWS;
    context.memory = 1 << 20;
    assert_refused("--stripes needs room for whole pages; give --memory 4M");
    start();
    take_dark_frames(2, 0);
    pages[1].height--;
    assert_refused("same region and binning");
    pages[1].height++;
    for (int i = 0; i < 2 * PIXELS; i++)
        input[i] -= 80;
    assert_refused("taken with no light");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_noise_of_dark_frames_is_not_added),
        cmocka_unit_test(columns_pixels_and_glow_are_subtracted_about_their_mean),
        cmocka_unit_test(hot_pixels_and_clusters_are_repaired_and_gaps_stay),
        cmocka_unit_test(stripes_go_only_where_they_are_asked_to),
        cmocka_unit_test(one_strong_stripe_does_not_spoil_its_neighbours),
        cmocka_unit_test(a_page_without_stripes_keeps_its_edges_and_lines),
        cmocka_unit_test(the_budget_does_not_show),
        cmocka_unit_test(what_cannot_be_right_is_refused),
    };
    return run_kernel_tests(tests, open_device, close_device);
}
