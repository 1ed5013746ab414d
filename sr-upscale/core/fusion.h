/* fusion.h: the operations of --temporal, which fit an estimate to the samples of other frames. */
#ifndef CLPIX_SR_FUSION_H
#define CLPIX_SR_FUSION_H

#include "graph.h"
#include "opencl/launch.h"

enum { MOST_FUSIONS = 3 };

/* What the fusions of one plane share. All is 0 if the layer has no neighbours, and then the
 * functions below change nothing. */
struct sr_fusion {
    struct sr_graph *graph;
    struct temporal temporal;
    int frames, detail, motion, verdicts;
    float widths[2], share; /* of the latest correction's filter, and of the neighbours' weight */
    int input;              /* the layer's own frame, as the fusions so far have corrected it */
    int count, corrections[MOST_FUSIONS];
};

/* Stacks of all the layer's frames, with NaN for holes: of one channel, or of the luma and the
 * three colour differences. Each of the one or three `inputs` is replaced by a plane with less
 * noise where the frames stand still. */
const int *sr_average_frames(struct sr_graph *graph, const struct sr_layer *layer, int inputs[]);

/* Finds the motion in a stack. `input` is the layer's own frame, with its holes filled. */
struct sr_fusion sr_fusion_start(struct sr_graph *graph, const struct sr_layer *layer, int input,
                                 int frames);

/* Corrects an estimate of any size. If more steps follow, `input` is the plane that they agree
 * with, and is corrected too. Else it is NULL. */
struct sized_plane sr_fuse(struct sr_fusion *fusion, struct sized_plane estimate, int *input);

/* Corrects `result`, which is a luma plus the interpolation of a colour difference, by the motion
 * that was found for that luma. */
int sr_fuse_difference(const struct sr_fusion *luma, struct sized_plane result, int difference,
                       int frames);

/* Lets the bounds of limit.cl, unless they are 0, give way to the corrections. */
void sr_widen_bounds(const struct sr_fusion *fusion, int *low, int *high);

/* The work-groups of one of these operations. `rows` are those of a kernel with FOR_PIXELS. */
struct grid sr_fusion_grid(const struct device *device, const struct sr_operation *operation,
                           struct area area, struct grid rows);

#endif
