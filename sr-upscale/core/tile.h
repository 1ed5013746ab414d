/* tile.h: what a recipe must compute for one area of the output, and where its planes go. */
#ifndef CLPIX_SR_TILE_H
#define CLPIX_SR_TILE_H

#include "graph.h"

struct tile {
    struct area areas[MOST_OPERATIONS]; /* that each operation makes */
    struct plane planes[MOST_PLANES];
    size_t pool_words;
    int top, bottom; /* the input rows that are read */
};

/* The planes' offsets are valid only if pool_words is below 2^31. */
void tile_plan(struct tile *tile, const struct recipe *recipe, const struct layer *layer,
               struct area area);

#endif
