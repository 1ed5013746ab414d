/* nlsar_kernels_test.c: the kernels against the plain C reference, on the default device, in both
 * schedules; what they keep of a scene; and the trained tables against their law. */
#include "nlsar-filter/core/tables.h"
#include "nlsar-filter/core/tile.h"
#include "tests/reference/nlsar/nlsar_reference.h"
#include "tests/unit/devices.h"
#include "tests/unit/radar.h"
#include "tests/unit/scratch.h"

#include <math.h>
#include <stdlib.h>

struct example {
    struct radar_scene scene;
    int channels; /* two are a pair */
    struct nlsar_parameters parameters;
    double (*brightness)(int x, int y); /* scales the scene's, unless NULL */
};

struct fixture {
    struct device *device;
    struct queue queue;
    struct nlsar_scratch scratch;
};

static int open_fixture(void **state)
{
    struct fixture *fixture = *state = calloc(1, sizeof *fixture);
    return !fixture || !(fixture->device = open_test_device()) ||
           queue_open(&fixture->queue, fixture->device);
}

static int close_fixture(void **state)
{
    struct fixture *fixture = *state;
    nlsar_scratch_free(&fixture->queue, &fixture->scratch);
    queue_close(&fixture->queue);
    device_close(fixture->device);
    free(fixture);
    return 0;
}

static double plane_of(const struct radar_pixel *pixel, int channels, int plane)
{
    const int entry = (plane - channels) / 2;
    if (plane < channels)
        return creal(pixel->at[plane][plane]);
    const double complex value = pixel->at[entry / 2][MIN(entry + 1, 2)];
    return (plane - channels) % 2 ? cimag(value) : creal(value);
}

/* With a hole, and lone gaps. */
static struct radar_image draw(const struct example *example)
{
    const int width = example->scene.width, count = width * example->scene.height,
              n = example->channels;
    struct radar_image image = { width, example->scene.height, n,
                                 test_calloc(count, sizeof *image.pixels) };
    struct radar_sample *samples = radar_draw(&example->scene);
    assert_non_null(samples);
    for (int at = 0; at < count; at++) {
        image.pixels[at].has_data =
            at % 53 != 52 && hypot(at % width - 20, (double)at / width - 9) > 3;
        const double gain = example->brightness ? example->brightness(at % width, at / width) : 1;
        for (int i = 0; i < n * n && image.pixels[at].has_data; i++)
            image.pixels[at].at[i / n][i % n] =
                gain * samples[at].matrix[i / n * (n == 2 ? 2 : 1)][i % n * (n == 2 ? 2 : 1)];
    }
    free(samples);
    return image;
}

static int place_of(const struct nlsar_tile *tile, int at)
{
    return (tile->core.top + at / tile->core.width) * tile->planes.pitch + tile->core.left +
           at % tile->core.width;
}

/* Returns the estimate's planes. */
static float *run_kernels(struct fixture *fixture, const struct nlsar_trained_method *trained,
                          const struct radar_image *image, struct nlsar_tile *tile)
{
    const int elements = image->channels * image->channels;
    nlsar_tile_lay_out(tile, image->width, image->height, nlsar_method_halo(&trained->method));
    const size_t size = tile->planes.size, bytes = size * sizeof(float);
    float *planes = test_calloc(elements + 1, bytes);
    for (size_t i = 0; i < size; i++)
        planes[i] = GAP_NOT_FINITE;
    for (int at = 0; at < image->width * image->height; at++)
        for (int i = 0; i < elements && image->pixels[at].has_data; i++)
            planes[i * size + place_of(tile, at)] =
                (float)plane_of(&image->pixels[at], image->channels, i);
    cl_command_queue commands = fixture->queue.commands;
    assert_int_equal(nlsar_tile_reserve(&fixture->queue, &fixture->scratch, tile, image->channels),
                     0);
    assert_int_equal(clEnqueueWriteBuffer(commands, tile->samples->memory, CL_TRUE, 0,
                                          elements * bytes, planes, 0, NULL, NULL),
                     CL_SUCCESS);
    assert_int_equal(nlsar_tile_enqueue(&fixture->queue, &fixture->scratch, trained, tile), 0);
    assert_int_equal(clEnqueueReadBuffer(commands, tile->estimate->memory, CL_TRUE, 0,
                                         (elements + 1) * bytes, planes, 0, NULL, NULL),
                     CL_SUCCESS);
    assert_int_equal(queue_finish(&fixture->queue), 0);
    return planes;
}

