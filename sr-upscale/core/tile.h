/* tile.h: what a graph must compute for one area of the output, and where its planes go. */
#ifndef CLPIX_SR_TILE_H
#define CLPIX_SR_TILE_H

#include "graph.h"

struct sr_tile {
    struct area areas[MOST_OPERATIONS]; /* that each operation makes */
    struct plane planes[MOST_PLANES];
    size_t arena_words;
    int top, bottom; /* the input rows that are read */
};

/* The planes' offsets are valid only if arena_words is below 2^31. */
void sr_tile_plan(struct sr_tile *tile, const struct sr_graph *graph, const struct sr_layer *layer,
                  struct area area);

/* The candidates that a search for `cells` meets, their pixels, and how many rows of cells it takes
 * at a time. */
struct area sr_windows(struct search search, struct area cells);
struct area sr_window_pixels(struct search search, struct area cells);
int sr_strip_rows(const struct sr_layer *layer, struct search search);

#endif
