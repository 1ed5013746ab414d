/* bm3d_kernels_test.c: each pass of the kernels against the plain C reference. A second pass is
 * given the kernels' own first estimate, since a rounding in that estimate may change which patches
 * match. */
#include "bm3d-denoise/core/channel.h"
#include "bm3d_tile.h"
#include "tests/reference/bm3d_reference.h"
#include "tests/unit/simulation.h"

#include <math.h>
#include <stdlib.h>

struct example {
    int width, height, channels, frames, own_frame;
    double contrast; /* of the scene, in standard deviations of the noise */
    float neighbour_correlation;
    struct bm3d_params params;
};

/* A scene that moves a pixel a frame. */
static float *draw(const struct bm3d_tile *tile, double contrast)
{
    const struct planes *planes = &tile->planes;
    unsigned short seed[3] = { 4, planes->width, planes->height };
    float *values = test_tile_planes(tile);
    for (int i = 0; i < planes->size * planes->channels * planes->frames; i++) {
        const int plane = i / planes->size, y = i % planes->size / planes->pitch;
        const double scene = simulated_scene(3 * (i % planes->pitch + plane), 3 * y);
        values[i] = (float)(contrast * (scene - 0.5) + random_gaussian(seed));
    }
    return values;
}

static void run_kernels(struct bm3d_tile tile, int pass_count, const float *noisy, float *estimate)
{
    tile.method.pass_count = pass_count;
    test_tile_write(&tile, &tile.scratch->noisy, noisy);
    assert_int_equal(bm3d_enqueue_passes(&tile), 0);
    test_tile_read(&tile, &tile.scratch->estimate, estimate);
}

/* In standard deviations of the noise. A patch's sum is rounded to a part in about a thousand,
 * and a coefficient within rounding of a hard threshold may go either way in one of the dozens of
 * groups over a pixel. A wrong match or weight gives differences of 0.1 and more. */
static void assert_alike(const struct planes *planes, const float *want, const float *got, int pass)
{
    double squares = 0, largest = 0;
    const int count = planes->channels * planes->own_count;
    for (int own = 0; own < count; own++) {
        const int channel = own / planes->own_count,
                  frame = planes->own_frame + own % planes->own_count;
        const int plane = (channel * planes->frames + frame) * planes->size;
        for (int i = 0; i < planes->width * planes->height; i++) {
            const int at = plane + i / planes->width * planes->pitch + i % planes->width;
            squares += pow(want[at] - got[at], 2);
            largest = fmax(largest, fabsf(want[at] - got[at]));
        }
    }
    const double rms = sqrt(squares / (planes->width * planes->height * count));
    if (!(rms < 0.001 && largest < 0.05))
        fail_msg("%dx%d, pass %d: rms %g, largest %g", planes->width, planes->height, pass + 1, rms,
                 largest);
}

static void compare(void **state, struct example example)
{
    struct bm3d_tile *tile = *state;
    const int centre = CORRELATION_LAGS * CORRELATION_LAGS / 2;
    const float near = example.neighbour_correlation;
    struct channel channel = { .redundancy = 2 * near * near };
    channel.correlation[centre] = 1;
    channel.correlation[centre - 1] = channel.correlation[centre + 1] = near;
    example.params.strength = 1;
    tile->method = bm3d_method_for(
        &example.params, &channel, example.channels,
        (struct bm3d_grouping){ example.params.temporal, example.params.volume == BM3D_VOLUME_ON });
    test_tile_set_channels(tile, &channel, 1);
    test_tile_place(tile, example.width, example.height, example.frames, example.own_frame);

    float *noisy = draw(tile, example.contrast);
    float *want = test_tile_planes(tile), *got = test_tile_planes(tile);
    for (int i = 0; i < tile->method.pass_count; i++) {
        const struct bm3d_pass *pass = &tile->method.passes[i];
        const struct bm3d_problem problem = { .planes = tile->planes,
                                              .last_x = bm3d_last_reference(pass, example.width),
                                              .last_y = bm3d_last_reference(pass, example.height),
                                              .pass = pass,
                                              .correlation = channel.correlation,
                                              .noisy = noisy,
                                              .pilot = i ? got : noisy };
        bm3d_reference_pass(&problem, want);
        run_kernels(*tile, i + 1, noisy, got);
        assert_alike(&tile->planes, want, got, i);
    }
    test_free(got);
    test_free(want);
    test_free(noisy);
}

