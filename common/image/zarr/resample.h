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

/* The same for means along X and Y alone, made from the source's rows while those are written. */
struct zarr_reducer;

/* Planes come in runs of `channels`, whose rows may alternate. The result is passed on to `next`,
 * which may be NULL, and which this takes over even if it fails. The rest must outlive it. */
struct zarr_reducer *zarr_reducer_open(const struct zarr_array *from,
                                       const struct zarr_stored_array *to,
                                       const double step[SERIES_AXES], int channels, size_t memory,
                                       struct zarr_reducer *next);

/* Like zarr_chunk_writer_put(), but a plane's rows come from the top down. */
int zarr_reducer_put(struct zarr_reducer *reducer, const struct page *page, int top, int rows,
                     const void *samples, size_t step);

/* Like zarr_chunk_writer_close(), but NULL is no failure. */
int zarr_reducer_close(struct zarr_reducer *reducer, int status);

#endif
