/* bm3d_stabilise_test.c: the kernels that stabilise noise and go back, with the host's table of the
 * inverse's bias, against the plain C reference. Differences are in deviations of the noise. */
#include "bm3d-denoise/core/channel.h"
#include "bm3d_tile.h"
#include "tests/reference/bm3d_reference.h"

/* A row that fills no whole number of lanes, in each of two frames. */
enum { WIDTH = 37, HEIGHT = 3, FRAMES = 2, OWN_FRAME = 1, PIXELS = WIDTH * HEIGHT };

/* Floats hold values of up to 200 deviations to 2^-16, and a few operations round them. */
static const double forward_tolerance = 2e-4;

/* The bias is up to 0.2 deviations. Its table is interpolated, and sums read noise coarsely. */
static const double inverse_tolerance = 0.004;

/* A photon counter, a dim and a bright sCMOS image, a CCD's heavy read noise, and white noise. */
static const struct channel_noise cameras[] = {
    { .gain = 1, .survey.median = 2 },
    { .gain = 0.5, .offset = 100, .read_variance = 0.25, .survey.median = 99 },
    { .gain = 2.2, .offset = 100, .read_variance = 11, .survey.median = 3000 },
    { .gain = 10, .offset = 2000, .read_variance = 6400, .survey.median = 2100 },
    { .read_variance = 625, .survey.median = 128 },
};

/* A tile whose channels have the noise of consecutive cameras, and planes for it on the host. */
struct example {
    struct bm3d_tile *tile;
    const struct channel_noise *noise;
    struct channel channels[ARRAY_LEN(cameras)], *first;
    float *signal, *noisy, *estimate;
};

static int index_of(const struct example *example, int channel, int frame, int pixel)
{
    const struct planes *planes = &example->tile->planes;
    return (channel * FRAMES + frame) * planes->size + pixel / WIDTH * planes->pitch +
           pixel % WIDTH;
}

/* The file's value for a signal of the kernels. */
static double value_of(const struct example *example, int channel, double signal)
{
    return example->first[channel].centre.exact + signal * example->first[channel].unit.exact;
}

/* The kernels count the stabilised signal from the channel's centre. */
static double stabilised_centre(const struct example *example, int channel)
{
    return bm3d_reference_stabilise(&example->noise[channel], value_of(example, channel, 0));
}

/* From 4 units under the offset to 3000 over it, and densest near it, where the bias changes. A
 * unit is an electron, or one of the file's for white noise. */
static void open_example(struct example *example, void **state, int first, int channels)
{
    *example = (struct example){ .noise = &cameras[first], .first = &example->channels[first] };
    for (size_t i = 0; i < ARRAY_LEN(cameras); i++)
        bm3d_channel_from_noise(&example->channels[i], &cameras[i], false);
    struct bm3d_tile *tile = example->tile = *state;
    const struct bm3d_params params = { .preset = PRESET_DEFAULT };
    tile->method = bm3d_method_for(&params, example->first, channels, (struct bm3d_grouping){ 0 });
    tile->first_sample = first;
    test_tile_set_channels(tile, example->channels, ARRAY_LEN(cameras));
    test_tile_place(tile, WIDTH, HEIGHT, FRAMES, OWN_FRAME);
    example->signal = test_tile_planes(tile);
    example->noisy = test_tile_planes(tile);
    example->estimate = test_tile_planes(tile);
    unsigned short seed[3] = { 1, first, channels };
    for (int c = 0; c < channels; c++) {
        const struct channel_noise *noise = &example->noise[c];
        for (int i = 0; i < FRAMES * PIXELS; i++) {
            const double t = 11.4 * erand48(seed) - 2.7;
            const double value = noise->offset + (noise->gain ? noise->gain : 1) * sinh(t) / 2;
            example->signal[index_of(example, c, i / PIXELS, i % PIXELS)] =
                (float)((value - example->first[c].centre.exact) / example->first[c].unit.exact);
        }
    }
}

static void close_example(struct example *example)
{
    test_free(example->signal);
    test_free(example->noisy);
    test_free(example->estimate);
}

static void stabilise(struct example *example)
{
    const struct bm3d_tile *tile = example->tile;
    test_tile_write(tile, &tile->scratch->signal, example->signal);
    assert_int_equal(bm3d_enqueue_stabilise(tile), 0);
    test_tile_read(tile, &tile->scratch->noisy, example->noisy);
}

