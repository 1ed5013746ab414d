/* cells.h: where in its cell each level of a quantiser lies, so that an image keeps its mean. */
#ifndef B3D_CELLS_H
#define B3D_CELLS_H

#include <stddef.h>
#include <stdint.h>

/* The values that share a level. */
struct cell {
    int first, last;
    int64_t count, sum; /* of the image's samples in it */
    int least, most;    /* the levels that it may have */
    double unbiased;    /* the level between those that suits a smooth distribution */
    double deviation;   /* of the noise there */
    double width;       /* in DN; an electron more if values cluster, for a peak at each end */

    /* Set by b3d_cells_place_levels(). */
    int level;
    double drift; /* how far the levels move the mean of a flat region this bright */
};

/* The cells adjoin, in rising order. */
void b3d_cells_place_levels(struct cell *cells, size_t count, double step);

#endif
