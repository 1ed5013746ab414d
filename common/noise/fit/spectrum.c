/* spectrum.c: measure the noise's power at each frequency, in the flattest blocks.
 *
 * Whether a block counts towards a coefficient is decided by its other coefficients alone, so the
 * choice leaves structure out without favouring blocks whose noise happens to be weak there. */
#include "spectrum.h"

#include "base/util.h"
#include "noise/noise_order.h"

enum { FEWEST_BLOCKS = 48 };

void noise_spectrum_set_white(struct noise_spectrum *spectrum)
{
    *spectrum = (struct noise_spectrum){ .is_white = true, .correlation = { { 1 } } };
    for (int k = 0; k < BLOCK_AREA; k++)
        spectrum->variances[k] = 1;
}

void noise_spectrum_mix_white(struct noise_spectrum *spectrum, double white_share)
{
    for (int k = 0; k < BLOCK_AREA; k++) {
        spectrum->variances[k] += white_share * (1 - spectrum->variances[k]);
        if (k > 0)
            spectrum->correlation[k / BLOCK_SIDE][k % BLOCK_SIDE] *= 1 - white_share;
    }
}

/* Measures the blocks up to a quantile of roughness, judged against `expected`. Returns how much
 * rougher the last of them is than the flattest few. */
static double measure(struct measured_spectrum *measured, const struct noise_blocks *blocks,
                      const struct noise_curve *curve, const double expected[BLOCK_AREA],
                      double quantile)
{
    float weights[BLOCK_AREA] = { 0 }, limits[BLOCK_AREA] = { 0 };
    for (int k = 1; k < BLOCK_AREA; k++) { /* structure shows first at low frequencies */
        weights[k] = (float)(1 / (expected[k] * sqrt(MAX(squared_frequency(k), 4))));
        limits[k] = (float)(12 * expected[k]); /* which Gaussian noise passes once in 2000 */
    }
    double *roughness = blocks->scratch, *scales = roughness + blocks->count;
    double *work = scales + blocks->count;
    size_t usable = 0;
    for (size_t i = 0; i < blocks->count; i++) {
        const struct noise_block *block = &blocks->blocks[i];
        const double variance = curve_variance(curve, block->level);
        scales[i] = block->energy / variance;
        roughness[i] = INFINITY;
        if (!block->is_spiky && !block_is_clipped(block, curve) && scales[i] < 1e20)
            work[usable++] = roughness[i] = block_power(block, weights) / variance;
    }
    float sums[BLOCK_AREA] = { 0 }, counts[BLOCK_AREA] = { 0 };
    double spread = INFINITY;
    if (usable > 0) {
        const float high = (float)select_rank(work, usable, (size_t)(quantile * (double)usable));
        spread = high / select_rank(work, usable, usable / 32);
        for (size_t i = 0; i < blocks->count; i++) {
            if (roughness[i] > 4 * high)
                continue;
            const float *share = blocks->blocks[i].share;
            const float scale = (float)scales[i], rough = (float)roughness[i];
            for (int k = 0; k < BLOCK_AREA; k++) {
                const float power = share[k] * scale, others = rough - power * weights[k];
                const float taken = others <= high ? 1.0F : 0.0F;
                sums[k] += taken * MIN(power, limits[k]);
                counts[k] += taken;
            }
        }
    }
    for (int k = 0; k < BLOCK_AREA; k++) {
        measured->power[k] = sums[k] > 0 ? MAX(sums[k] / counts[k], 1e-6) : expected[k];
        measured->blocks[k] = counts[k] / blocks->overlap;
    }
    return spread;
}

void noise_spectrum_estimate(struct noise_spectrum *spectrum, const struct noise_blocks *blocks,
                             const struct noise_curve *curve)
{
    if ((double)blocks->count < FEWEST_BLOCKS * blocks->overlap)
        return;
    struct measured_spectrum first, flattest;
    measure(&first, blocks, curve, spectrum->variances, 0.3);
    /* Noise is equally rough everywhere, and spreads by 1.2 to 1.7. Where texture outweighs it even
     * in the flattest blocks, nothing can be said of its spectrum. */
    if (measure(&flattest, blocks, curve, first.power, 0.2) < 2.6)
        noise_spectrum_explain(spectrum, &flattest);
    else
        noise_spectrum_set_white(spectrum);
}
