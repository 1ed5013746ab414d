/* graph.h: the method for one channel or one colour image, as a list of operations on planes. */
#ifndef CLPIX_SR_GRAPH_H
#define CLPIX_SR_GRAPH_H

#include "layer.h"
#include "params.h"

enum { MOST_OPERATIONS = 200, MOST_PLANES = 256, MOST_OPERANDS = 5 };

/* Each is a kernel. */
enum action {
    DECODE,
    FILL_HOLES,
    FIND_LUMA,
    RESAMPLE,
    MAKE_DICTIONARY,
    MATCH,
    BLEND,
    FIND_GRAIN,
    SPARE_GRAIN,
    FIND_BOUNDS,
    FIND_EXCESS,
    SHARE_EXCESS,
    ENCODE
};

/* Planes are numbered from 1, and each is written once. 0 stands for one that is not used. */
struct operation {
    enum action action;
    int results[MOST_OPERANDS], sources[MOST_OPERANDS]; /* in the order that the kernel takes */
    int channel;              /* DECODE, ENCODE: counted from the recipe's first */
    struct filter filters[2]; /* RESAMPLE */
    enum combination combination;
    struct axis axes[2]; /* from the input to the result, where spots.cl reads some sources */
    int kept;            /* MATCH, BLEND */
    struct search search;
};

struct recipe {
    int channels, operation_count, plane_count;
    struct operation operations[MOST_OPERATIONS];
    int depths[MOST_PLANES]; /* words in an element */
};

/* For the channels from `channel` on that are enlarged together. */
void recipe_make(struct recipe *recipe, const struct method *method, const struct layer *layer,
                 int channel);

#endif
