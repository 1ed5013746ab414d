/* layers.h: all that is fixed for one layer of a scene before any of it is filtered. */
#ifndef CLPIX_NLSAR_LAYERS_H
#define CLPIX_NLSAR_LAYERS_H

#include "method.h"
#include "products.h"

/* A stream, and where its first sample lies in a pixel of one source or product. */
struct nlsar_file_stream {
    int file, offset;
    struct stream stream;
};

/* `kept` has a stride of 0 if no sample of the input belongs in this place. */
struct nlsar_output_stream {
    struct nlsar_file_stream to, kept;
};

struct nlsar_layer {
    struct nlsar_method method;
    struct nlsar_speckle speckle;
    struct coding coding;
    bool needs_scatter; /* to tell the coherence */
    struct scatter_model scatter;
    struct palette palette;
    int input_count, output_count;
    struct nlsar_file_stream inputs[MOST_ELEMENTS + MOST_SOURCES];
    struct nlsar_output_stream outputs[2 * MOST_SCENE_CHANNELS];
};

/* `products` has a page for each product, or NULL for one that is not wanted. */
void nlsar_layer_plan(struct nlsar_layer *layer, int index, const struct nlsar_analysis *analysis,
                      const struct page *const products[MOST_PRODUCTS]);

#endif
