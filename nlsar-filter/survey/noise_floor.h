/* noise_floor.h: the thermal noise whose mean was subtracted from a scene's intensities. */
#ifndef CLPIX_NLSAR_NOISE_FLOOR_H
#define CLPIX_NLSAR_NOISE_FLOOR_H

#include "blocks.h"

/* Returns the intensity that makes speckle proportional to the mean again when added, or 0. The
 * blocks have one channel, and `scratch` has room for a number from each. */
double nlsar_noise_floor(const struct nlsar_block *blocks, size_t count, float *scratch);

#endif