static const struct nlsar_trained_method *train_for(struct fixture *fixture,
                                                    const struct example *example)
{
    const struct nlsar_contents contents = { .channels = example->channels,
                                             .forms = { FORM_COVARIANCE },
                                             .is_pair = example->channels == 2 };
    const double correlation = pow(example->scene.blur / (example->scene.blur + 1.0), 2);
    const struct nlsar_speckle speckle = { example->scene.looks, { correlation, correlation } };
    const struct nlsar_method method =
        nlsar_method_choose(&example->parameters, &contents, &speckle);
    const struct nlsar_trained_method *trained =
        nlsar_train(&fixture->queue, &fixture->scratch, &method, &speckle);
    assert_non_null(trained);
    return trained;
}

/* The kernels' logarithm and sine are good to 0.04%, and a weight's steepest slope makes about 1%
 * of that. One wrong neighbour changes an estimate by several per cent. A near tie may fall either
 * way, in the share `most_outliers` of the pixels. */
static void compare(struct fixture *fixture, const struct example *example, double most_outliers)
{
    const struct nlsar_trained_method *trained = train_for(fixture, example);
    const struct radar_image image = draw(example);
    const int count = image.width * image.height, n = image.channels;
    struct radar_pixel *want = test_calloc(count, sizeof *want);
    assert_int_equal(nlsar_reference(trained, &image, want), 0);
    struct nlsar_tile tile;
    float *got = run_kernels(fixture, trained, &image, &tile);
    int outliers = 0;
    for (int at = 0; at < count; at++) {
        const float *pixel = got + place_of(&tile, at);
        double trace = 0, error = 0;
        for (int i = 0; i < n * n; i++) {
            trace += i < n ? plane_of(&want[at], n, i) : 0;
            error += fabs(pixel[i * tile.planes.size] - plane_of(&want[at], n, i));
        }
        outliers += want[at].has_data &&
                    !(error < 0.005 * trace &&
                      fabs(pixel[n * n * tile.planes.size] / want[at].looks - 1) < 0.02);
    }
    test_free(image.pixels);
    test_free(want);
    test_free(got);
    if (outliers > most_outliers * count)
        fail_msg("%dx%d, %d channels: %d pixels differ", image.width, image.height, n, outliers);
}

/* Two pixels wide, at -4.2 dB. */
static double slanted_roads(int x, int y)
{
    return fmod(0.47 * x + 0.88 * y + 15, 32) < 2 ? 0.38 : 1;
}

/* 24 by 10 pixels, 17 dB above the ground. */
static double vehicle(int x, int y)
{
    return x >= 24 && x < 48 && y >= 28 && y < 38 ? 50 : 1;
}

/* Over 30 dB, with no two patches alike. */
static double buildings(int x, int y)
{
    return pow(1000, fmod(fabs(sin(x * 13 + y * 79)) * 1e4, 1));
}

static void intensity_on_awkward_sizes(void **state)
{
    static const int sizes[][2] = { { 1, 1 }, { 3, 67 }, { 135, 11 } };
    for (size_t i = 0; i < ARRAY_LEN(sizes); i++) {
        const struct example example = { { 20, 150, sizes[i][0], sizes[i][1], .looks = 1 },
                                         .channels = 1,
                                         .parameters.preset = PRESET_DEFAULT };
        compare(*state, &example, 0.002);
    }
}

static void two_passes_on_coarse_speckle(void **state)
{
    const struct example example = { { 20, 150, 35, 21, .looks = 4, .blur = 3 },
                                     .channels = 1,
                                     .parameters.preset = PRESET_BEST,
                                     .brightness = slanted_roads };
    compare(*state, &example, 0.01);
}

static void the_papers_selection(void **state)
{
    const struct example example = { { 20, 150, 33, 20, .looks = 1 },
                                     .channels = 1,
                                     .parameters = { .preset = PRESET_PAPER, .search = 13 } };
    compare(*state, &example, 0.03);
}

/* A CPU then needs several batches for a ring, and a GPU has room for one table. */
static void the_largest_window_and_patch(void **state)
{
    const struct example example = { { 20, 150, 23, 22, .looks = 1 },
                                     .channels = 1,
                                     .parameters = { .preset = PRESET_FAST,
                                                     .search = 2 * LARGEST_RADIUS + 1,
                                                     .patches = { 1, { LARGEST_PATCH } } } };
    compare(*state, &example, 0.002);
}

