/* kernels.h: the launch of each operation of a recipe. */
#ifndef CLPIX_SR_KERNELS_H
#define CLPIX_SR_KERNELS_H

#include "opencl/buffer.h"
#include "tables.h"
#include "tile.h"

/* Rows of a layer on the device, before and after. */
struct band {
    struct queue queue;
    struct buffer samples, masks, result;
    size_t sample_bytes, mask_bytes, result_bytes; /* in use */
    int top, result_top;                           /* the first rows in them */
};

/* What one tile at a time works in. */
struct scratch {
    struct buffer pool;
    struct tables tables;
    struct recipe recipe;
    struct tile tile;
};

/* Enqueues scratch->recipe for scratch->tile, on the layer's channels from `channel` on. */
int kernels_enqueue(struct band *band, struct scratch *scratch, const struct layer *layer,
                    int channel);

#endif
