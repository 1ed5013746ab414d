/* graph.h: the method for one channel or one colour image, as a list of operations on planes. */
#ifndef CLPIX_SR_GRAPH_H
#define CLPIX_SR_GRAPH_H

#include "layer.h"
#include "sr-upscale/kernels/temporal/layout.h"

enum { MOST_OPERATIONS = 400, MOST_PLANES = 456, MOST_OPERANDS = 5 };

enum sr_kernel {
    DECODE,
    FILL_HOLES,
    FIND_LUMA,
    DEBLOCK,
    FIND_COLOURS,
    RESAMPLE,
    MATCH, /* its second result is room for the dictionary of one strip */
    BLEND,
    MEASURE_CONTRAST,
    CLEAR_SUMS, /* launched by SUM_CHANGES */
    SUM_CHANGES,
    APPLY_CHANGES,
    MEASURE_NOISE,
    INTERPOLATE_NOISE,
    FIND_BOUNDS,
    FIND_EXCESS,
    SHARE_EXCESS,
    ENCODE,
    TRACK, /* this and the rest are fusion.c's */
    RETRACK,
    POOL_MOTION,
    MEASURE_DETAIL,
    TAKE_SAMPLES,
    MEASURE_BLOCKS,
    JUDGE_BLOCKS,
    AVERAGE_NOISE,
    WEIGH_SAMPLES,
    PROJECT,
    WIDEN_BOUNDS
};

/* A kernel reads its area times `times` / `per`, and a margin around that. If `size` is given, it
 * reads no farther than FRAME_BORDER from a page of that size. */
struct sr_reach {
    int times, per, margin, size[2];
};

/* Planes are numbered from 1, and each is written once. 0 stands for one that is not used. */
struct sr_operation {
    enum sr_kernel kernel;
    int results[MOST_OPERANDS], sources[MOST_OPERANDS]; /* in the order that the kernel takes */
    int channel;                 /* counted from the graph's first; DEBLOCK: Y, Cb or Cr */
    struct sr_filter filters[2]; /* RESAMPLE */
    enum combination combination;
    struct sr_axis axes[2];     /* from the input to the result, for interpolate.cl */
    const struct sr_pass *pass; /* of the kernels that search or use a search */
    struct search search;
    float strength; /* SUM_CHANGES, APPLY_CHANGES */
    int slices;     /* if not 0, its planes are stacks, and it runs for each slice */
    struct temporal temporal;
    struct sr_reach reaches[MOST_OPERANDS]; /* into each source, for fusion.c's kernels */
};

struct sr_graph {
    int channels, operation_count, plane_count;
    struct sr_operation operations[MOST_OPERATIONS];
    int depths[MOST_PLANES]; /* words in an element */
};

/* A plane of pixels, and the size of the page at its scale. */
struct sized_plane {
    int plane, size[2];
};

/* Appends an operation and numbers its results, which have elements of `depth` words. */
const int *sr_graph_append(struct sr_graph *graph, int results, int depth,
                           struct sr_operation operation);

/* For the channels from `channel` on that are enlarged together. */
void sr_graph_build(struct sr_graph *graph, const struct sr_layer *layer, int channel);

#endif
