/* nlsar_test.c: the core as a library, on arrays in memory. */
#include "image/memory.h"
#include "nlsar-filter/core/filter.h"
#include "tests/unit/devices.h"
#include "tests/unit/radar.h"

#include <math.h>
#include <stdlib.h>

#include "tests/unit/assertions.h"

/* The part of the test scene that is flat, with an intensity of 1. */
enum { WIDTH = 121, HEIGHT = 128, PIXELS = WIDTH * HEIGHT, PAGES = 2 };

#define AMPLE_MEMORY ((size_t)1 << 28)

static int open_devices(void **state)
{
    struct device_set *set = *state = calloc(1, sizeof *set);
    return !set || !(set->devices[set->count++] = open_test_device());
}

static int close_devices(void **state)
{
    struct device_set *set = *state;
    device_close(set->devices[0]);
    free(set);
    return 0;
}

static struct radar_sample *draw(int height, int seed)
{
    struct radar_sample *samples =
        radar_draw(&(struct radar_scene){ 0, 0, WIDTH, height, seed, .looks = 1 });
    assert_non_null(samples);
    return samples;
}

/* Fills the arrays that are not NULL, closes the scene, and returns the number of bands. */
static size_t filter(struct device_set *devices, size_t memory, struct nlsar_scene *scene,
                     enum form form, void *const arrays[MOST_PRODUCTS])
{
    const struct nlsar_parameters parameters = { .form = form, .preset = PRESET_FAST };
    struct nlsar_analysis analysis;
    assert_int_equal(nlsar_analyse(&analysis, scene, &parameters), 0);
    assert_near(analysis.model.layers[0].looks, 1, 0);
    struct page pages[MOST_PRODUCTS][PAGES];
    struct writer *writers[MOST_PRODUCTS] = { 0 };
    for (int i = 0; i < MOST_PRODUCTS; i++)
        if (arrays[i]) {
            pages[i][0] = pages[i][1] = nlsar_product_page(&analysis, i);
            writers[i] = memory_writer_open(pages[i], scene->page_count, arrays[i]);
            assert_non_null(writers[i]);
        }
    struct context context = { .devices = devices, .memory = memory };
    assert_int_equal(nlsar_filter(&context, &analysis, writers), 0);
    const size_t bands = context.pool->jobs_done[0];
    context_release(&context);
    for (int i = 0; i < MOST_PRODUCTS; i++)
        writer_close(writers[i]);
    nlsar_scene_close(scene);
    return bands;
}

/* One look has a variance of 1. A masked pixel is bright enough to show in any mean. */
static void pages_keep_their_means_and_masked_pixels(void **state)
{
    enum { MASKED = 60 * WIDTH + 60, BRIGHT = 1000000 };
    static float input[PAGES][PIXELS], result[PAGES][PIXELS], looks[PAGES][PIXELS];
    static uint8_t masks[PAGES][PIXELS];
    struct page pages[PAGES];
    for (int page = 0; page < PAGES; page++) {
        pages[page] = (struct page){ WIDTH, HEIGHT, 1, SAMPLE_F32, .alpha = -1, .has_mask = true };
        struct radar_sample *samples = draw(HEIGHT, page);
        for (int at = 0; at < PIXELS; at++) {
            masks[page][at] = at != MASKED;
            input[page][at] =
                at == MASKED ? BRIGHT : (float)((page + 1) * creal(samples[at].matrix[0][0]));
        }
        free(samples);
    }
    struct nlsar_scene scene = { .name = "stack" };
    assert_non_null(
        nlsar_scene_add_image(&scene, memory_reader_open("stack", pages, PAGES, input, masks[0])));
    filter(*state, AMPLE_MEMORY, &scene, FORM_INTENSITY,
           (void *[MOST_PRODUCTS]){ result, [PRODUCT_LOOKS] = looks });
    for (int page = 0; page < PAGES; page++) {
        double mean = 0, variance = 0, mean_looks = 0;
        for (int at = 0; at < PIXELS; at++)
            if (at != MASKED) {
                const double value = result[page][at] / (page + 1.0);
                mean += value / PIXELS;
                variance += pow(value - 1, 2) / PIXELS;
                mean_looks += (double)looks[page][at] / PIXELS;
            }
        assert_near(result[page][MASKED], BRIGHT, 0);
        assert_near(mean, 1, 0.05);
        assert_near(variance, 0, 0.1);
        assert_true(mean_looks > 10);
    }
}

/* The flat part has a coherence of 0.7 and a phase of 0.5. */
static void a_pair_is_the_same_in_any_memory(void **state)
{
    enum { TALL = 3 * HEIGHT }; /* several times the halo */
    static const struct page page = { WIDTH, TALL, 1, SAMPLE_CF32, .alpha = -1 };
    static float complex images[2][WIDTH * TALL];
    static float results[2][WIDTH * TALL][3];
    struct radar_sample *samples = draw(TALL, 2);
    for (int at = 0; at < WIDTH * TALL; at++)
        for (int i = 0; i < 2; i++)
            images[i][at] = (float complex)samples[at].vector[2 * i];
    free(samples);
    const size_t memories[2] = { AMPLE_MEMORY, 28 << 20 };
    size_t bands[2];
    for (int run = 0; run < 2; run++) {
        struct nlsar_scene scene = { .name = "pair", .has_two_files = true };
        for (int i = 0; i < 2; i++) {
            struct nlsar_channel *channel = nlsar_scene_add_image(
                &scene, memory_reader_open("pair", &page, 1, images[i], NULL));
            assert_non_null(channel);
            channel->label.antenna = i ? SECOND_PASS : FIRST_PASS;
        }
        bands[run] = filter(*state, memories[run], &scene, FORM_UNKNOWN,
                            (void *[MOST_PRODUCTS]){ results[run] });
    }
    /* A device with memory of its own keeps its scratch there, whatever the budget. */
    assert_true(bands[1] > bands[0] ||
                !((struct device_set *)*state)->devices[0]->shares_host_memory);
    assert_memory_equal(results[0], results[1], sizeof results[0]);
    static const double truth[3] = { 1, 0.5, 0.7 };
    for (int channel = 0; channel < 3; channel++) {
        double squared_error = 0;
        for (int at = 0; at < PIXELS; at++)
            squared_error += pow(results[0][at][channel] - truth[channel], 2) / PIXELS;
        assert_near(sqrt(squared_error), 0, 0.2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pages_keep_their_means_and_masked_pixels),
        cmocka_unit_test(a_pair_is_the_same_in_any_memory),
    };
    return run_kernel_tests(tests, open_devices, close_devices);
}
