/* nlsar_series_test.c: a time series on arrays in memory: the kernels against the plain C
 * reference, what they keep of a change, and what the survey finds. */
#include "image/memory.h"
#include "nlsar-filter/temporal/series.h"
#include "tests/reference/nlsar/nlsar_series_reference.h"
#include "tests/unit/devices.h"
#include "tests/unit/simulation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/assertions.h"

enum { MOST_DATES = 16, CHANGED = 2 };

#define AMPLE_MEMORY ((size_t)1 << 28)

struct example {
    int width, height, dates, stacks, looks, radius;
    double (*truth)(int x, int y, int date); /* NaN is a gap */
    const struct nlsar_speckle_model *model; /* or NULL */
    double coherence;                        /* between any two dates of one look */
};

struct outcome {
    float *input, *result;
    struct nlsar_parameters parameters;
    struct nlsar_analysis analysis;
    size_t bands;
};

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

static size_t count_samples(const struct example *example)
{
    return (size_t)example->width * example->height * example->dates * example->stacks;
}

static double coherent_speckle(unsigned short seed[3], int x, int y, double coherence)
{
    unsigned short common[3] = { x * 7919 + y, y * 104729 + x, x * y };
    erand48(common);
    double speckle = 0;
    for (int part = 0; part < 2; part++)
        speckle += pow(sqrt(coherence) * random_gaussian(common) +
                           sqrt(1 - coherence) * random_gaussian(seed),
                       2) /
                   2;
    return speckle;
}

/* The second stack is 7 dB darker, and has a gap of its own. */
static float *draw(const struct example *example)
{
    unsigned short seed[3] = { 1, 2, 3 };
    float *samples = test_malloc(count_samples(example) * sizeof *samples);
    for (int i = 0; i < (int)count_samples(example); i++) {
        const int at = i / example->stacks, x = at % example->width, row = at / example->width;
        double speckle = 0;
        for (int look = 0; look < example->looks; look++)
            speckle -= log(1 - erand48(seed)) / example->looks;
        if (example->coherence > 0)
            speckle = coherent_speckle(seed, x, row % example->height, example->coherence);
        const double gain = i % example->stacks == 0 ? 1 : x / 4 == 2 && row % 50 < 9 ? NAN : 0.2;
        samples[i] = (float)(gain * speckle *
                             example->truth(x, row % example->height, row / example->height));
    }
    return samples;
}

/* With no devices, it only analyses. */
static struct outcome *filter(struct device_set *devices, const struct example *example,
                              size_t memory)
{
    struct outcome *outcome = test_calloc(1, sizeof *outcome);
    outcome->input = draw(example);
    outcome->result = test_malloc(count_samples(example) * sizeof(float));
    outcome->parameters = (struct nlsar_parameters){ .form = FORM_INTENSITY,
                                                     .model = example->model,
                                                     .temporal = example->radius,
                                                     .preset = PRESET_DEFAULT };
    struct page pages[MOST_DATES];
    for (int i = 0; i < example->dates; i++)
        pages[i] = (struct page){ example->width, example->height, example->stacks,
                                  SAMPLE_F32,     .alpha = -1,     .t = i };
    struct nlsar_scene scene = { .name = "series" };
    assert_non_null(nlsar_scene_add_image(
        &scene, memory_reader_open("series", pages, example->dates, outcome->input, NULL)));
    assert_int_equal(nlsar_analyse(&outcome->analysis, &scene, &outcome->parameters), 0);
    if (devices) {
        struct writer *writers[MOST_PRODUCTS] = { memory_writer_open(pages, example->dates,
                                                                     outcome->result) };
        struct context context = { .devices = devices, .memory = memory };
        assert_int_equal(nlsar_filter_series(&context, &outcome->analysis, writers), 0);
        outcome->bands = context.pool->jobs_done[0];
        context_release(&context);
        writer_close(writers[0]);
    }
    nlsar_scene_close(&scene);
    return outcome;
}

static void discard(struct outcome *outcome)
{
    test_free(outcome->input);
    test_free(outcome->result);
    test_free(outcome);
}

static const struct area strip = { 20, 0, 6, 96 }, ship = { 40, 10, 3, 3 },
                         moored = { 40, 30, 3, 3 };

static bool is_in(struct area area, int x, int y)
{
    return x >= area.left && x < area.left + area.width && y >= area.top &&
           y < area.top + area.height;
}

/* On one date a strip floods, a ship comes and another leaves. The dates differ in gain and gaps.
 */
static double harbour(int x, int y, int date)
{
    const double ground = (0.2 + simulated_scene(2 * x, 2 * y)) * (1 + 0.3 * sin(date));
    if (x + y < 3 * date || (x * 7 + y * 13 + date * 5) % 101 == 0)
        return NAN;
    if (is_in(date == CHANGED ? ship : moored, x, y))
        return 300;
    return date == CHANGED && is_in(strip, x, y) ? ground / 16 : ground;
}

