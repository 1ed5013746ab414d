/* speckle.h: the model of a scene's speckle, and pure speckle simulated from it. */
#ifndef CLPIX_NLSAR_SPECKLE_H
#define CLPIX_NLSAR_SPECKLE_H

#include "nlsar-filter/kernels/layout.h"

#define MOST_LOOKS 1000.0
#define MOST_CORRELATION 0.9

struct nlsar_speckle {
    double looks;          /* mean^2 / variance of the intensity; 1 to MOST_LOOKS */
    double correlation[2]; /* of neighbouring intensities along x and y; 0 to MOST_CORRELATION */
};

/* How many pixels, `spacing` apart along x and y, make one independent look. */
double nlsar_speckle_area(const struct nlsar_speckle *speckle, const int spacing[2]);

/* The looks of speckle whose natural logarithm has this variance. */
double nlsar_looks_of_log_variance(double variance);

enum { LOG_ORDERS = 12 };

/* Where intensities have the correlation r, their logarithms have the covariance
 * sum of weights[n - 1] r^n. Returns the sum of the weights left out, which matter only at r = 1.
 */
double nlsar_log_weights(double weights[LOG_ORDERS], double looks);

/* Fills the planes' first `side` rows and columns, always alike, with a mean intensity of 1. */
int nlsar_speckle_simulate(const struct nlsar_speckle *speckle, int channels, int side,
                           struct planes planes, float *samples);

#endif
