/* nlsar_series_reference.h: the filter of a time series in plain C and double precision. */
#ifndef CLPIX_NLSAR_SERIES_REFERENCE_H
#define CLPIX_NLSAR_SERIES_REFERENCE_H

#include "nlsar-filter/temporal/stacks.h"

struct radar_series {
    int width, height, date_count, stack_count;
    const float *intensities; /* date by date, with a pixel's stacks side by side; a gap is NaN */
};

/* Fills `result` like one date of the series, from the dates of `window`. `trained` is for the
 * stacks' method and speckle. */
int nlsar_series_reference(const struct nlsar_stacks *stacks,
                           const struct nlsar_trained_method *trained,
                           const struct radar_series *series, struct nlsar_span window, int date,
                           double *result);

#endif
