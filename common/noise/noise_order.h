/* noise_order.h: ranks and sorting, for the stages of the noise fit. */
#ifndef CLPIX_NOISE_ORDER_H
#define CLPIX_NOISE_ORDER_H

#include <stddef.h>

struct noise_blocks;

/* Reorders `values`, and returns the one that sorting would put at `rank`, with NaN taken for
 * infinity. */
double select_rank(double *values, size_t count, size_t rank);

/* Sorts by level. Each level loses up to 2^-21 of its distance from `centre`. */
int noise_blocks_sort(struct noise_blocks *blocks, double centre, const char *name);

#endif
