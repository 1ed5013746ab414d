/* graph.h: the method for one channel or one colour image, as a list of operations on planes. */
#ifndef CLPIX_SR_GRAPH_H
#define CLPIX_SR_GRAPH_H

#include "layer.h"

enum { MOST_OPERATIONS = 200, MOST_PLANES = 256, MOST_OPERANDS = 5 };

enum sr_kernel {
    DECODE,
    FILL_HOLES,
    FIND_LUMA,
    RESAMPLE,
    MAKE_DICTIONARY,
    MATCH,
    BLEND,
    MEASURE_NOISE,
    INTERPOLATE_NOISE,
    FIND_BOUNDS,
    FIND_EXCESS,
    SHARE_EXCESS,
    ENCODE
};

/* Planes are numbered from 1, and each is written once. 0 stands for one that is not used. */
struct sr_operation {
    enum sr_kernel kernel;
    int results[MOST_OPERANDS], sources[MOST_OPERANDS]; /* in the order that the kernel takes */
    int channel;                 /* DECODE, ENCODE: counted from the graph's first */
    struct sr_filter filters[2]; /* RESAMPLE */
    enum combination combination;
    struct sr_axis axes[2]; /* from the input to the result, for interpolate.cl */
    int match_count;        /* MATCH, BLEND */
    struct search search;
};

struct sr_graph {
    int channels, operation_count, plane_count;
    struct sr_operation operations[MOST_OPERATIONS];
    int depths[MOST_PLANES]; /* words in an element */
};

/* For the channels from `channel` on that are enlarged together. */
void sr_graph_build(struct sr_graph *graph, const struct sr_layer *layer, int channel);

#endif
