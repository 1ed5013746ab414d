/* b3d_quantiser_test.c: the promises of --step, for every value and many cameras. */
#include "b3d-compress/encode/lossy/quantiser.h"
#include "base/util.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/scratch.h"

struct case_under_test {
    double gain, offset, read_noise, step;
    enum sample_type type;
    int lowest, highest;
};

static struct case_under_test tested;
static uint32_t map[VALUES];
static uint64_t counts[VALUES]; /* the image's histogram */
static struct quantiser quantiser;

#define CHECK(condition, value)                                                                    \
    do {                                                                                           \
        if (!(condition))                                                                          \
            fail_msg("gain %.17g, offset %.17g, read noise %.17g, step %.17g, %s, at %g",          \
                     tested.gain, tested.offset, tested.read_noise, tested.step,                   \
                     sample_info[tested.type].name, (double)(value));                              \
    } while (0)

static void choose_levels(void)
{
    CHECK(b3d_quantiser_choose_levels(&quantiser, counts, "test") == 0, 0);
    b3d_levels_fill_map(&quantiser.levels, map);
}

/* For an image with each value once. */
static void quantise(double gain, double offset, double read_noise, double step,
                     enum sample_type type)
{
    tested = (struct case_under_test){
        gain, offset, read_noise, step, type, sample_info[type].lowest, sample_info[type].highest
    };
    quantiser.camera = (struct b3d_camera){ gain, offset, pow(gain * read_noise, 2) };
    quantiser.step = step;
    quantiser.type = type;
    quantiser.nodata = INFINITY;
    for (int value = 0; value < VALUES; value++)
        counts[value] = value <= tested.highest - tested.lowest;
    choose_levels();
}

static int restored(int value)
{
    return (int)(map[value - tested.lowest] >> 16) + tested.lowest;
}

static double deviation(double value)
{
    return tested.gain *
           sqrt(fmax(value - tested.offset, 0) / tested.gain + pow(tested.read_noise, 2));
}

static double between(unsigned short seed[3], double low, double high)
{
    return low * pow(high / low, erand48(seed));
}

static void check_every_value(void)
{
    for (int value = tested.lowest; value <= tested.highest; value++) {
        const double bound =
            tested.step / 2 * deviation(value) + tested.gain * pow(tested.step, 2) / 16 + 0.5;
        const int level = restored(value);
        CHECK(abs(level - value) <= bound, value);
        CHECK(restored(level) == level, value);
        CHECK((level == 0) == (value == 0), value);
        CHECK((level == tested.highest) == (value == tested.highest), value);
    }
}

static void bound_holds_for_every_value(void **state)
{
    (void)state;
    static const enum sample_type types[] = { SAMPLE_U16, SAMPLE_U16, SAMPLE_I16, SAMPLE_U8,
                                              SAMPLE_I8 };
    static const double extreme_gains[] = { 1e-30, 1, 1e5, 1e30 }, steps[] = { 0.01, 1, 16 };
    static const double extreme_offsets[] = { -1e30, -7.5, 0, 65535, 1e30 };
    for (size_t i = 0; i < ARRAY_LEN(extreme_gains) * ARRAY_LEN(extreme_offsets) * 3; i++) {
        quantise(extreme_gains[i % 4], extreme_offsets[i % 5], i % 7 % 2, steps[i % 3], SAMPLE_U16);
        check_every_value();
    }
    unsigned short seed[3] = { 1, 2, 3 };
    for (int i = 0; i < 1000; i++) {
        const double gain = between(seed, 0.02, 500), offset = between(seed, 1, 40000) - 20;
        const double read_noise = i % 4 ? between(seed, 0.05, 40) : 0;
        quantise(gain, i % 7 < 3 ? round(offset) : offset, read_noise,
                 i % 3 ? between(seed, 0.1, 16) : 1, types[i % ARRAY_LEN(types)]);
        check_every_value();
    }
}

/* The mean change of a value that is Gaussian, then rounded and clipped. */
static double mean_change(double mean, double spread)
{
    const int first = (int)fmax(floor(mean - 5 * spread), tested.lowest);
    const int last = (int)fmin(ceil(mean + 5 * spread), tested.highest);
    const double scale = M_SQRT1_2 / fmax(spread, 1e-9);
    double sum = 0, below = erf((first - 0.5 - mean) * scale);
    for (int value = first; value <= last; value++) {
        const double above = erf((value + 0.5 - mean) * scale);
        sum += (above - below) / 2 * (restored(value) - value);
        below = above;
    }
    return sum;
}

/* Exact sums over a camera's distribution: Poisson electrons, then read noise. Also over the
 * Gaussian with the same variance, which is closer to a camera that multiplies its electrons. */
static void check_flat_regions(void)
{
    enum { MOST_ELECTRONS = 130 };
    double changes[MOST_ELECTRONS];
    for (int n = 0; n < MOST_ELECTRONS; n++)
        changes[n] = mean_change(tested.offset + tested.gain * n, tested.gain * tested.read_noise);
    for (int i = 0; i < 70; i++) {
        const double flux = i ? 0.01 * pow(1.2, i) : 0, mean = tested.offset + tested.gain * flux;
        const double allowed = fmax(0.1 * deviation(mean), 0.5);
        double change = 0, probability = exp(-flux);
        for (int n = 0; n < MOST_ELECTRONS; n++) {
            change += probability * changes[n];
            probability *= flux / (n + 1);
        }
        CHECK(flux > MOST_ELECTRONS / 2.0 || fabs(change) < allowed, flux);
        CHECK(fabs(mean_change(mean, deviation(mean))) < allowed, flux);
    }
}

