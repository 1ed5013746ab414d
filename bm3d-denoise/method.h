/* method.h: the passes that a preset stands for. */
#ifndef CLPIX_BM3D_METHOD_H
#define CLPIX_BM3D_METHOD_H

#include "tool.h"

enum { MOST_PASSES = 2 };

enum shrinkage { SHRINK_HARD, SHRINK_WIENER, SHRINK_RIDGE };

/* One round of matching, filtering and aggregation. Levels are in units of the noise. */
struct pass {
    enum shrinkage shrinkage;
    bool wavelet;  /* bior1.5 within patches, else the DCT */
    bool hadamard; /* along groups, else Haar */
    int step, window, other_window; /* the last is searched in neighbouring frames */
    int group, colour_group;        /* the last serves the opponent colours */
    float threshold;                /* for Wiener, the level at which half is kept */
    float codes_per_sigma;          /* of the guide */
    float overlap_penalty; /* see match.cl */
};

struct method {
    int pass_count;
    struct pass passes[MOST_PASSES];
};

/* What the user changes in a preset; 0 leaves a value as it is. */
struct adjustments {
    int step, window, group, steps;
};

struct method method_for(enum preset preset, const struct adjustments *adjustments);

/* How far a patch that a pass adds to a pixel, or reads for it, can lie from that pixel. */
int pass_reach(const struct pass *pass);

#endif
