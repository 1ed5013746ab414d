/* layout.h: what the host and the kernels of --temporal must agree on. Both compile it.
 *
 * A stack is a plane with several slices, such as one for each frame, whose rows take turns.
 *
 * The spline is the estimate as the camera would see it at any position: blurred by the cubic of
 * the reduction, and stored as the coefficients of a quadratic B-spline, two to an input pixel.
 * Within half a pixel of input pixel p, it depends on the coefficients 2p to 2p + 3. */
#ifndef CLPIX_SR_TEMPORAL_LAYOUT_H
#define CLPIX_SR_TEMPORAL_LAYOUT_H

#include "sr-upscale/kernels/layout.h"

enum {
    MOTION_BLOCK = 8,
    MOTION_LEVELS = 3,
    LONGEST_MOTION = 32, /* along each axis, in input pixels */
    FRAME_BORDER = 8,    /* a block that moves out of the page reads no farther than this */

    AGREEMENT_RADIUS = 3,

    /* The pixels that a work-group of project() takes. One of weigh_samples() takes STRIP_ROWS. */
    STRIP_ROWS = 16,
    GPU_STRIP_ROWS = 8,
    CPU_STRIP_COLUMNS = 512,
    GPU_STRIP_COLUMNS = GPU_GROUP - 1,
};

/* The slices of a stack of motion, for each neighbour. Its block, moved by (X, Y), is the frame's
 * block plus OFFSET. The rest is the inverse covariance of X and Y, up to a factor. */
enum { MOTION_X, MOTION_Y, MOTION_OFFSET, MOTION_XX, MOTION_XY, MOTION_YY, MOTION_FIELDS };

/* The slices that judge.cl makes for each neighbour. A measure is stored times the block's weight,
 * which is its fine detail. Of the residuals:
 *   SHARPENING   their correlation with the picture's high frequencies
 *   BREADTH      their mean size after a blur
 *   EVENNESS     their squared mean size over their mean square, which is low for spots and edges
 *   STRUCTURE    the part of their energy that the picture or a pattern explains
 *   UNEXPLAINED  their energy, over itself plus that of the frames' plain difference
 * SLOPE is the size of the picture's slopes, in the same unit. */
enum {
    MEASURE_WEIGHT,
    MEASURE_SHARPENING,
    MEASURE_BREADTH,
    MEASURE_EVENNESS,
    MEASURE_STRUCTURE,
    MEASURE_UNEXPLAINED,
    MEASURE_SLOPE,
    MEASURES
};

/* From 0 to 1: whether the samples are fit to be fused, and whether they hold only noise. The last
 * is the latter times that noise's mean size after a blur. */
enum { VERDICT_TRUST, VERDICT_STILLNESS, VERDICT_NOISE, VERDICTS };

/* What each of these kernels takes besides its planes. */
struct temporal {
    struct mapping across, down; /* from pixels to blocks of motion */
    int width, height, level;    /* of the frames, or of one level of their pyramid */
    int neighbours, centre;      /* the latter is the frame's own slice */
    float offset_share;          /* 1, or 0 for frames other than those that were tracked */
    float step, weight, decay;   /* of project(); average_noise() takes the weight */
    int padding;
};

static inline struct plane slice_of(struct plane stack, int slice, int slices)
{
    return (struct plane){ stack.offset + slice * stack.pitch, stack.left, stack.top,
                           stack.pitch * slices };
}

#endif
