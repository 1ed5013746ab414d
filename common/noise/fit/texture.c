/* texture.c: signs that what a curve and a spectrum describe is texture, not noise.
 *
 * Noise is equally strong in all blocks of one brightness, and texture is not. Split a band of
 * coefficients into two interleaved halves: in noise their powers vary by chance and independently,
 * so the covariance of their logarithms is what the true power varies by. Texture also weakens
 * towards high frequencies, where noise levels off to a floor.
 *
 * Every judgement is gradual, so that like images get like models. The limits lie between what was
 * measured in crops of photographs, stained tissue and electron micrographs, and in detector noise.
 */
#include "texture.h"

#include "base/util.h"
#include "noise/noise_order.h"

enum { MOST_BLOCKS = 4096 };

/* The flat blocks are chosen by the guard, and measured in the halves of the other bands. */
enum band { GUARD, MIDDLE_EVEN, MIDDLE_ODD, TOP_EVEN, TOP_ODD, BANDS, UNUSED = BANDS };

static const double FLAT_SHARE = 0.3;

/* The squared frequencies that bound the middle band. The top band is measured or joins the guard.
 */
struct band_plan {
    int middle_after, middle_to;
    bool measures_top;
};

struct band_powers {
    double logs[BANDS];   /* mean logarithm, relative to the model */
    double unevenness[2]; /* of the middle and the top: 0 for noise, and 0.1 to 1 for texture */
    double error;         /* of the first */
};

/* Stripes along rows or columns lie on the axes, and a slope is harmless. */
static enum band band_of(int k, struct band_plan plan)
{
    const int u = k % BLOCK_SIDE, v = k / BLOCK_SIDE, frequency = squared_frequency(k);
    if (frequency <= plan.middle_after)
        return frequency > 1 ? GUARD : UNUSED;
    if (u > 0 && v > 0 && frequency <= plan.middle_to)
        return MIDDLE_EVEN + (u + v) % 2;
    if (!plan.measures_top)
        return GUARD;
    return u > 0 && v > 0 ? TOP_EVEN + (u + v) % 2 : UNUSED;
}

/* Leaves each block's roughness in `blocks->scratch`, and returns the most that a flat one has. */
static double find_flat_blocks(const struct noise_blocks *blocks, const struct noise_curve *curve,
                               const float guard[BLOCK_AREA], size_t stride)
{
    double *roughness = blocks->scratch, *work = roughness + blocks->count;
    size_t usable = 0;
    for (size_t i = 0; i < blocks->count; i += stride) {
        const struct noise_block *block = &blocks->blocks[i];
        roughness[i] = NAN;
        if (!block->is_spiky && !block_is_clipped(block, curve))
            work[usable++] = roughness[i] =
                block_power(block, guard) / curve_variance(curve, block->level);
    }
    return usable ? select_rank(work, usable, (size_t)(FLAT_SHARE * (double)usable)) : 0;
}

