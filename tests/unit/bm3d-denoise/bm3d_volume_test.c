/* bm3d_volume_test.c: what bm3d_denoise() promises of volumes, on arrays in memory. */
#include "base/report.h"
#include "bm3d-denoise/core/denoise.h"
#include "image/memory.h"
#include "tests/unit/devices.h"
#include "tests/unit/simulation.h"

#include <string.h>

#include "tests/unit/assertions.h"

enum { MOST_PAGES = 140, MOST_VOXELS = 1 << 20, CEILING = 4095 };

static const struct simulated_camera camera = { .gain = 2, .offset = 100, .read_noise = 1.5 };

static struct device_set devices;
static struct context context;

static unsigned short seed[3];
static struct page pages[MOST_PAGES];
static size_t page_count, area;
static double clean[MOST_VOXELS];
static uint16_t noisy[MOST_VOXELS], result[MOST_VOXELS], other[MOST_VOXELS];
static struct bm3d_params params;
static struct bm3d_result summary;

static int open_device(void **state)
{
    (void)state;
    devices = (struct device_set){ .count = 1, .devices = { open_test_device() } };
    context = (struct context){ .devices = &devices };
    return devices.devices[0] ? 0 : -1;
}

static int close_device(void **state)
{
    (void)state;
    context_release(&context);
    devices_close(&devices);
    return 0;
}

/* Soft balls and sheets, with slices `spacing` pixels apart. The channels' pages alternate. */
static void draw(int width, int height, int depth, int channels, double spacing)
{
    memcpy(seed, (unsigned short[]){ 3, 1, 4 }, sizeof seed);
    params = (struct bm3d_params){ .preset = PRESET_DEFAULT,
                                   .sigma = NAN,
                                   .strength = 1,
                                   .volume = BM3D_VOLUME_ON,
                                   .channel_mode = BM3D_BY_CONTENT };
    context.memory = 1 << 30;
    page_count = (size_t)depth * channels;
    area = (size_t)width * height;
    assert_true(page_count <= MOST_PAGES && page_count * area <= MOST_VOXELS);
    for (int i = 0; i < (int)page_count; i++) {
        pages[i] = (struct page){
            width, height, 1, SAMPLE_U16, .alpha = -1, .c = i % channels, .z = i / channels
        };
        const double z = pages[i].z * spacing + 50 * pages[i].c;
        for (size_t at = 0; at < area; at++) {
            const size_t row = at / width;
            const double x = (double)(at % width), y = (double)row;
            const double field = sin(0.31 * x + 2 * sin(0.11 * z)) + sin(0.23 * y + 0.2 * z) +
                                 sin(0.17 * (x - y) + 0.29 * z);
            const double photons = 5 + 40 / (1 + exp(3 - 3 * field));
            clean[i * area + at] = camera.offset + camera.gain * photons;
            noisy[i * area + at] = (uint16_t)simulated_pixel(seed, camera, photons);
        }
    }
}

/* Returns the mean squared error of the voxels that hold data. */
static double denoise(void)
{
    struct reader *reader = memory_reader_open("volume", pages, page_count, noisy, NULL);
    struct writer *writer = memory_writer_open(pages, page_count, result);
    memset(result, 0x55, sizeof result);
    assert_int_equal(bm3d_denoise(&context, &params, reader, writer, &summary), 0);
    writer_close(writer);
    reader_close(reader);
    double squares = 0, count = 0;
    for (size_t i = 0; i < page_count * area; i++) {
        if (!isnan(clean[i])) {
            squares += pow(result[i] - clean[i], 2);
            count++;
        }
    }
    return squares / count;
}

static double gain_over_slices(void)
{
    const enum bm3d_volume volume = params.volume;
    params.volume = BM3D_VOLUME_OFF;
    const double by_slice = denoise();
    params.volume = volume;
    return 10 * log10(by_slice / denoise());
}

static void assert_above(double value, double floor)
{
    if (!(value > floor))
        fail_msg("%g is not above %g, with %zu pages", value, floor, page_count);
}

static void cubes_gain_and_keep_the_mean(void **state)
{
    (void)state;
    draw(70, 61, 18, 1, 1);
    assert_above(gain_over_slices(), 2);
    assert_true(summary.has_volume);
    double change = 0;
    for (size_t i = 0; i < page_count * area; i++)
        change += result[i] - noisy[i];
    assert_near(change / (double)(page_count * area), 0, 0.02);
}

static void no_depth_or_spacing_is_worse_than_slices(void **state)
{
    (void)state;
    static const struct {
        int depth;
        double spacing;
    } volumes[] = { { 2, 1 }, { 3, 1 },    { 4, 1 },   { 5, 1 }, { 6, 2 },
                    { 7, 3 }, { 8, 3.75 }, { 8, 4.5 }, { 8, 9 } };
    for (size_t i = 0; i < ARRAY_LEN(volumes); i++) {
        draw(96, 80, volumes[i].depth, 1, volumes[i].spacing);
        assert_above(gain_over_slices(), volumes[i].spacing >= 3 ? -0.001 : 0.2);
    }
}

