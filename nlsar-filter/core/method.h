/* method.h: the parameters of the filter, from the preset, the kind of data and its speckle. */
#ifndef CLPIX_NLSAR_METHOD_H
#define CLPIX_NLSAR_METHOD_H

#include "contents.h"
#include "nlsar-filter/survey/speckle.h"

enum { MOST_PASSES = 2, MOST_SWEEPS = MOST_PATCHES + 1 };

/* A pass sweeps the window once for each scale, and makes one estimate of all its candidates. */
struct nlsar_pass {
    int radius;
    struct nlsar_sizes scales, patches;
    float match_weight;  /* at most, over that of the pixel itself, which has shaped the guide */
    int squarings;       /* as in struct sweep */
    float tolerance;     /* variance up to so many times the speckle's is not bias */
    float pilot_share;   /* of the first pass's estimate in the guide; 0 in the first pass */
    float distance_unit; /* with a pilot: over the mean distance in pure speckle */
    float share;         /* of this pass in the result */
};

struct nlsar_method {
    int channels;
    int pass_count;
    struct nlsar_pass passes[MOST_PASSES];
    float falloffs[2]; /* of the weights, for patches more and less alike than speckle's */
    int spacing[2];    /* between offsets along x and y, on average: 1 or 2 */
    int fringe_step;   /* pixels between measurements of the fringes, or 0 for none */
    /* Not bool, so that the struct has no padding and can be compared as bytes. */
    int keeps_targets, restores_lines;
    int has_rank_one; /* at each pixel, whatever the looks */
    int formed_as;    /* FORM_INTERFEROGRAM, FORM_PHASE, or else 0 */
    float loading;    /* as in struct smoothing */
};

struct nlsar_method nlsar_method_choose(const struct nlsar_parameters *parameters,
                                        const struct nlsar_contents *contents,
                                        const struct nlsar_speckle *speckle);

/* For the ratios of one or two polarisations to the reference of their time series. */
struct nlsar_method nlsar_method_for_ratios(const struct nlsar_parameters *parameters,
                                            const struct nlsar_speckle *speckle, int channels);

/* The least ratio of a spectrum's peak to its mean that counts as fringes. */
float nlsar_fringe_threshold(const struct nlsar_speckle *speckle);

struct phase_smoothing nlsar_phase_smoothing(const struct nlsar_method *method,
                                             const struct nlsar_speckle *speckle);

/* The longest step to a neighbour along either axis. */
int nlsar_window_reach(const struct nlsar_method *method, const struct nlsar_pass *pass);

/* The estimate of pass `index` is needed this far around a tile; for -1, the guide is. */
int nlsar_method_margin(const struct nlsar_method *method, int index);

/* All matrices that can affect a tile lie this close to it. The halo, a multiple of CELL, also
 * holds the pixels that tell their gaps. */
int nlsar_method_reach(const struct nlsar_method *method);
int nlsar_method_halo(const struct nlsar_method *method);

#endif
