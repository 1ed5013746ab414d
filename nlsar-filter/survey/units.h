/* units.h: whether a band's samples hold speckle, and can be in the units that are stated. */
#ifndef CLPIX_NLSAR_UNITS_H
#define CLPIX_NLSAR_UNITS_H

#include "moments.h"
#include "nlsar-filter/kernels/layout.h"

#include <stdbool.h>

/* A block of samples as they are stored, without its zeros. */
struct nlsar_patch {
    struct nlsar_moments moments;
    int negatives;
    float roughness; /* the root mean square of the highest frequency; 0 if most samples repeat */
};

enum nlsar_verdict { SAMPLES_FIT, NOT_DECIBELS, LIKE_DECIBELS, NEGATIVE_SAMPLES };

/* Each side is at most BLOCK_SIDE, and rows start `pitch` apart. NaN is a gap. */
struct nlsar_patch nlsar_patch_measure(const float *samples, int pitch, int width, int height);

/* Whether the patches have data, but nothing like speckle. */
bool nlsar_patches_are_smooth(const struct nlsar_patch *patches, size_t count, enum form form);

/* `scratch` has room for a number from each patch. */
enum nlsar_verdict nlsar_units_judge(const struct nlsar_patch *patches, size_t count,
                                     enum form form, float *scratch);

#endif