/* Turns the estimate into the change to the signal. */
static void destabilise(struct example *example)
{
    const struct bm3d_tile *tile = example->tile;
    test_tile_write(tile, &tile->scratch->estimate, example->estimate);
    assert_int_equal(bm3d_enqueue_destabilise(tile), 0);
    test_tile_read(tile, &tile->scratch->estimate, example->estimate);
}

static void assert_stabilised(const struct example *example, int frame, int pixel)
{
    const int channels = example->tile->planes.channels;
    double want[3];
    for (int c = 0; c < channels; c++) {
        const double value =
            value_of(example, c, example->signal[index_of(example, c, frame, pixel)]);
        want[c] =
            bm3d_reference_stabilise(&example->noise[c], value) - stabilised_centre(example, c);
    }
    if (channels == 3)
        bm3d_reference_opponent(want, false);
    for (int c = 0; c < channels; c++)
        assert_near(example->noisy[index_of(example, c, frame, pixel)], want[c], forward_tolerance);
}

/* The estimate was the noisy pixel of frame 0. */
static void assert_inverted(const struct example *example, int pixel)
{
    const int channels = example->tile->planes.channels;
    double z[3];
    for (int c = 0; c < channels; c++)
        z[c] = example->noisy[index_of(example, c, 0, pixel)];
    if (channels == 3)
        bm3d_reference_opponent(z, true);
    for (int c = 0; c < channels; c++) {
        const struct channel_noise *noise = &example->noise[c];
        const int at = index_of(example, c, OWN_FRAME, pixel);
        const double got =
            value_of(example, c, (double)example->signal[at] + example->estimate[at]);
        const double want =
            bm3d_reference_unbiased_inverse(noise, z[c] + stabilised_centre(example, c));
        assert_near(bm3d_reference_stabilise(noise, got), bm3d_reference_stabilise(noise, want),
                    inverse_tolerance);
    }
}

static void compare(void **state, int first, int channels)
{
    struct example example;
    open_example(&example, state, first, channels);
    stabilise(&example);
    for (int i = 0; i < FRAMES * PIXELS; i++)
        assert_stabilised(&example, i / PIXELS, i % PIXELS);
    for (int i = 0; i < channels * PIXELS; i++)
        example.estimate[index_of(&example, i / PIXELS, OWN_FRAME, i % PIXELS)] =
            example.noisy[index_of(&example, i / PIXELS, 0, i % PIXELS)];
    destabilise(&example);
    for (int i = 0; i < PIXELS; i++)
        assert_inverted(&example, i);
    close_example(&example);
}

static void each_camera_alone(void **state)
{
    for (size_t i = 0; i < ARRAY_LEN(cameras); i++)
        compare(state, (int)i, 1);
}

static void three_cameras_as_one_colour(void **state)
{
    compare(state, 2, 3);
}

/* The first columns hold no data, and the filter leaves the last one as it was. */
static void missing_pixels_are_mirrored_and_unfiltered_ones_get_no_change(void **state)
{
    enum { MISSING = 5 };
    struct example example;
    open_example(&example, state, 1, 1);
    for (int i = 0; i < WIDTH * example.tile->planes.height; i++) /* padded to a patch */
        if (i % WIDTH < MISSING)
            example.signal[index_of(&example, 0, OWN_FRAME, i)] = NAN;
    stabilise(&example);
    for (int i = 0; i < PIXELS; i++) {
        const int at = index_of(&example, 0, OWN_FRAME, i), x = i % WIDTH;
        if (x < MISSING)
            assert_near(example.noisy[at], example.noisy[at + 2 * (MISSING - x) - 1], 0);
        else
            assert_stabilised(&example, OWN_FRAME, i);
        example.estimate[at] = example.noisy[at] + (x < WIDTH - 1 ? 0.5f : 0);
    }
    destabilise(&example);
    for (int i = 0; i < PIXELS; i++)
        assert_int_equal(isnan(example.estimate[index_of(&example, 0, OWN_FRAME, i)]) != 0,
                         i % WIDTH < MISSING || i % WIDTH == WIDTH - 1);
    close_example(&example);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_camera_alone),
        cmocka_unit_test(three_cameras_as_one_colour),
        cmocka_unit_test(missing_pixels_are_mirrored_and_unfiltered_ones_get_no_change),
    };
    return run_kernel_tests(tests, test_tile_open, test_tile_close);
}
