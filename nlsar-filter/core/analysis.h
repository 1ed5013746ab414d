/* analysis.h: what a scene holds, and the speckle that each layer is filtered for. */
#ifndef CLPIX_NLSAR_ANALYSIS_H
#define CLPIX_NLSAR_ANALYSIS_H

#include "dates.h"
#include "nlsar-filter/survey/survey.h"

struct nlsar_speckle_model {
    int count;
    struct nlsar_speckle layers[MOST_LAYERS];
    double noise_floors[MOST_LAYERS]; /* the intensity that was subtracted from each, or 0 */
    double drifts[MOST_LAYERS];       /* as in struct nlsar_statistics */
    int areas[MOST_LAYERS];           /* the pixels that each was measured on */
};

struct nlsar_analysis {
    const struct nlsar_scene *scene;
    const struct nlsar_parameters *parameters;
    struct nlsar_contents contents;
    struct nlsar_dates dates;
    struct nlsar_statistics statistics[MOST_LAYERS];
    struct nlsar_speckle_model model;
    double phase_looks;    /* of a detected pair, as its phases and quotients show them; or 0 */
    bool has_unsure_looks; /* of an interferogram, whose coherence depends on them */
};

/* Needs no device. The scene and the parameters must outlive the analysis. */
int nlsar_analyse(struct nlsar_analysis *analysis, const struct nlsar_scene *scene,
                  const struct nlsar_parameters *parameters);

#endif
