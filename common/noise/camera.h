/* camera.h: the noise model of an input, given what the user knows of the camera. */
#ifndef CLPIX_CAMERA_H
#define CLPIX_CAMERA_H

#include "base/util.h"
#include "noise.h"

/* Starts zeroed. A list holds one number, or one a channel. */
struct camera_options {
    struct real_list gain, electrons_per_dn, offset, read_noise;
    const char *model; /* path */
    bool estimate;     /* the tool calls camera_print() and writes no image */

    size_t saved_count; /* the channels of --model, once checked */
    struct channel_noise *saved;
};

/* Whether any of the four lists was given. */
bool camera_has_parameters(const struct camera_options *options);

/* Whether any parameter or --model was given. */
bool camera_options_given(const struct camera_options *options);

/* The surveyed model of an input: that of --model, or fitted around the given parameters. */
struct noise_model *camera_model(const struct camera_options *options, struct reader *reader);

#endif
