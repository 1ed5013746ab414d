/* camera.h: the noise model of an input, given what the user knows of the camera. */
#ifndef CLPIX_CAMERA_H
#define CLPIX_CAMERA_H

#include "base/util.h"
#include "noise.h"

/* The most by which a camera's deviation may exceed that measured in a file. */
#define CAMERA_MOST_EXCESS 1.5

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

/* The surveyed model of an input, for a filter: that of --model, or fitted around the given
 * parameters. Refuses a --model that the file contradicts, and warns of each channel that will be
 * filtered lightly or not at all. */
struct noise_model *camera_model(const struct camera_options *options, struct reader *reader);

/* The same for lossy compression: what is fitted is a lower bound, and nothing is checked. */
struct noise_model *camera_bound(const struct camera_options *options, struct reader *reader);

/* Fails if a model that was given predicts far more noise than a trusted fit finds. */
int camera_check_given(const struct camera_options *options, const struct noise_model *model,
                       struct reader *reader);

#endif
