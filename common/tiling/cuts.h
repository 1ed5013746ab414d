/* cuts.h: how a page is cut into bands and tiles that fit a memory budget. */
#ifndef CLPIX_CUTS_H
#define CLPIX_CUTS_H

#include <stddef.h>

struct demand {
    int width, height, halo;
    int cell;                                  /* cuts fall on its multiples */
    int slack;                                 /* the spare rows and columns of a tile, at most */
    int ways;                                  /* the bands come in a multiple of this; may be 0 */
    size_t band_pixel_bytes, tile_pixel_bytes; /* what one pixel costs in each */
    size_t band_budget, tile_budget;
};

struct cuts {
    int band_height, tile_width; /* multiples of the cell, without the halo */
};

/* Returns by how many times the budgets must grow; at most 1 if `cuts` fit. */
double cuts_choose(struct cuts *cuts, const struct demand *demand);

#endif
