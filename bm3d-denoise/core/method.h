/* method.h: the passes that a preset stands for, and how they follow a channel's noise. */
#ifndef CLPIX_BM3D_METHOD_H
#define CLPIX_BM3D_METHOD_H

#include "bm3d-denoise/kernels/layout.h"
#include "params.h"

enum { MOST_PASSES = 2 };

enum shrinkage { SHRINK_HARD, SHRINK_WIENER, SHRINK_RIDGE };

/* One round of matching, filtering and aggregation. Thresholds are in standard deviations of the
 * noise; penalties are added to a patch's squared distance, in variances. See match.cl. */
struct pass {
    enum shrinkage shrinkage;
    bool wavelet;  /* bior1.5 within patches, else the DCT */
    bool hadamard; /* along groups, else Haar */
    int step, window;
    int group, colour_group;           /* the second serves the opponent colours */
    float threshold, colour_threshold; /* for Wiener, the level at which half is kept */
    float overlap_penalty;
    float tilt, sum_scale, pair_scale; /* see struct filtering */
    bool weighs_variance;

    int bundle, motion_window; /* 1 and 0 with no neighbouring frames */
    float motion_penalty, track_bonus;
};

struct method {
    float strength;
    int pass_count;
    struct pass passes[MOST_PASSES];
};

struct method method_for(const struct request *request, const struct channel *channel);

/* An even width that holds every displacement within a group. */
int pass_span(const struct pass *pass);

/* How far from a pixel a pass may read to estimate it. */
int pass_reach(const struct pass *pass);

#endif