static void compare_with_reference(struct device_set *devices, struct example example, double drift)
{
    struct nlsar_speckle_model model = { .count = example.stacks };
    for (int i = 0; i < example.stacks; i++) {
        model.layers[i] = (struct nlsar_speckle){ example.looks, { 0.1, 0.3 } };
        model.drifts[i] = drift;
    }
    example.model = &model;
    struct outcome *outcome = filter(devices, &example, AMPLE_MEMORY);
    const struct nlsar_span window =
        nlsar_dates_window(&outcome->analysis.dates, example.radius, CHANGED);
    const struct nlsar_stacks stacks =
        nlsar_stacks_plan(&outcome->analysis, 0, window.end - window.first);
    assert_true((stacks.drift_share > 0) == (drift > 0));
    struct queue queue;
    struct nlsar_scratch *scratch = test_calloc(1, sizeof *scratch);
    assert_int_equal(queue_open(&queue, devices->devices[0]), 0);
    const struct nlsar_trained_method *trained =
        nlsar_train(&queue, scratch, &stacks.method, &stacks.speckle);
    assert_non_null(trained);
    const int count = example.width * example.height * example.stacks;
    double *wanted = test_malloc(count * sizeof *wanted), squares = 0;
    const struct radar_series series = { example.width, example.height, example.dates,
                                         example.stacks, outcome->input };
    assert_int_equal(nlsar_series_reference(&stacks, trained, &series, window, CHANGED, wanted), 0);
    for (int i = 0; i < count; i++) {
        const double got = outcome->result[CHANGED * count + i];
        assert_int_equal(!isnan(got), !isnan(outcome->input[CHANGED * count + i]));
        if (!isnan(got)) {
            assert_near(got / wanted[i], 1, 0.05); /* a coefficient at the threshold may flip */
            squares += pow(got / wanted[i] - 1, 2);
        }
    }
    assert_near(sqrt(squares / count), 0, 0.002);
    nlsar_scratch_free(&queue, scratch);
    queue_close(&queue);
    test_free(scratch);
    test_free(wanted);
    discard(outcome);
}

static void one_look_equals_the_reference(void **state)
{
    compare_with_reference(
        *state, (struct example){ 53, 41, 5, 1, 1, 1, .truth = harbour, .coherence = 0.6 }, 0);
}

static void two_drifting_stacks_equal_the_reference(void **state)
{
    compare_with_reference(*state,
                           (struct example){ 47, 37, 10, 2, 5, ALL_DATES, .truth = harbour }, 0.3);
}

/* Over the pixels that have data, in dB. Against the truth, or else against the input. */
static double error_in(const struct example *example, const struct outcome *outcome, int date,
                       struct area area, bool is_against_truth)
{
    double got = 0, wanted = 0;
    for (int y = area.top; y < area.top + area.height; y++)
        for (int x = area.left; x < area.left + area.width; x++) {
            const int at = (date * example->height + y) * example->width + x;
            if (!isnan(outcome->input[at])) {
                got += outcome->result[at];
                wanted += is_against_truth ? example->truth(x, y, date) : outcome->input[at];
            }
        }
    return 10 * log10(got / wanted);
}

static void a_change_stays_on_its_date(void **state)
{
    for (int radius = 1; radius <= 7; radius += 6) {
        const struct example example = { 96, 96, 8, 1, 1, radius, .truth = harbour };
        struct outcome *outcome = filter(*state, &example, AMPLE_MEMORY);
        for (int date = 0; date < example.dates; date++) {
            assert_near(error_in(&example, outcome, date, strip, true), 0, 1.5);
            assert_near(error_in(&example, outcome, date, ship, date != CHANGED), 0, 1.5);
            assert_near(error_in(&example, outcome, date, moored, date == CHANGED), 0, 3);
            assert_near(error_in(&example, outcome, date, (struct area){ 0, 0, 96, 96 }, false), 0,
                        0.1);
        }
        discard(outcome);
    }
}

static double meadow(int x, int y, int date)
{
    return 1 + 0.002 * (x + y + date);
}

/* The mean of these dates has a deviation of 0.7, and their ratios suggest more than one look. */
static void speckle_that_the_dates_share_goes_too(void **state)
{
    const struct example example = { 96, 96, 8, 1, 1, ALL_DATES, meadow, .coherence = 0.7 };
    struct outcome *outcome = filter(*state, &example, AMPLE_MEMORY);
    assert_near(outcome->analysis.model.layers[0].looks, 1, 0);
    double squares = 0;
    for (int i = 0; i < 96 * 96; i++)
        squares += pow(outcome->result[i] / meadow(i % 96, i / 96, 0) - 1, 2);
    assert_near(sqrt(squares) / 96, 0, 0.2);
    discard(outcome);
}

