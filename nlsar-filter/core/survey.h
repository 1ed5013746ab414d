/* survey.h: a first look at a scene, for its brightness and its speckle. */
#ifndef CLPIX_NLSAR_SURVEY_H
#define CLPIX_NLSAR_SURVEY_H

#include "contents.h"
#include "speckle.h"

/* Of the mean intensities of a channel's blocks. All are 1 if it has no data. */
struct brightness {
    double low, median, high;
};

/* Of one layer. */
struct findings {
    struct brightness channels[MOST_CHANNELS];
    bool has_data;
    int area;               /* homogeneous pixels; with none, the speckle is unknown */
    struct speckle speckle; /* as measured: not yet held to its limits */
};

/* Measures the speckle in `train` if that has a width, and else where the scene is homogeneous. */
int survey_scene(struct findings *findings, struct scene *scene, const struct contents *contents,
                 struct region train);

#endif
