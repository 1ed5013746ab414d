/* channel.c: a channel's noise model, in the form that the kernels use.
 *
 * The stabiliser f is concave, so the mean of f(noisy) lies below f(mean), and the algebraic
 * inverse comes out too dark: by a quarter of an electron in bright light, by less in the dark.
 * The exact unbiased inverse (Makitalo and Foi, 2013) maps E[f(noisy)] back to the mean. Here that
 * expectation is summed over Poisson counts and Gaussian read noise, all in electrons. */
#include "channel.h"

#include "base/util.h"
#include "tiling/samples.h"

#include <stdlib.h>

/* Anscombe's constant, which makes the variance flattest at low counts. */
static const double anscombe = 3.0 / 8;

static struct level level_of(double value)
{
    return (struct level){ .exact = value, .value = (float)value };
}

/* Counted from the offset. `dark` is the variance there, with Anscombe's constant. */
static double stabilised(double electrons, double dark)
{
    return electrons < 0 ? electrons / sqrt(dark)
                         : 2 * electrons / (sqrt(dark) + sqrt(dark + electrons));
}

static double algebraic_inverse(double z, double dark)
{
    return z < 0 ? z * sqrt(dark) : z * sqrt(dark) + z * z / 4;
}

/* E[f(centre + Gaussian noise)], by the trapezoid rule over four deviations each way. */
static double blurred(double centre, double deviation, double dark)
{
    static const double weights[] = { 0.39894, 0.24197, 0.05399, 0.00443, 0.00014 };
    double sum = weights[0] * stabilised(centre, dark);
    for (size_t i = 1; i < ARRAY_LEN(weights); i++)
        sum += weights[i] * (stabilised(centre + (double)i * deviation, dark) +
                             stabilised(centre - (double)i * deviation, dark));
    return sum;
}

/* What to add to the algebraic inverse at z = i / BIAS_PER_SIGMA, in electrons. */
static void tabulate_bias(double bias[BIAS_ENTRIES], double read_variance)
{
    enum { COUNTS = 256, GAUSSIAN_FROM = 100 }; /* a mean of 100 stays far below 256 */
    const double dark = read_variance + anscombe;
    double at_count[COUNTS];
    for (int count = 0; count < COUNTS; count++)
        at_count[count] = blurred(count, sqrt(read_variance), dark);
    for (int i = 0; i < BIAS_ENTRIES; i++) {
        const double plain = algebraic_inverse((double)i / BIAS_PER_SIGMA, dark);
        bias[i] = 0;
        /* The bias changes slowly with the mean, so this converges in a few rounds. */
        for (int round = 0; round < 6; round++) {
            const double mean = fmax(plain + bias[i], 0);
            double expected = 0;
            if (mean >= GAUSSIAN_FROM) {
                expected = blurred(mean, sqrt(mean + read_variance), dark);
            } else {
                double probability = exp(-mean);
                for (int count = 0; count < 3 * mean + 20 && count < COUNTS; count++) {
                    expected += probability * at_count[count];
                    probability *= mean / (count + 1);
                }
            }
            bias[i] = mean - algebraic_inverse(expected, dark);
        }
    }
}

/* Rounding a smooth result moves its mean by up to half a unit, which is 0.5% of a signal of 100.
 * The noise that is left, at least a twentieth of the input's, dithers by itself from 0.4. */
static double dither_limit(const struct channel_noise *noise)
{
    const double signal_limit = 100, variance_limit = 64;
    if (noise->read_variance >= variance_limit)
        return -INFINITY;
    const double offset =
        noise->offset_is_known ? noise->offset : fmax(noise->offset, noise->survey.lowest);
    return offset + fmin(signal_limit, (variance_limit - noise->read_variance) / noise->gain);
}

/* Where an 8-bit range is only a few deviations wide, noise carries pixels of any brightness to the
 * ceiling, and keeping those would leave white specks. There a pixel counts as saturated only if
 * its scene is: the mean of noise that is clipped at its centre lies 0.4 deviations below it.
 * Shot noise is large only in the few bright pixels, so more of it is put up with. */
static double clip_tolerance(const struct channel_noise *noise)
{
    const double top = noise->survey.highest, variance = noise_variance(noise, top);
    const bool is_shot_noise = variance > 4 * noise_variance(noise, noise->survey.lowest);
    const double deviation = sqrt(variance);
    return top <= UINT8_MAX && deviation > top / (is_shot_noise ? 7 : 24) ? deviation / 5
                                                                          : INFINITY;
}

/* The autocorrelation of a binomial filter is the binomial of twice the order. */
static double spot_noise(const double (*correlation)[CORRELATION_LAGS])
{
    static const double overlap[PATCH] = { 12870, 11440, 8008, 4368, 1820, 560, 120, 16 };
    double variance = 0;
    for (int dy = 1 - PATCH; dy < PATCH; dy++)
        for (int dx = 1 - PATCH; dx < PATCH; dx++)
            variance +=
                correlation[PATCH - 1 + dy][PATCH - 1 + dx] * overlap[abs(dy)] * overlap[abs(dx)];
    return sqrt(variance) / 65536;
}

