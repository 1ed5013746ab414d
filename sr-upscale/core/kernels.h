/* kernels.h: the launch of each operation of a graph. */
#ifndef CLPIX_SR_KERNELS_H
#define CLPIX_SR_KERNELS_H

#include "tables.h"
#include "tile.h"
#include "tiling/bands.h"

/* The working memory of one tile at a time. */
struct sr_scratch {
    struct buffer arena; /* holds all the planes */
    struct sr_tables tables;
    struct sr_graph graph;
    struct sr_tile tile;
};

/* Enqueues scratch->graph for scratch->tile, on the layer's channels from `channel` on. */
int sr_kernels_enqueue(struct band *band, struct sr_scratch *scratch, const struct sr_layer *layer,
                       int channel);

#endif
