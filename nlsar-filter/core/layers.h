/* layers.h: all that is fixed for one layer of a scene before any of it is filtered. */
#ifndef CLPIX_NLSAR_LAYERS_H
#define CLPIX_NLSAR_LAYERS_H

#include "method.h"
#include "nlsar-filter/products.h"
#include "survey.h"

/* A stream, and where its first sample lies in a pixel of one source or product. */
struct route {
    int file, offset;
    struct stream stream;
};

/* `kept` has a stride of 0 if no sample of the input belongs in this place. */
struct delivery {
    struct route to, kept;
};

struct layer {
    struct method method;
    struct speckle speckle;
    struct coding coding;
    struct palette palette;
    int input_count, output_count;
    struct route inputs[MOST_ELEMENTS + MOST_SOURCES];
    struct delivery outputs[2 * MOST_BANDS];
};

void layer_plan(struct layer *layer, int index, const struct products *products,
                const struct request *request, const struct findings *findings,
                struct speckle speckle);

#endif
