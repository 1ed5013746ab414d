/* regression.h: the linear predictors that make the logarithms of the residuals small. */
#ifndef B3D_REGRESSION_H
#define B3D_REGRESSION_H

#include <stddef.h>

enum {
    REGRESSION_LANES = 8,
    REGRESSION_TARGETS = 2,
    REGRESSION_MOST_COLUMNS = 28,
    /* Columns from this one on are differences between neighbours, which show the local noise. */
    REGRESSION_FIRST_DIFFERENCE = 2
};

/* One column of a group of samples. */
typedef float regression_lanes __attribute__((vector_size(REGRESSION_LANES * sizeof(float))));

/* Each target is a column, and is regressed on all the columns before it. The last target is the
 * last column, and the number of columns is even. */
struct regression {
    regression_lanes *table; /* group by group, and within each column by column */
    size_t groups;
    int targets[REGRESSION_TARGETS];
};

struct regression_fit {
    float slopes[REGRESSION_MOST_COLUMNS];
    float typical_residual;
};

/* Needs the groups and the targets. The table is to be freed with free(). */
int b3d_regression_allocate(struct regression *problem);

void b3d_regression_solve(const struct regression *problem, int rounds,
                          struct regression_fit fits[REGRESSION_TARGETS]);

enum { REGRESSION_MEDIAN_OF = 64 };

/* The median of the values' sizes. */
float b3d_regression_median(const float values[REGRESSION_MEDIAN_OF]);

#endif
