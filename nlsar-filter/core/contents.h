/* contents.h: what a scene's bands amount to: layers of matrices, each filtered on its own. */
#ifndef CLPIX_NLSAR_CONTENTS_H
#define CLPIX_NLSAR_CONTENTS_H

#include "scene.h"

enum { EVERY_LAYER = -1 };

/* One real number of each pixel of a source. */
struct part {
    const struct band *band;
    int number; /* in a pixel, where a complex sample counts as two */
    int layer;  /* masks belong to EVERY_LAYER, and copies to the first */
    int plane;  /* of the values that coding.cl takes */
    enum action action;
    double weight;
};

/* Only detected bands make more than one layer. */
struct contents {
    int layer_count, channels;
    enum form forms[MOST_BANDS]; /* of each layer */
    bool is_pair;
    char basis;        /* 'c' or 't' for polarimetry, else 0 */
    bool keeps_layout; /* each sample of the input has its place in the output */
    bool has_nodata;
    double nodata;          /* the first that a band declares */
    bool zero_means_nodata; /* of whole matrices, since one part alone may well be zero */
    int part_count;
    struct part parts[3 * MOST_BANDS]; /* a plane is set before it is added to or masked */
};

int contents_find(struct contents *contents, const struct scene *scene,
                  const struct request *request);

/* For --stats: "amplitude", "slc", "insar", "c3" and so on. */
const char *contents_kind(const struct contents *contents);

/* The sample that marks a gap in this part alone, or NaN. */
double part_nodata(const struct contents *contents, const struct part *part);

#endif
