/* contents.h: what a scene's channels amount to: layers of matrices, each filtered on its own. */
#ifndef CLPIX_NLSAR_CONTENTS_H
#define CLPIX_NLSAR_CONTENTS_H

#include "parameters.h"
#include "scene.h"

enum { EVERY_LAYER = -1, MOST_LAYERS = MOST_SCENE_CHANNELS };

/* One real number of each pixel of a source. */
struct nlsar_part {
    const struct nlsar_channel *channel;
    int number; /* in a pixel, where a complex sample counts as two */
    int layer;  /* masks belong to EVERY_LAYER, and copies to the first */
    int plane;  /* of the values that coding.cl takes */
    enum action action;
    double weight;
};

/* Only detected channels, formed interferograms and a time series of SLCs make more than one layer.
 */
struct nlsar_contents {
    int layer_count;
    int channels;                 /* of a matrix: its rows */
    enum form forms[MOST_LAYERS]; /* of each layer */
    bool is_pair;                 /* the matrices have an interferometric phase */
    bool is_formed; /* they come from an interferogram or its phase, and not from two images */
    enum given_coherence given_coherence;
    bool has_positive_phase; /* from 0 to 2 pi, and not from -pi to pi */
    char basis;              /* 'c' or 't' for polarimetry, else 0 */
    bool keeps_layout;       /* each sample of the input has its place in the output */
    bool has_nodata;
    double nodata;          /* the first that a channel declares */
    bool zero_means_nodata; /* of whole matrices, since one part alone may well be zero */
    int part_count;
    struct nlsar_part
        parts[3 * MOST_SCENE_CHANNELS]; /* a plane is set before it is added to or masked */
};

/* A detected band may be left with FORM_UNKNOWN, since it may turn out not to be radar data. */
int nlsar_contents_find(struct nlsar_contents *contents, const struct nlsar_scene *scene,
                        const struct nlsar_parameters *parameters);

/* The band that gives a plane of a layer. */
const struct nlsar_channel *nlsar_layer_band(const struct nlsar_contents *contents, int layer,
                                             int plane);

/* Of layers of one channel: the first in this source or a later one, or else their count. */
int nlsar_first_layer(const struct nlsar_contents *contents, int source);

/* Makes a layer of one detected band a copied band. The later layers move up. */
void nlsar_contents_copy_layer(struct nlsar_contents *contents, int layer);

/* Reports that nothing gives the band's unit. */
int nlsar_fail_unnamed(const struct nlsar_scene *scene, const struct nlsar_channel *channel);

/* "amplitude", "slc", "insar", "c3" and so on. */
const char *nlsar_contents_kind(const struct nlsar_contents *contents);

/* The sample that marks a gap in this part alone, or NaN. */
double nlsar_part_nodata(const struct nlsar_contents *contents, const struct nlsar_part *part);

#endif
