/* noise_floor.h: the thermal noise whose mean was subtracted from a scene's intensities. */
#ifndef CLPIX_NLSAR_NOISE_FLOOR_H
#define CLPIX_NLSAR_NOISE_FLOOR_H

#include "blocks.h"

/* Returns the intensity that makes speckle proportional to the mean again when added, or 0. The
 * blocks have one channel, and `scratch` has room for a number from each. */
double nlsar_noise_floor(const struct nlsar_block *blocks, size_t count, float *scratch);

/* Of a square of CELL_SIDE intensities, whose rows start `pitch` apart, if several scattered ones
 * are not positive. Else its count is 0. */
struct nlsar_moments nlsar_dark_cell_measure(const float *intensities, int pitch);

/* The same for water too narrow for a block, given the looks. */
double nlsar_noise_floor_of_cells(const struct nlsar_moments *cells, size_t count, double looks,
                                  float *scratch);

/* Whether every block varies as much as speckle on that floor would. */
bool nlsar_blocks_allow_floor(const struct nlsar_block *blocks, size_t count, double looks,
                              double floor);

#endif
