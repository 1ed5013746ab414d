/* ceiling_test.c: which top of a histogram is a camera's ceiling. */
#include "image/memory.h"
#include "noise/ceiling.h"
#include "tests/unit/simulation.h"

#include "tests/unit/assertions.h"

enum { WIDTH = 700, HEIGHT = 300, PAGES = 4, AREA = WIDTH * HEIGHT, NODATA = 60000 };

static uint16_t samples[PAGES * AREA];

/* Two channels of noise that share a pile of nodata. Only the last pixels of the second hold
 * `count` of `value`. */
static void assert_ceilings(uint16_t value, int count, double first, double second)
{
    struct page pages[PAGES];
    for (int i = 0; i < PAGES; i++)
        pages[i] = (struct page){
            WIDTH,      HEIGHT,    1, SAMPLE_U16, .alpha = -1, .has_nodata = true, .nodata = NODATA,
            .c = i % 2, .t = i / 2
        };
    unsigned short seed[3] = { 1, 2, 3 };
    for (int i = 0; i < PAGES * AREA; i++)
        samples[i] = i % 5000 == 0 ? NODATA : (uint16_t)(1000 + 30 * random_gaussian(seed));
    for (int i = 1; i <= count; i++)
        samples[PAGES * AREA - i] = value;
    struct reader *reader = memory_reader_open("stack", pages, PAGES, samples, NULL);
    struct noise_model *model = noise_model_new(reader_info(reader));
    assert_non_null(model);
    assert_int_equal(ceiling_find(model, reader), 0);
    assert_near(model->channels[0].clip_high, first, 0);
    assert_near(model->channels[1].clip_high, second, 0);
    noise_model_free(model);
    reader_close(reader);
}

static void few_clipped_pixels_are_found_anywhere(void **state)
{
    (void)state;
    assert_ceilings(4095, 1, 4095, 4095);
    assert_ceilings(4000, 4, 4000, 4000);
}

static void an_ordinary_maximum_leaves_the_type_s_limit(void **state)
{
    (void)state;
    assert_ceilings(4000, 1, UINT16_MAX, UINT16_MAX);
}

static void the_tails_of_counts_are_no_piles(void **state)
{
    (void)state;
    unsigned short seed[3] = { 4, 5, 6 };
    for (int draw = 0; draw < 40; draw++) {
        struct top_values top = NO_TOP_VALUES;
        for (int i = 0; i < 10000; i++)
            top_values_add(&top, (draw % 2 ? 1 : 20) * random_poisson(seed, 0.01 + draw / 10.0), 1);
        assert_false(top_values_are_clipped(&top));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(few_clipped_pixels_are_found_anywhere),
        cmocka_unit_test(an_ordinary_maximum_leaves_the_type_s_limit),
        cmocka_unit_test(the_tails_of_counts_are_no_piles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