static void set_correlation(struct channel *channel, const double (*correlation)[CORRELATION_LAGS])
{
    channel->spot_noise = (float)spot_noise(correlation);
    channel->redundancy = -1;
    for (int i = 0; i < CORRELATION_LAGS * CORRELATION_LAGS; i++) {
        channel->correlation[i] = (float)correlation[i / CORRELATION_LAGS][i % CORRELATION_LAGS];
        channel->redundancy += channel->correlation[i] * channel->correlation[i];
    }
}

void bm3d_channel_from_noise(struct channel *channel, const struct channel_noise *noise,
                             bool may_dither)
{
    const double gain = noise->gain;
    const double centre =
        gain > 0 ? fmax(noise->survey.median, noise->offset) : noise->survey.median;
    const double unit = sqrt(noise_variance(noise, centre) + anscombe * gain * gain);
    *channel = (struct channel){
        .centre = level_of(centre),
        .unit = level_of(unit),
        .nodata = { level_of(NAN), level_of(noise->survey.zero_border ? 0 : NAN) },
        .highest = level_of(noise->survey.highest),
        .ceiling = level_of(noise->survey.is_clipped ? noise->survey.highest : noise->clip_high),
        .clip_tolerance = (float)(clip_tolerance(noise) / unit),
        .dither_below = may_dither ? (float)((dither_limit(noise) - centre) / unit) : -INFINITY
    };
    set_correlation(channel, noise->correlation);
    if (gain <= 0)
        return;
    channel->slope = (float)(gain / unit);
    /* In floats, 1 + slope * knee must stay above 0. */
    channel->knee = (float)fmax((noise->offset - centre) / unit, -(1 - 1e-5) * unit / gain);
    double bias[BIAS_ENTRIES];
    tabulate_bias(bias, noise->read_variance / (gain * gain));
    for (int i = 0; i < BIAS_ENTRIES; i++)
        channel->bias[i] = (float)(bias[i] * gain / unit);
}

/* The lag between the pixels at i and j of a patch that mirrors a side of `size` pixels. */
static int true_lag(int i, int j, int size)
{
    i %= 2 * size;
    j %= 2 * size;
    return MIN(j, 2 * size - 1 - j) - MIN(i, 2 * size - 1 - i);
}

/* The origin is a round number within about a thousand units of noise from the centre, and so 0 for
 * most data. A multiple of 256 below 2^32 is exact in a float. */
static void set_origin(struct channel *channel, bool is_integer)
{
    const int exponent = ilogb(channel->unit.exact);
    const double step = fmax(ldexp(1024, exponent), is_integer ? 256 : 0);
    const double origin = step * trunc(channel->centre.exact / step);
    channel->origin = (struct origin){ origin, (float)origin, is_integer ? 0 : exponent };
    channel->unit.value = (float)ldexp(channel->unit.exact, -channel->origin.exponent);
    struct level *const levels[] = { &channel->centre, &channel->nodata[0], &channel->nodata[1],
                                     &channel->highest, &channel->ceiling };
    for (size_t i = 0; i < ARRAY_LEN(levels); i++)
        levels[i]->value = (float)ldexp(levels[i]->exact - origin, -channel->origin.exponent);
}

void bm3d_channel_for_page(struct channel *channel, const struct page *page, double highest)
{
    if (!(channel->ceiling.exact >= channel->highest.exact && channel->ceiling.exact < highest))
        channel->ceiling = level_of(highest);
    if (page->has_nodata)
        channel->nodata[0] = level_of(page->nodata);
    if (samples_are_wide(page->type) && channel->unit.exact > 0)
        set_origin(channel, sample_info[page->type].is_integer);
    const int width = page->width, height = page->height;
    if (width >= PATCH && height >= PATCH)
        return;
    enum { ZERO = PATCH - 1 };
    double mean[CORRELATION_LAGS][CORRELATION_LAGS] = { 0 };
    for (int a = 0; a < PATCH_AREA; a++) {
        for (int b = 0; b < PATCH_AREA; b++) {
            const int dy = b / PATCH - a / PATCH, dx = b % PATCH - a % PATCH;
            const int true_dy = true_lag(a / PATCH, b / PATCH, height);
            const int true_dx = true_lag(a % PATCH, b % PATCH, width);
            mean[ZERO + dy][ZERO + dx] +=
                channel->correlation[(ZERO + true_dy) * CORRELATION_LAGS + ZERO + true_dx] /
                (float)((PATCH - abs(dy)) * (PATCH - abs(dx)));
        }
    }
    set_correlation(channel, (const double(*)[CORRELATION_LAGS])mean);
}
