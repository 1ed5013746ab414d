/* regression.h: the linear predictor that makes the logarithms of the residuals small. */
#ifndef B3D_REGRESSION_H
#define B3D_REGRESSION_H

#include <stddef.h>

enum {
    REGRESSION_MOST_FEATURES = 27,
    /* Features from this one on are differences between neighbours, which show the local noise. */
    REGRESSION_FIRST_DIFFERENCE = 2
};

struct regression {
    size_t count; /* a multiple of 8 */
    int feature_count;
    float *features[REGRESSION_MOST_FEATURES], *target;
    float *roughness, *weights, *scratch;
};

/* To be freed with free(). */
struct regression *regression_new(size_t count);

/* Returns the size of a typical residual. */
double regression_solve(struct regression *problem, int rounds, double *slopes);

/* The median size of a few dozen of the values. */
float regression_median(const float *values, size_t count);

#endif
