/* camera_options.h: the options that describe a camera, and its model as JSON. */
#ifndef CLPIX_CAMERA_OPTIONS_H
#define CLPIX_CAMERA_OPTIONS_H

#include "noise/camera.h"
#include "options.h"

#include <jansson.h>

extern const struct option_spec camera_option_table[];

/* Checks all that needs no input and reads --model. A failure is wrong usage. */
int camera_options_check(struct camera_options *options);
void camera_options_free(struct camera_options *options);

/* A new object for --stats. */
json_t *camera_json(const struct noise_model *model);

/* That object as one line, with the digits that --model needs to read it back exactly. */
int camera_print(const struct noise_model *model, FILE *stream);

/* The channels of such a file, for the caller to free. Their surveys are empty. */
struct channel_noise *camera_load(const char *path, size_t *count);

#endif
