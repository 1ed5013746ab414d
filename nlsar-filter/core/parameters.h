/* parameters.h: what a caller may choose of the filter. */
#ifndef CLPIX_NLSAR_PARAMETERS_H
#define CLPIX_NLSAR_PARAMETERS_H

#include "image/image.h"
#include "nlsar-filter/kernels/layout.h"
#include "tiling/context.h"

enum { SMALLEST_TRAINING_SIDE = 16, ALL_DATES = 1 << 24 };

/* Odd and rising. */
struct nlsar_sizes {
    int count, values[MOST_PATCHES];
};

/* All but the form and the preset may be 0, to be measured or taken from the preset. */
struct nlsar_parameters {
    enum form form; /* of real samples; FORM_UNKNOWN leaves it to the channels' labels */

    double looks;
    struct region train; /* a homogeneous rectangle */
    const struct nlsar_speckle_model *model;

    int temporal; /* the dates each way that a date is filtered with, or ALL_DATES */

    enum preset preset;
    int search; /* diameter of the largest window */
    struct nlsar_sizes patches, scales;
};

#endif
