/* camera.h: a tool's noise model, from its command line and its input. */
#ifndef CLPIX_CAMERA_H
#define CLPIX_CAMERA_H

#include "noise.h"

#include <jansson.h>

/* As typed; NULL where absent. The first four hold one number, or one a channel with commas. */
struct camera_options {
    const char *gain, *electrons_per_dn, *offset, *read_noise;
    const char *model; /* path */
    bool estimate;     /* the tool prints camera_json() on standard output and writes no image */
};

/* Whether any parameter or --model was given. */
bool camera_options_given(const struct camera_options *options);

/* Checks all that needs no input, the --model file included. A failure is wrong usage. */
int camera_options_check(const struct camera_options *options);

/* The surveyed model of an input: read from --model, or fitted around the given parameters. */
struct noise_model *camera_model(const struct camera_options *options, struct reader *reader);

/* Fails, naming the channel and the options to give, unless lossy compression may rest on
 * camera_model()'s result: what was fitted must be trusted, and what was given must not predict
 * over 1.5 times the noise that a trusted fit finds in the file. */
int camera_check_lossy(const struct camera_options *options, const struct noise_model *model,
                       struct reader *reader);

/* A new object for --stats and --estimate, which --model reads back exactly. */
json_t *camera_json(const struct noise_model *model);

#endif
