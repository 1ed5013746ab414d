/* sr_reference_temporal.h: the stages of --temporal in plain C. */
#ifndef CLPIX_SR_REFERENCE_TEMPORAL_H
#define CLPIX_SR_REFERENCE_TEMPORAL_H

#include "sr_reference.h"

enum { BLOCK = 8, LONGEST_SHIFT = 32, MOST_NEIGHBOURS = 2 * SR_LARGEST_TEMPORAL };

/* Of each block: the neighbour, moved by (x, y), is the frame plus `offset`. */
struct sr_motion {
    struct sr_array x, y, offset;
};

struct sr_frames {
    int count;
    struct sr_array own, neighbours[MOST_NEIGHBOURS];
};

/* What the fusions of one plane share. With no neighbours they change nothing. */
struct sr_fusion_state {
    struct sr_frames frames;
    struct sr_array input, detail, trust[MOST_NEIGHBOURS];
    struct sr_motion motion[MOST_NEIGHBOURS];
    double widths[2], share;
    int count;
    struct sr_array corrections[3];
};

/* An array with a value for each block. */
static inline struct sr_array sr_blocks_new(struct sr_array frame)
{
    return sr_array_new((frame.width + BLOCK - 1) / BLOCK, (frame.height + BLOCK - 1) / BLOCK);
}

static inline int sr_block_start(int block, int size)
{
    return block * BLOCK + BLOCK > size ? size > BLOCK ? size - BLOCK : 0
           : block < 0                  ? 0
                                        : block * BLOCK;
}

/* The quadratic B-spline whose coefficients are the array's values. */
double sr_reference_spline_at(struct sr_array spline, double x, double y);

struct sr_motion sr_reference_track(struct sr_array frame, struct sr_array neighbour);
struct sr_motion sr_reference_retrack(struct sr_motion motion, struct sr_array spline,
                                      struct sr_array neighbour);

struct sr_array sr_reference_average(struct sr_array input, const struct sr_frames *frames,
                                     double scale);

void sr_reference_start_fusion(struct sr_fusion_state *fusion, struct sr_array input,
                               const struct sr_frames *frames);
struct sr_array sr_reference_fuse(struct sr_fusion_state *fusion, struct sr_array estimate,
                                  bool is_last);

/* Enlarges a colour difference, by the motion and the trust of its luma. */
struct sr_array sr_reference_fuse_difference(const struct sr_fusion_state *luma,
                                             struct sr_array large, struct sr_array difference,
                                             const struct sr_frames *frames);

#endif