static void default_on_awkward_sizes(void **state)
{
    /* One patch, too few candidates, one column of references, ragged lanes and blocks. */
    static const int sizes[][2] = { { 1, 1 }, { 9, 10 }, { 5, 61 }, { 131, 19 } };
    for (size_t i = 0; i < ARRAY_LEN(sizes); i++)
        compare(state,
                (struct example){
                    sizes[i][0], sizes[i][1], 1, 1, 0, 10, 0, { .preset = PRESET_DEFAULT } });
}

static void default_with_folded_guide_and_correlated_noise(void **state)
{
    compare(state, (struct example){ 43, 37, 1, 1, 0, 200, 0.4f, { .preset = PRESET_DEFAULT } });
}

static void fast_in_colour(void **state)
{
    compare(state, (struct example){ 150, 70, 3, 1, 0, 10, 0, { .preset = PRESET_FAST } });
}

static void best(void **state)
{
    compare(state, (struct example){ 39, 30, 1, 1, 0, 20, 0, { .preset = PRESET_BEST } });
}

static void paper(void **state)
{
    compare(state, (struct example){ 40, 41, 1, 1, 0, 10, 0, { .preset = PRESET_PAPER } });
}

static void neighbouring_frames(void **state)
{
    const struct bm3d_params params = { .preset = PRESET_DEFAULT, .temporal = 2 };
    compare(state, (struct example){ 37, 29, 1, 5, 2, 10, 0, params });
    compare(state, (struct example){ 21, 22, 1, 3, 0, 10, 0, params });
}

/* The last layer of references is on the grid in one volume and moved in the other. */
static void cubes(void **state)
{
    const struct bm3d_params params = { .preset = PRESET_DEFAULT, .volume = BM3D_VOLUME_ON };
    compare(state, (struct example){ 55, 15, 1, 9, 0, 10, 0, params });
    compare(state, (struct example){ 8, 9, 3, 4, 0, 100, 0.3f, params });
}

/* The second of two frames has spots of every strength, some at its edges and beside a gap, of
 * which the estimate has kept a third. */
static void faint_spots(void **state)
{
    enum { WIDTH = 141, HEIGHT = 53, PERIOD = 11 };
    struct bm3d_tile *tile = *state;
    struct channel_noise noise = { .read_variance = 1 };
    double *centre = &noise.correlation[NOISE_REACH][NOISE_REACH];
    centre[0] = 1;
    centre[-1] = centre[1] = 0.2;
    struct channel channel;
    bm3d_channel_from_noise(&channel, &noise, false);
    tile->method =
        (struct bm3d_method){ .channels = 1, .strength = 1, .pass_count = 1, .passes[0].step = 1 };
    test_tile_set_channels(tile, &channel, 1);
    test_tile_place(tile, WIDTH, HEIGHT, 2, 1);
    const struct planes *planes = &tile->planes;
    const int own = planes->size;
    float *noisy = draw(tile, 0), *signal = test_tile_planes(tile);
    float *want = test_tile_planes(tile), *got = test_tile_planes(tile);
    for (int i = 0; i < planes->size; i++) {
        const int x = i % planes->pitch, y = i / planes->pitch;
        const double spot =
            x / 20.0 * exp(-(pow(x % PERIOD - 4.4, 2) + pow(y % PERIOD - 4.6, 2)) / 3.4);
        noisy[own + i] += (float)spot;
        want[own + i] = (float)(spot / 3);
        signal[own + i] = x > 90 && x < 100 && y > 28 ? NAN : 0;
    }
    test_tile_write(tile, &tile->scratch->signal, signal);
    test_tile_write(tile, &tile->scratch->noisy, noisy);
    test_tile_write(tile, &tile->scratch->estimate, want);
    assert_int_equal(bm3d_enqueue_spots(tile), 0);
    test_tile_read(tile, &tile->scratch->estimate, got);
    assert_memory_not_equal(want + own, got + own, own * sizeof *got);
    bm3d_reference_spots(planes, channel.correlation, signal + own, noisy + own, want + own);
    assert_alike(planes, want, got, 0);
    test_free(got);
    test_free(want);
    test_free(signal);
    test_free(noisy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(default_on_awkward_sizes),
        cmocka_unit_test(default_with_folded_guide_and_correlated_noise),
        cmocka_unit_test(fast_in_colour),
        cmocka_unit_test(best),
        cmocka_unit_test(paper),
        cmocka_unit_test(neighbouring_frames),
        cmocka_unit_test(cubes),
        cmocka_unit_test(faint_spots),
    };
    return run_kernel_tests(tests, test_tile_open, test_tile_close);
}
