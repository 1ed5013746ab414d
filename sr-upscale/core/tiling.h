/* tiling.h: layers through the device, tile by tile, for several workers. */
#ifndef CLPIX_SR_TILING_H
#define CLPIX_SR_TILING_H

#include "image/y4m/y4m.h"
#include "kernels.h"
#include "tiling/pool.h"

/* Rows of an output page. */
struct job {
    struct layer layer;
    size_t page;
    int top, rows;
};

/* Workers read, transfer and write side by side, and take turns at the kernels, which fill the
 * device. */
struct worker {
    struct band band;
    struct job job;         /* of an image */
    struct y4m_frame frame; /* of a video */
};

extern const struct pool_spec upscaler_pool_spec;

/* The work on one input. */
struct upscaler {
    struct worker_pool *pool;
    struct method method;
    size_t memory;
};

/* Sets the layer's tile size so that the scratch fits its share of the memory; and with `is_banded`
 * so that a band for each worker fits theirs. `name` is for messages. */
int upscaler_cut(const struct upscaler *upscaler, struct layer *layer, bool is_banded,
                 const char *name);

/* The input rows that decide the output rows from `top` to `bottom`. */
struct region upscaler_source(const struct upscaler *upscaler, const struct layer *layer, int top,
                              int bottom);

/* Makes room in a band. */
int upscaler_reserve(struct band *band, size_t sample_bytes, size_t mask_bytes,
                     size_t result_bytes);

/* From band->samples.host to band->result.host, for at most `rows` rows of each layer. */
int upscaler_enlarge(struct upscaler *upscaler, struct band *band, const struct layer *layers,
                     int count, int rows);

#endif
