/* channel.h: a channel's noise model, in the form that the kernels use. */
#ifndef CLPIX_BM3D_CHANNEL_H
#define CLPIX_BM3D_CHANNEL_H

#include "bm3d-denoise/kernels/layout.h"
#include "noise/noise.h"

/* With `may_dither`, an integer result is dithered at
 * the levels where plain rounding would move the mean. The unit is 0 if there is no noise. */
void bm3d_channel_from_noise(struct channel *channel, const struct channel_noise *noise,
                             bool may_dither);

/* Adds what depends on the page: its nodata value, the `highest` that its samples can have, and the
 * correlation that a page smaller than a patch gets from being mirrored to fill one. */
void bm3d_channel_for_page(struct channel *channel, const struct page *page, double highest);

#endif