static void a_plain_stack_and_shared_noise_are_not_mixed(void **state)
{
    (void)state;
    draw(64, 64, 8, 1, 1);
    params.volume = BM3D_VOLUME_AUTO;
    assert_near(gain_over_slices(), 0, 0);
    assert_false(summary.has_volume);
    params.volume = BM3D_VOLUME_ON;
    for (size_t i = 0; i < 7 * area; i++)
        noisy[i] = (uint16_t)((noisy[i] + noisy[i + area]) / 2);
    assert_near(gain_over_slices(), 0, 0);
}

/* Offsets of every pixel, and then a few warm pixels. */
static void a_fixed_pattern_is_not_kept_as_structure(void **state)
{
    (void)state;
    enum { SIDE = 128, DARK_FRAMES = 8 };
    for (int has_warm_pixels = 0; has_warm_pixels <= 1; has_warm_pixels++) {
        draw(SIDE, SIDE, 12, 1, 1);
        for (size_t at = 0; at < area; at++) {
            const long offset = has_warm_pixels ? 50L * (erand48(seed) < 0.004)
                                                : lrint(3.5 * random_gaussian(seed));
            for (size_t z = 0; z < page_count; z++) {
                noisy[z * area + at] += offset;
                other[z * area + at] =
                    (uint16_t)(simulated_pixel(seed, camera, 0) + (double)offset);
            }
        }
        assert_near(gain_over_slices(), 0, 0);
        struct bm3d_dark dark;
        struct reader *reader = memory_reader_open("dark", pages, DARK_FRAMES, other, NULL);
        assert_int_equal(bm3d_dark_load(&dark, "dark", reader, 1 << 30), 0);
        reader_close(reader);
        params.dark = &dark;
        assert_above(gain_over_slices(), 1.5);
        bm3d_dark_free(&dark);
    }
}

/* The smaller budget cuts slabs, whose pages alternate with those of the other channel. */
static void slabs_do_not_show(void **state)
{
    (void)state;
    draw(40, 33, 70, 2, 1);
    params.preset = PRESET_FAST;
    params.stripes = BM3D_ROWS;
    denoise();
    memcpy(other, result, sizeof other);
    context.memory = 21 << 20;
    denoise();
    assert_memory_equal(other, result, sizeof result);
}

static void bands_and_tiles_do_not_show(void **state)
{
    (void)state;
    draw(250, 230, 9, 1, 1);
    params.stripes = BM3D_ROWS_AND_COLUMNS;
    denoise();
    memcpy(other, result, sizeof other);
    context.memory = 28 << 20;
    denoise();
    assert_memory_equal(other, result, sizeof result);
}

static void gaps_and_saturated_voxels_stay_and_do_not_spread(void **state)
{
    (void)state;
    draw(64, 64, 12, 1, 1);
    for (size_t i = 0; i < page_count * area; i++) {
        const size_t x = i % 64, y = i / 64 % 64, z = i / area;
        if (z == 5 || (x > 50 && z > 8) || (x < 3 && y < 3 && z == 2))
            clean[i] = NAN;
    }
    const double whole = denoise();
    for (size_t i = 0; i < page_count * area; i++) {
        pages[i / area].has_nodata = true;
        pages[i / area].nodata = 9999;
        if (isnan(clean[i]))
            noisy[i] = i / area == 2 ? CEILING : 9999;
    }
    assert_above(1.6 * whole, denoise());
    assert_true(summary.has_volume);
    for (size_t i = 0; i < page_count * area; i++)
        assert_true(isnan(clean[i]) ? result[i] == noisy[i] : result[i] < 400);
}

static void more_frames_are_never_worse(void **state)
{
    (void)state;
    draw(64, 64, 15, 1, 1);
    params.temporal = 2;
    const double near = denoise();
    params.temporal = 7;
    assert_above(1.003 * near, denoise());
}

int main(void)
{
    report_setup("bm3d_volume_test", VERBOSITY_QUIET);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cubes_gain_and_keep_the_mean),
        cmocka_unit_test(no_depth_or_spacing_is_worse_than_slices),
        cmocka_unit_test(a_plain_stack_and_shared_noise_are_not_mixed),
        cmocka_unit_test(a_fixed_pattern_is_not_kept_as_structure),
        cmocka_unit_test(slabs_do_not_show),
        cmocka_unit_test(bands_and_tiles_do_not_show),
        cmocka_unit_test(gaps_and_saturated_voxels_stay_and_do_not_spread),
        cmocka_unit_test(more_frames_are_never_worse),
    };
    return run_device_tests(tests, open_device, close_device);
}
