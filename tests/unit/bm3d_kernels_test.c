/* bm3d_kernels_test.c: each pass of the kernels against the plain C reference, on the default
 * device, in both schedules. A second pass is given the kernels' own first estimate, since a
 * rounding in that estimate may change which patches match. */
#include "bm3d-denoise/core/passes.h"
#include "devices.h"
#include "scratch.h"
#include "simulation.h"
#include "tests/reference/bm3d_reference.h"

#include <math.h>
#include <stdlib.h>

struct example {
    int width, height, channels, frames, own_frame;
    double contrast; /* of the scene, in standard deviations of the noise */
    float neighbour_correlation;
    struct request request;
};

struct bench {
    struct device *device;
    struct queue queue;
    struct scratch scratch;
    struct buffer channels;
};

static int open_bench(void **state)
{
    static struct bench bench;
    bench = (struct bench){ 0 };
    *state = &bench;
    bench.device = open_test_device();
    return !bench.device || queue_open(&bench.queue, bench.device) ||
           buffer_reserve_shared(&bench.queue, &bench.channels, sizeof(struct channel));
}

static int close_bench(void **state)
{
    struct bench *bench = *state;
    buffer_release(&bench->queue, &bench->channels);
    scratch_release(&bench->queue, &bench->scratch);
    queue_close(&bench->queue);
    device_close(bench->device);
    return 0;
}

static size_t element_count(const struct planes *planes)
{
    return (size_t)planes->size * planes->channels * planes->frames;
}

/* A scene that moves a pixel a frame. */
static float *draw(const struct planes *planes, double contrast)
{
    unsigned short seed[3] = { 4, planes->width, planes->height };
    float *values = test_malloc(element_count(planes) * sizeof *values);
    for (int i = 0; i < (int)element_count(planes); i++) {
        const int plane = i / planes->size, y = i % planes->size / planes->pitch;
        const double scene = simulated_scene(3 * (i % planes->pitch + plane), 3 * y);
        values[i] = (float)(contrast * (scene - 0.5) + random_gaussian(seed));
    }
    return values;
}

static void run_kernels(struct tile *tile, int pass_count, const float *noisy, float *estimate)
{
    struct method method = *tile->method;
    struct tile shorter = *tile;
    method.pass_count = pass_count;
    shorter.method = &method;
    cl_command_queue commands = tile->queue->commands;
    const size_t bytes = element_count(&tile->planes) * sizeof *noisy;
    assert_int_equal(clEnqueueWriteBuffer(commands, tile->scratch->noisy.memory, CL_TRUE, 0, bytes,
                                          noisy, 0, NULL, NULL),
                     CL_SUCCESS);
    assert_int_equal(passes_enqueue(&shorter), 0);
    assert_int_equal(clEnqueueReadBuffer(commands, tile->scratch->estimate.memory, CL_TRUE, 0,
                                         bytes, estimate, 0, NULL, NULL),
                     CL_SUCCESS);
    assert_int_equal(queue_finish(tile->queue), 0);
}

/* In standard deviations of the noise. A patch's sum is rounded to a part in about a thousand,
 * and a coefficient within rounding of a hard threshold may go either way in one of the dozens of
 * groups over a pixel. A wrong match or weight gives differences of 0.1 and more. */
static void assert_alike(const struct planes *planes, const float *want, const float *got, int pass)
{
    double squares = 0, largest = 0;
    for (int channel = 0; channel < planes->channels; channel++) {
        const int plane = (channel * planes->frames + planes->own_frame) * planes->size;
        for (int i = 0; i < planes->width * planes->height; i++) {
            const int at = plane + i / planes->width * planes->pitch + i % planes->width;
            squares += pow(want[at] - got[at], 2);
            largest = fmax(largest, fabsf(want[at] - got[at]));
        }
    }
    const double rms = sqrt(squares / (planes->width * planes->height * planes->channels));
    if (!(rms < 0.001 && largest < 0.05))
        fail_msg("%dx%d, pass %d: rms %g, largest %g", planes->width, planes->height, pass + 1, rms,
                 largest);
}

static void compare_passes(struct bench *bench, const struct example *example)
{
    struct channel *channel = bench->channels.host;
    const int centre = CORRELATION_LAGS * CORRELATION_LAGS / 2;
    const float near = example->neighbour_correlation;
    *channel = (struct channel){ .redundancy = 2 * near * near };
    channel->correlation[centre] = 1;
    channel->correlation[centre - 1] = channel->correlation[centre + 1] = near;
    assert_int_equal(buffer_upload(&bench->queue, &bench->channels, sizeof *channel), 0);

    const struct method method = method_for(&example->request, channel);
    const struct box page = { 0, 0, example->width, example->height };
    const struct band band = { .frames = example->frames, .own_frame = example->own_frame };
    struct tile tile = { .queue = &bench->queue,
                         .method = &method,
                         .scratch = &bench->scratch,
                         .channels = bench->channels.memory,
                         .page = page,
                         .core = page };
    assert_int_equal(tile_place(&tile, &band, example->channels), 0);
    const size_t count = element_count(&tile.planes);
    float *noisy = draw(&tile.planes, example->contrast);
    float *want = test_malloc((1 + MOST_PASSES) * count * sizeof *want);
    for (int i = 0; i < method.pass_count; i++) {
        float *got = want + (1 + i) * count;
        const struct pass *pass = &method.passes[i];
        const struct bm3d_problem problem = { tile.planes,
                                              last_reference(pass, example->width),
                                              last_reference(pass, example->height),
                                              pass,
                                              channel->correlation,
                                              noisy,
                                              i ? got - count : noisy };
        run_kernels(&tile, i + 1, noisy, got);
        bm3d_reference_pass(&problem, want);
        assert_alike(&tile.planes, want, got, i);
    }
    test_free(want);
    test_free(noisy);
}

static void compare(void **state, struct example example)
{
    example.request.strength = 1;
    compare_passes(*state, &example);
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
    const struct request request = { .preset = PRESET_DEFAULT, .radius = 2 };
    compare(state, (struct example){ 37, 29, 1, 5, 2, 10, 0, request });
    compare(state, (struct example){ 21, 22, 1, 3, 0, 10, 0, request });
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
    };
    return run_kernel_tests(tests, open_bench, close_bench);
}
