/* ratios.h: speckle, from the ratio of two images of the same ground on different dates. */
#ifndef CLPIX_NLSAR_RATIOS_H
#define CLPIX_NLSAR_RATIOS_H

#include "moments.h"
#include "speckle.h"

/* Of the logarithms of a block's intensities, over those of `second` unless that is NULL. All 0 if
 * too few are positive. */
struct nlsar_moments nlsar_log_measure(const float *first, const float *second, int pitch,
                                       int width, int height);

/* Of the logarithm of the ratio of two blocks of intensities, whose rows start `pitch` apart. Its
 * deviation is 0 if the block is of no use. */
struct nlsar_moments nlsar_ratio_measure(const float *first, const float *second, int pitch,
                                         int width, int height);

/* The speckle of each date, if all have the same. Speckle that dates share cancels and is not
 * counted. Reorders the blocks, and returns 0 looks if none is of use. */
struct nlsar_speckle nlsar_ratios_speckle(struct nlsar_moments *blocks, size_t count);

#endif
