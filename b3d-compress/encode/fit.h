/* fit.h: a model's levels and predictors, chosen from a sample of the planes that it codes. */
#ifndef B3D_FIT_H
#define B3D_FIT_H

#include "b3d-compress/format/chunk.h"

/* A patch gives both passes eight samples. More of them pay only where there is more to code. */
struct fit_effort {
    size_t least_patches, most_patches;
    int rounds;
};

/* Fits model `index` of a chunk whose bytes are at hand. Without given `levels` the model is
 * lossless, and has levels only where the planes skip values. */
int b3d_fit_model(struct b3d_chunk *chunk, uint32_t index, const uint8_t *bytes,
                  const struct b3d_levels *levels, int reach, struct fit_effort effort);

#endif
