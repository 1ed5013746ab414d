/* spectrum.h: how the noise of neighbouring pixels is correlated. */
#ifndef CLPIX_NOISE_SPECTRUM_H
#define CLPIX_NOISE_SPECTRUM_H

#include "curve.h"

struct noise_spectrum {
    bool is_white;
    double variances[BLOCK_AREA];               /* of the DCT coefficients; their mean is 1 */
    double correlation[BLOCK_SIDE][BLOCK_SIDE]; /* at [|dy|][|dx|] */
};

/* Noise power in the DCT coefficients of the flattest blocks, in units of the curve's variance. */
struct measured_spectrum {
    double power[BLOCK_AREA];
    double blocks[BLOCK_AREA]; /* independent ones behind each figure */
};

void noise_spectrum_set_white(struct noise_spectrum *spectrum);

/* Makes that share of the variance white. */
void noise_spectrum_mix_white(struct noise_spectrum *spectrum, double white_share);

/* Smoothing along rows alone is the work of a raw camera's or a scanner's amplifier. */
static inline bool spectrum_is_raw(const struct noise_spectrum *spectrum)
{
    return fabs(spectrum->correlation[1][0]) <= 0.15 && spectrum->correlation[0][1] >= -0.15;
}

/* Replaces `spectrum`, which the curve was measured with, by what the blocks show. */
void noise_spectrum_estimate(struct noise_spectrum *spectrum, const struct noise_blocks *blocks,
                             const struct noise_curve *curve);

/* The noise spectrum that explains a measured one once texture is allowed for. */
void noise_spectrum_explain(struct noise_spectrum *spectrum,
                            const struct measured_spectrum *measured);

#endif
