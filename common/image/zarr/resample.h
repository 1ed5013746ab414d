/* resample.h: one stored array from another, for the levels of a pyramid and for labels. */
#ifndef CLPIX_ZARR_RESAMPLE_H
#define CLPIX_ZARR_RESAMPLE_H

#include "array.h"

struct zarr_stored_array {
    const struct zarr_store *store;
    char folder[PATH_MAX];
    struct zarr_array array;
};

/* This part of the memory goes to reading the source. */
enum { ZARR_SOURCE_SHARE = 2 };

/* Sample i along an axis covers the source from i * step to (i + 1) * step. It is the mean of that
 * block, whose steps must be whole; or with `picks`, the sample in its middle. The arrays have one
 * type. */
int zarr_resample(const struct zarr_stored_array *from, const struct zarr_stored_array *to,
                  const double step[SERIES_AXES], bool picks, size_t memory);

#endif
