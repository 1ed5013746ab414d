/* camera.h: a tool's noise model, from its command line and its input. */
#ifndef CLPIX_CAMERA_H
#define CLPIX_CAMERA_H

#include "cli/options.h"
#include "noise.h"

#include <jansson.h>

/* Starts zeroed. A list holds one number, or one a channel. */
struct camera_options {
    struct real_list gain, electrons_per_dn, offset, read_noise;
    const char *model; /* path */
    bool estimate;     /* the tool calls camera_print() and writes no image */

    size_t saved_count; /* the channels of --model, once checked */
    struct channel_noise *saved;
};

extern const struct option_spec camera_option_table[];

/* Whether any parameter or --model was given. */
bool camera_options_given(const struct camera_options *options);

/* Checks all that needs no input and reads --model. A failure is wrong usage. */
int camera_options_check(struct camera_options *options);
void camera_options_free(struct camera_options *options);

/* The surveyed model of an input: that of --model, or fitted around the given parameters. */
struct noise_model *camera_model(const struct camera_options *options, struct reader *reader);

/* A new object for --stats. */
json_t *camera_json(const struct noise_model *model);

/* That object as one line, with the digits that --model needs to read it back exactly. */
int camera_print(const struct noise_model *model, FILE *stream);

/* The channels of such a file, for the caller to free. Their surveys are empty. */
struct channel_noise *camera_load(const char *path, size_t *count);

#endif
