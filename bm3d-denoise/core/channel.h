/* channel.h: a channel's noise model, in the form that the kernels use. */
#ifndef CLPIX_BM3D_CHANNEL_H
#define CLPIX_BM3D_CHANNEL_H

#include "bm3d-denoise/kernels/layout.h"
#include "noise/noise.h"

/* Fills in all but the page's nodata value. With `may_dither`, an integer result is dithered at
 * the levels where plain rounding would move the mean. The unit is 0 if there is no noise. */
void channel_from_noise(struct channel *channel, const struct channel_noise *noise,
                        bool may_dither);

/* A page smaller than a patch is mirrored to fill one, which repeats its noise. */
void channel_allow_for_mirrors(struct channel *channel, int width, int height);

static inline struct level level_of(double value)
{
    return (struct level){ .wide = value, .narrow = (float)value };
}

#endif