static void a_pair_with_fringes(void **state)
{
    const struct example example = { { 110, 110, 66, 35, .looks = 1 },
                                     .channels = 2,
                                     .parameters = { .preset = PRESET_DEFAULT, .search = 15 } };
    compare(*state, &example, 0.002);
}

static void full_polarimetry_with_a_target(void **state)
{
    const struct example example = { { 10, 25, 37, 22, .looks = 2, .has_target = true },
                                     .channels = 3,
                                     .parameters = { .preset = PRESET_DEFAULT, .search = 11 } };
    compare(*state, &example, 0.002);
}

/* The caller frees the pixels of the input, and of the result that is returned. */
static struct radar_pixel *filtered(struct fixture *fixture, const struct example *example,
                                    struct radar_image *input)
{
    *input = draw(example);
    struct nlsar_tile tile;
    float *planes = run_kernels(fixture, train_for(fixture, example), input, &tile);
    struct radar_pixel *result = test_calloc((size_t)input->width * input->height, sizeof *result);
    for (int at = 0; at < input->width * input->height; at++) {
        const float *pixel = planes + place_of(&tile, at);
        result[at].has_data = input->pixels[at].has_data;
        result[at].at[0][0] = pixel[0];
        if (input->channels == 2)
            result[at].at[0][1] = pixel[2 * tile.planes.size] + I * pixel[3 * tile.planes.size];
    }
    test_free(planes);
    return result;
}

/* A grid makes pixels two apart more alike than neighbours. */
static void coarse_speckle_leaves_thin_lines_and_no_grid(void **state)
{
    enum { SIDE = 96 };
    const struct example example = { { 0, 0, SIDE, SIDE, .looks = 4, .blur = 3 },
                                     .channels = 1,
                                     .parameters.preset = PRESET_BEST,
                                     .brightness = slanted_roads };
    struct radar_image input;
    struct radar_pixel *result = filtered(*state, &example, &input);
    double sums[2] = { 0 }, counts[2] = { 0 }, differences[2][2] = { 0 };
    for (int at = 0; at < SIDE * (SIDE - 3); at++) {
        if (!result[at].has_data)
            continue;
        const bool is_road = slanted_roads(at % SIDE, at / SIDE) < 1;
        sums[is_road] += creal(result[at].at[0][0]);
        counts[is_road]++;
        for (int i = 0; i < 4; i++) {
            const struct radar_pixel *other = &result[at + (i / 2 ? SIDE : 1) * (i % 2 + 1)];
            if (other->has_data)
                differences[i / 2][i % 2] += cabs(other->at[0][0] - result[at].at[0][0]);
        }
    }
    test_free(input.pixels);
    test_free(result);
    assert_near(10 * log10(sums[1] / counts[1] / (sums[0] / counts[0])), -4.2, 2.2);
    for (int axis = 0; axis < 2; axis++)
        assert_near(differences[axis][0] / differences[axis][1], 0.5, 0.3);
}

static void a_vehicle_keeps_its_brightest_scatterer(void **state)
{
    for (int seed = 0; seed < 4; seed++) {
        const struct example example = { { 0, 0, 72, 64, seed, .looks = 1, .blur = seed % 2 },
                                         .channels = 1,
                                         .parameters.preset = PRESET_DEFAULT,
                                         .brightness = vehicle };
        struct radar_image input;
        struct radar_pixel *result = filtered(*state, &example, &input);
        int peak = 0;
        for (int at = 0; at < input.width * input.height; at++)
            peak = creal(input.pixels[at].at[0][0] - input.pixels[peak].at[0][0]) > 0 ? at : peak;
        const double kept = creal(result[peak].at[0][0] / input.pixels[peak].at[0][0]);
        test_free(input.pixels);
        test_free(result);
        assert_near(kept, 1, 0.2);
    }
}

