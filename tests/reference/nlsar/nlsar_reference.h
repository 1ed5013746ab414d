/* nlsar_reference.h: NL-SAR in plain C and double precision, pixel by pixel. */
#ifndef CLPIX_NLSAR_REFERENCE_H
#define CLPIX_NLSAR_REFERENCE_H

#include "nlsar-filter/core/tile.h"

#include <complex.h>

struct radar_pixel {
    double complex at[MOST_CHANNELS][MOST_CHANNELS];
    bool has_data;
    double looks;        /* of an estimate, in pixels of the input */
    double frequency[2]; /* of the fringes, in turns a pixel */
};

struct radar_image {
    int width, height, channels;
    struct radar_pixel *pixels;
};

/* Sets the input's frequencies, and fills `result`. The method gives the trained tables. */
int nlsar_reference(const struct nlsar_trained_method *trained, const struct radar_image *input,
                    struct radar_pixel *result);

#endif
