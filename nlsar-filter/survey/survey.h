/* survey.h: a scene's brightness and speckle, measured before it is filtered. */
#ifndef CLPIX_NLSAR_SURVEY_H
#define CLPIX_NLSAR_SURVEY_H

#include "nlsar-filter/core/contents.h"
#include "speckle.h"
#include "units.h"

#define LEAST_MULTILOOK 1.1 /* fewer measured looks are one */

/* Of the mean intensities of a channel's blocks. All are 1 if it has no data. */
struct nlsar_brightness {
    double low, median, high;
};

/* Of one layer. */
struct nlsar_statistics {
    struct nlsar_brightness channels[MOST_CHANNELS];
    enum nlsar_verdict verdicts[MOST_CHANNELS];
    bool has_data;
    bool is_smooth;               /* it has data, but no speckle: it may be an angle or a mask */
    int area;                     /* the pixels measured; with none, the speckle is unknown */
    struct nlsar_speckle speckle; /* as measured: not yet held to its limits */
    bool has_plain_blocks;        /* homogeneous ones, rather than the least textured */
    bool has_gamma_skew;          /* they are as skewed as speckle of their contrast */
    bool is_unsure;               /* texture may pass for speckle, so the looks were raised */
    double most_looks;            /* that the skew allows, where texture is suspected; else 0 */
    double noise_floor;           /* the speckle is that of the intensity plus this */
    double
        drift; /* of a time series: the share of a distant ratio's variance that a near one lacks */
};

/* Measures the speckle in `train` if that has a width, and else in the whole scene. */
int nlsar_survey_scene(struct nlsar_statistics *statistics, const struct nlsar_scene *scene,
                       const struct nlsar_contents *contents, struct region train);

#endif