/* Adds a flat region of about 10^9 pixels to a 16-bit image. */
static void add_region(double flux)
{
    const double spread = fmax(tested.gain * tested.read_noise, 1e-9);
    double probability = exp(-flux);
    for (int n = 0; n < 20 + 2 * flux; n++) {
        const double mean = tested.offset + tested.gain * n;
        for (int value = (int)(mean - 5 * spread) - 1; value < mean + 5 * spread + 1; value++) {
            const double share = erf((value + 0.5 - mean) * M_SQRT1_2 / spread) -
                                 erf((value - 0.5 - mean) * M_SQRT1_2 / spread);
            counts[MAX(value, 0)] += (uint64_t)(5e8 * probability * share);
        }
        probability *= flux / (n + 1);
    }
}

static void flat_regions_keep_their_mean(void **state)
{
    (void)state;
    unsigned short seed[3] = { 3, 2, 1 };
    for (int i = 0; i < 600; i++) {
        const double gain = between(seed, 0.1, 200), offset = between(seed, 1, 2000) - 1;
        const double read_noise = i % 5 ? between(seed, 0.05, 6) : 0;
        quantise(gain, i % 3 ? round(offset) : offset, read_noise,
                 i % 2 ? between(seed, 0.2, 1) : 1, SAMPLE_U16);
        check_flat_regions();
        add_region(between(seed, 0.05, 50)); /* whose mean the levels will favour */
        choose_levels();
        check_flat_regions();
    }
}

static void levels_are_a_step_apart(void **state)
{
    (void)state;
    for (int halvings = 0; halvings < 3; halvings++) {
        quantise(2.4, 100, 1.7, 2.0 / (1 << halvings), SAMPLE_U16);
        const double range = 2 * sqrt((60000 - 100) / 2.4 + 1.7 * 1.7) - 2 * 1.7;
        const double levels = (uint16_t)map[60000] - (uint16_t)map[100];
        CHECK(fabs(levels * tested.step / range - 1) < 0.02, levels);
    }
}

/* As a share of the signal. Rounding to the nearest level loses gain * step^2 / 24, which is 1.6%
 * of this scene's at step 1. */
static double dim_scene_bias(void)
{
    static const double fluxes[] = { 0.2, 0.5, 1, 2, 4, 8 };
    for (size_t i = 0; i < ARRAY_LEN(fluxes); i++)
        add_region(fluxes[i]);
    choose_levels();
    double change = 0, signal = 0;
    for (int value = 0; value < VALUES; value++) {
        change += (double)counts[value] * (restored(value) - value);
        signal += (double)counts[value] * (value - tested.offset);
    }
    return change / signal;
}

static void a_dim_image_keeps_its_mean(void **state)
{
    (void)state;
    static const double gains[] = { 8, 20, 50 }, read_noises[] = { 0.3, 1, 3 }, steps[] = { 1, 2 };
    for (int i = 0; i < 18; i++) {
        quantise(gains[i % 3], 1000, read_noises[i / 3 % 3], steps[i / 9], SAMPLE_U16);
        const double bias = dim_scene_bias();
        CHECK(fabs(bias) < 0.002, bias);
        check_every_value();
    }
}

static void saturation_is_exact_and_nothing_is_lost_twice(void **state)
{
    (void)state;
    static const int ceilings[] = { 1023, 2047, 4000, 4094, 4095, 16283, 16383, 32767, 65520 };
    unsigned short seed[3] = { 7, 8, 9 };
    for (size_t i = 0; i < 8 * ARRAY_LEN(ceilings); i++) {
        const int ceiling = ceilings[i % ARRAY_LEN(ceilings)];
        quantise(between(seed, 0.3, 100), 100, 1.5, between(seed, 0.5, 8), SAMPLE_U16);
        for (int value = 0; value < VALUES; value++)
            counts[value] = value < ceiling ? 1 + nrand48(seed) % 1000 : value == ceiling;
        counts[UINT16_MAX] = i % 2; /* a mark */
        choose_levels();
        static uint64_t again[VALUES];
        memset(again, 0, sizeof again);
        for (int value = 0; value < VALUES; value++) {
            CHECK(!counts[value] ||
                      (value < ceiling ? restored(value) < ceiling : restored(value) == value),
                  value);
            again[restored(value)] += counts[value];
        }
        CHECK(quantiser.changes_values, ceiling);
        memcpy(counts, again, sizeof counts);
        choose_levels();
        for (int value = 0; value < VALUES; value++)
            CHECK(!counts[value] || restored(value) == value, value);
        CHECK(!quantiser.changes_values, ceiling);
    }
}

static void nodata_stays_apart(void **state)
{
    (void)state;
    quantise(2, 0, 10, 2, SAMPLE_I16);
    quantiser.nodata = -9999;
    choose_levels();
    for (int value = INT16_MIN; value <= INT16_MAX; value++)
        CHECK((restored(value) == -9999) == (value == -9999), value);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bound_holds_for_every_value),
        cmocka_unit_test(flat_regions_keep_their_mean),
        cmocka_unit_test(levels_are_a_step_apart),
        cmocka_unit_test(a_dim_image_keeps_its_mean),
        cmocka_unit_test(saturation_is_exact_and_nothing_is_lost_twice),
        cmocka_unit_test(nodata_stays_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
