/* spectrum.h: speckle, from the highest frequencies of the logarithm of the intensity. */
#ifndef CLPIX_NLSAR_SPECTRUM_H
#define CLPIX_NLSAR_SPECTRUM_H

#include "speckle.h"

#include <stdbool.h>
#include <stddef.h>

enum { CELL_SIDE = 8, FINE_TERMS = 28 /* of a cell's DCT: its last two rows and columns */ };

/* The logarithms of a small square of intensities. */
struct nlsar_cell {
    float coarse; /* power at the lowest frequencies; 0 if the cell is of no use */
    float variance, third_moment;
    float fine[FINE_TERMS]; /* powers */
};

struct nlsar_spectrum {
    int area;                     /* the pixels measured; with none, the rest is unknown */
    struct nlsar_speckle speckle; /* whose spectrum is most like that of the fine terms */
    bool fits;                    /* within chance */
    double floor_looks;           /* of white speckle as strong as the very finest terms */
    /* The looks that give the same third moment, and the fewest that chance allows. */
    double skew_looks, least_skew_looks;
};

/* Rows start `pitch` apart. */
struct nlsar_cell nlsar_cell_measure(const float *intensities, int pitch);

/* Reorders the cells. */
struct nlsar_spectrum nlsar_spectrum_fit(struct nlsar_cell *cells, size_t count);

#endif