/* One look at this coherence is 1.08 rad off. */
static void pixels_without_matches_get_a_filtered_phase(void **state)
{
    enum { SIDE = 64 };
    const struct example example = { { 128, 0, SIDE, SIDE, .looks = 1 },
                                     .channels = 2,
                                     .parameters = { .preset = PRESET_DEFAULT, .search = 15 },
                                     .brightness = buildings };
    struct radar_image input;
    struct radar_pixel *result = filtered(*state, &example, &input);
    double squares = 0;
    for (int at = 0; at < SIDE * SIDE; at++)
        if (result[at].has_data)
            squares +=
                pow(carg(result[at].at[0][1] * cexp(-2 * M_PI * I * (128 + at % SIDE) / 24)), 2);
    test_free(input.pixels);
    test_free(result);
    assert_near(sqrt(squares / (SIDE * SIDE)), 0, 0.25);
}

static void a_full_window_holds_each_offset_in_its_ring(void **state)
{
    const struct example example = { { .looks = 1 },
                                     .channels = 1,
                                     .parameters.preset = PRESET_DEFAULT };
    const struct sweep *sweep = train_for(*state, &example)->sweeps.host;
    bool is_listed[21][21] = { 0 };
    assert_int_equal(sweep->ring_count, 10);
    assert_int_equal(2 * sweep->ring_ends[9] + 1, 349);
    for (int n = 0, ring = 0; n < sweep->ring_ends[9]; n++) {
        const int dx = sweep->offsets[2 * n], dy = sweep->offsets[2 * n + 1];
        ring += n == sweep->ring_ends[ring];
        assert_int_equal(lround(hypot(dx, dy)), ring + 1);
        assert_false(is_listed[10 + dy][10 + dx]);
        is_listed[10 + dy][10 + dx] = is_listed[10 - dy][10 - dx] = true;
    }
}

static void weights_follow_the_chi_square_law(void **state)
{
    (void)state;
    static const double law[][2] = { { 0.01, 0.2928 }, { 0.1, 0.4743 },  { 0.5, 0.9601 },
                                     { 0.9, 0.4501 },  { 0.99, 0.2046 }, { 1, 0 } };
    for (size_t i = 0; i < ARRAY_LEN(law); i++)
        assert_near(nlsar_table_weight(law[i][0], (float[]){ 3, 3 }), law[i][1], 0.002);
}

/* Speckle from another generator than training's: 52.7% of its patches should lie below the peak.
 */
static void tables_peak_at_the_middle_of_other_speckle(void **state)
{
    enum { SIDE = 128, PATCH = 5, APART = 12 };
    for (int blur = 0; blur <= 2; blur += 2) {
        const struct example example = { { 0, 0, SIDE, SIDE, .looks = 3, .blur = blur },
                                         .channels = 1,
                                         .parameters.preset = PRESET_PAPER };
        const struct sweep *sweep = train_for(*state, &example)->sweeps.host;
        struct radar_sample *samples = radar_draw(&example.scene);
        assert_non_null(samples);
        int below = 0, total = 0;
        for (int at = 0; at < SIDE * (SIDE - APART - 2 * PATCH); at++, total++) {
            double distance = 0;
            for (int i = 0; i < PATCH * PATCH; i++) {
                const struct radar_sample *sample = &samples[at + i / PATCH * SIDE + i % PATCH];
                const double a = creal(sample->matrix[0][0]),
                             b = creal(sample[APART * SIDE].matrix[0][0]);
                distance += ldexp(log2((a + b) / 2 / sqrt(a * b)), DISTANCE_BITS);
            }
            below += distance < sweep->tables[1].peak;
        }
        free(samples);
        assert_near((double)below / total, 0.527, 0.05);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intensity_on_awkward_sizes),
        cmocka_unit_test(two_passes_on_coarse_speckle),
        cmocka_unit_test(the_papers_selection),
        cmocka_unit_test(the_largest_window_and_patch),
        cmocka_unit_test(a_pair_with_fringes),
        cmocka_unit_test(full_polarimetry_with_a_target),
        cmocka_unit_test(coarse_speckle_leaves_thin_lines_and_no_grid),
        cmocka_unit_test(a_vehicle_keeps_its_brightest_scatterer),
        cmocka_unit_test(pixels_without_matches_get_a_filtered_phase),
        cmocka_unit_test(a_full_window_holds_each_offset_in_its_ring),
        cmocka_unit_test(weights_follow_the_chi_square_law),
        cmocka_unit_test(tables_peak_at_the_middle_of_other_speckle),
    };
    return run_kernel_tests(tests, open_fixture, close_fixture);
}
