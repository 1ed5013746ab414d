/* texture.h: signs that what a curve and a spectrum describe is texture, not noise. */
#ifndef CLPIX_NOISE_TEXTURE_H
#define CLPIX_NOISE_TEXTURE_H

#include "spectrum.h"

/* For correlated noise: from 1 if the blocks bear it out, to 0 if they show texture. */
double noise_texture_support(const struct noise_blocks *blocks, const struct noise_curve *curve,
                             const struct noise_spectrum *spectrum);

struct white_floor {
    double tilt;  /* the power at middle frequencies over that at the top; 1 for white noise */
    double share; /* of the curve's variance, that texture does not account for */
};

/* For a curve that was measured as white noise. */
struct white_floor noise_texture_floor(const struct noise_blocks *blocks,
                                       const struct noise_curve *curve);

#endif
