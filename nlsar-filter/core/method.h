/* method.h: the parameters of the filter, from the preset, the kind of data and its speckle. */
#ifndef CLPIX_NLSAR_METHOD_H
#define CLPIX_NLSAR_METHOD_H

#include "contents.h"
#include "speckle.h"

enum { MOST_PASSES = 2, MOST_SWEEPS = MOST_PATCHES + 1 };

/* A pass sweeps the window once for each scale, and makes one estimate of all its candidates. */
struct pass {
    int radius;
    struct sizes scales, patches;
    int squarings;     /* as in struct sweep */
    float tolerance;   /* variance up to so many times the speckle's is not bias */
    float pilot_share; /* of the first pass's estimate in the guide; 0 in the first pass */
    float leniency;    /* with a pilot: the unit of distance, over that of mere speckle */
    float share;       /* of this pass in the result */
};

struct method {
    int channels;
    int pass_count;
    struct pass passes[MOST_PASSES];
    float falloffs[2]; /* of the weights, for patches more and less alike than speckle's */
    int spacing[2];    /* of the offsets along x and y */
    int fringe_step;   /* pixels between measurements of the fringes, or 0 for none */
    /* Not bool, so that the struct has no padding and can be compared as bytes. */
    int keeps_targets;
    int has_rank_one; /* at each pixel, whatever the looks */
};

struct method method_choose(const struct request *request, const struct contents *contents,
                            const struct speckle *speckle);

/* The least ratio of a spectrum's peak to its mean that counts as fringes. */
float fringe_threshold(const struct speckle *speckle);

/* The longest step to a neighbour along either axis. */
int window_reach(const struct method *method, const struct pass *pass);

/* The estimate of pass `index` is needed this far around a tile; for -1, the guide is. */
int method_margin(const struct method *method, int index);

/* All pixels that can affect a tile lie this close to it. A multiple of CELL. */
int method_halo(const struct method *method);

#endif