static struct band_powers measure(const struct noise_blocks *blocks,
                                  const struct noise_curve *curve,
                                  const struct noise_spectrum *spectrum, struct band_plan plan)
{
    float weights[BANDS + 1][BLOCK_AREA] = { { 0 } };
    int sizes[BANDS + 1] = { 0 };
    for (int k = 0; k < BLOCK_AREA; k++)
        sizes[band_of(k, plan)]++;
    for (int k = 0; k < BLOCK_AREA; k++)
        weights[band_of(k, plan)][k] =
            (float)(1 / (sizes[band_of(k, plan)] * spectrum->variances[k]));
    const size_t stride = DIV_UP(blocks->count, MOST_BLOCKS);
    const double limit = find_flat_blocks(blocks, curve, weights[GUARD], stride);

    /* A block counts by its deviation, since that is what a wrong model takes from it. */
    double total = 0, squares = 0, sums[BANDS] = { 0 }, products[2] = { 0 };
    for (size_t i = 0; i < blocks->count; i += stride) {
        if (!(blocks->scratch[i] <= limit))
            continue;
        const struct noise_block *block = &blocks->blocks[i];
        const double variance = curve_variance(curve, block->level), weight = sqrt(variance);
        double logs[BANDS] = { 0 };
        for (int band = MIDDLE_EVEN; band < BANDS && sizes[band]; band++) {
            /* The power of n coefficients has a logarithm that is 1 / n too low on average. */
            const double power = block_power(block, weights[band]) / variance;
            logs[band] = log(power + 0.02) + 1.0 / sizes[band];
            sums[band] += weight * logs[band];
        }
        total += weight;
        squares += weight * weight;
        products[0] += weight * logs[MIDDLE_EVEN] * logs[MIDDLE_ODD];
        products[1] += weight * logs[TOP_EVEN] * logs[TOP_ODD];
    }
    struct band_powers powers = { .error = 1 };
    if (total == 0)
        return powers;
    for (int band = MIDDLE_EVEN; band < BANDS; band++)
        powers.logs[band] = sums[band] / total;
    powers.unevenness[0] = products[0] / total - powers.logs[MIDDLE_EVEN] * powers.logs[MIDDLE_ODD];
    powers.unevenness[1] = products[1] / total - powers.logs[TOP_EVEN] * powers.logs[TOP_ODD];
    const double overlap = MAX(blocks->overlap / (double)stride, 1);
    powers.error = 2.0 / sizes[MIDDLE_EVEN] * sqrt(overlap * squares) / total;
    return powers;
}

/* 0 up to `from`, and 1 from `to` on. */
static double ramp(double value, double from, double to)
{
    return MAX(MIN((value - from) / (to - from), 1), 0);
}

/* Correlated noise is weak at high frequencies, which therefore show best where the scene has
 * detail. Sand and cloth are nearly even, so more unevenness is allowed only where something else
 * speaks for noise: a steeper spectrum than theirs, or a variance that follows a line far up from
 * the dark. A very smooth field is likelier a specimen's grain, which can be as even as noise. */
double noise_texture_support(const struct noise_blocks *blocks, const struct noise_curve *curve,
                             const struct noise_spectrum *spectrum)
{
    const struct band_powers powers =
        measure(blocks, curve, spectrum, (struct band_plan){ 4, 34, false });
    const double adjacent = MAX(spectrum->correlation[0][1], spectrum->correlation[1][0]);
    const double two_apart = (spectrum->correlation[0][2] + spectrum->correlation[2][0]) / 2;
    const struct curve_point *darkest = curve->points, *brightest = darkest + curve->count - 1;
    const double growth = curve_variance(curve, brightest->level) / darkest->variance;
    const double allowed = 0.025 + 0.045 * MAX(ramp(adjacent, 0.42, 0.55), ramp(growth, 10, 30)) -
                           0.9 * MAX(two_apart - 0.43, 0);
    const double doubt = MAX(powers.unevenness[0], 0) + 0.5 * powers.error;
    return 1 - ramp(doubt, allowed, allowed + 0.05);
}

/* Noise cannot exceed the power of the flattest blocks, which falls with their unevenness, nor that
 * of the very highest frequencies, which falls with the tilt. Sparse photons and a sensor's noisy
 * pixels are uneven too, but their spectrum is level. */
struct white_floor noise_texture_floor(const struct noise_blocks *blocks,
                                       const struct noise_curve *curve)
{
    struct noise_spectrum white;
    noise_spectrum_set_white(&white);
    const struct band_powers powers =
        measure(blocks, curve, &white, (struct band_plan){ 13, 40, true });
    const double *logs = powers.logs;
    const double tilt =
        exp((logs[MIDDLE_EVEN] + logs[MIDDLE_ODD] - logs[TOP_EVEN] - logs[TOP_ODD]) / 2);
    const double slope = 4 * ramp(tilt, 1.15, 1.6) + 6 * ramp(tilt, 1.9, 2.5);
    const double excess = MIN(slope * MAX(powers.unevenness[1] - 0.03, 0), 0.6 * MIN(slope, 4));
    return (struct white_floor){ tilt, exp(-excess - 0.4 * ramp(tilt, 1.6, 2.6)) };
}
