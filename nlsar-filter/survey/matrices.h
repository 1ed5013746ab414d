/* matrices.h: speckle, from how covariance matrices scatter apart from their brightness. */
#ifndef CLPIX_NLSAR_MATRICES_H
#define CLPIX_NLSAR_MATRICES_H

#include "spectrum.h"

/* Of a square of CELL_SIDE pixels. */
struct nlsar_scatter {
    float variance; /* 0 if the cell is of no use */
    float correlation[2];
};

/* The elements lie as in layout.h, `plane_size` apart, and rows start `pitch` apart. */
struct nlsar_scatter nlsar_scatter_measure(const float *elements, size_t plane_size, int pitch,
                                           int channels);

/* Reorders the cells. Returns 0 looks if they are too few. */
struct nlsar_speckle nlsar_scatter_speckle(struct nlsar_scatter *cells, size_t count, int channels);

#endif
