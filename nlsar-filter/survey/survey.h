/* survey.h: a scene's brightness and speckle, measured before it is filtered. */
#ifndef CLPIX_NLSAR_SURVEY_H
#define CLPIX_NLSAR_SURVEY_H

#include "nlsar-filter/core/contents.h"
#include "speckle.h"

/* Of the mean intensities of a channel's blocks. All are 1 if it has no data. */
struct nlsar_brightness {
    double low, median, high;
};

/* Of one layer. */
struct nlsar_statistics {
    struct nlsar_brightness channels[MOST_CHANNELS];
    bool has_data;
    int area;                     /* homogeneous pixels; with none, the speckle is unknown */
    struct nlsar_speckle speckle; /* as measured: not yet held to its limits */
};

/* Measures the speckle in `train` if that has a width, and else where the scene is homogeneous. */
int nlsar_survey_scene(struct nlsar_statistics *statistics, const struct nlsar_scene *scene,
                       const struct nlsar_contents *contents, struct region train);

#endif