/* In little memory, tiles are cut both ways, the window is read in parts, and the references go to
 * a scratch file. */
static void the_memory_does_not_show(void **state)
{
    static const struct nlsar_speckle_model model = { 1, { { .looks = 4 } }, .drifts = { 0.2 } };
    const struct example example = { 301, 333, 6, 1, 4, ALL_DATES, harbour, .model = &model };
    struct outcome *ample = filter(*state, &example, AMPLE_MEMORY),
                   *little = filter(*state, &example, 36 << 20);
    const struct device_set *set = *state; /* a GPU can have as many bands in both */
    assert_true(little->bands > ample->bands || set->devices[0]->kind == DEVICE_GPU);
    assert_memory_equal(ample->result, little->result, count_samples(&example) * sizeof(float));
    discard(ample);
    discard(little);
}

/* Texture that is as fine as speckle. */
static double gravel(int x, int y, int date)
{
    unsigned short seed[3] = { x * 7919 + y, y * 104729 + x, x * y };
    erand48(seed);
    return exp(0.5 * random_gaussian(seed)) * (1 + date % 3);
}

static double shifting_gravel(int x, int y, int date)
{
    const double angle = 0.25 * date;
    return pow(gravel(x, y, 0), cos(angle)) * pow(gravel(x + 500, y, 0), sin(angle));
}

static void ratios_give_the_looks_and_the_drift(void **state)
{
    (void)state;
    struct example example = { 128, 96, 10, 1, 8, ALL_DATES, .truth = gravel };
    struct outcome *outcome = filter(NULL, &example, 0);
    assert_near(outcome->analysis.model.layers[0].looks, 8, 0.5);
    assert_near(outcome->analysis.model.drifts[0], 0, 0);
    discard(outcome);
    example.truth = shifting_gravel;
    outcome = filter(NULL, &example, 0);
    assert_near(outcome->analysis.model.layers[0].looks, 8, 0.5);
    assert_true(outcome->analysis.model.drifts[0] > 0.3);
    discard(outcome);
}

static void no_window_reaches_past_the_radius(void **state)
{
    (void)state;
    for (int count = 2; count < 70; count++)
        for (int radius = 1; radius < 75; radius++)
            for (int date = 0; date < count; date++) {
                const struct nlsar_span window =
                    nlsar_dates_window(&(struct nlsar_dates){ .count = count }, radius, date);
                const int first = MAX(date - radius, 0), end = MIN(date + radius + 1, count);
                assert_in_range(window.first, first, date);
                assert_in_range(window.end, date + 1, end);
                assert_in_range(end - first - (window.end - window.first), 0, radius / 11);
            }
}

static void names_give_dates_and_stacks(void **state)
{
    (void)state;
    static const struct {
        const char *name, *stack;
        int date;
    } names[] = { { "Sigma0_VV_mst_01Jan2020", "_Sigma0_VV", 20200101 },
                  { "Sigma0_VV_slv12_13DEC2021_db", "_Sigma0_VV_db", 20211213 },
                  { "q_IW2_VH_sec3_29Feb2024", "_IW2_VH", 20240229 },
                  { "20190704T055512_VV", "_VV", 20190704 },
                  { "VH 2018-11-30", "_VH", 20181130 },
                  { "VV_20191304", "_VV", 0 },
                  { "VV_201907041", "_VV", 0 } };
    for (size_t i = 0; i < ARRAY_LEN(names); i++) {
        const struct nlsar_label label = nlsar_label_parse(names[i].name, strlen(names[i].name));
        assert_int_equal(label.date, names[i].date);
        assert_string_equal(label.stack, names[i].stack);
    }
}

int main(void)
{
    const struct CMUnitTest of_host[] = { cmocka_unit_test(ratios_give_the_looks_and_the_drift),
                                          cmocka_unit_test(no_window_reaches_past_the_radius),
                                          cmocka_unit_test(names_give_dates_and_stacks) };
    const struct CMUnitTest of_kernels[] = {
        cmocka_unit_test(one_look_equals_the_reference),
        cmocka_unit_test(two_drifting_stacks_equal_the_reference),
        cmocka_unit_test(a_change_stays_on_its_date),
        cmocka_unit_test(speckle_that_the_dates_share_goes_too),
        cmocka_unit_test(the_memory_does_not_show)
    };
    return cmocka_run_group_tests(of_host, NULL, NULL) +
           run_kernel_tests(of_kernels, open_devices, close_devices);
}
