/* strip.h: whole rows of a scene on the device, filtered tile by tile. */
#ifndef CLPIX_NLSAR_STRIP_H
#define CLPIX_NLSAR_STRIP_H

#include "layers.h"
#include "tile.h"

/* The rows of each file lie one block after another in a buffer. */
struct strip {
    struct queue queue;
    size_t page;
    int top, height;               /* of the rows that were read */
    int result_top, result_height; /* of those that are filtered */
    int tile_width;
    struct buffer samples, results;
    size_t sample_starts[MOST_SOURCES + 1], result_starts[MOST_PRODUCTS + 1];
};

/* How many of a product's rows come from the strip. */
int strip_rows_of(const struct strip *strip, const struct product *product);

int strip_enqueue(struct strip *strip, struct scratch *scratch, const struct products *products,
                  const struct layer *layer);

#endif
