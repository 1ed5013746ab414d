/* trust.h: whether a noise model is sound enough for lossy compression. */
#ifndef B3D_TRUST_H
#define B3D_TRUST_H

#include "camera.h"

/* Fails, naming the channel and the options to give, unless lossy compression may rest on
 * camera_model()'s result: what was fitted must be trusted, and what was given must not predict
 * over 1.5 times the noise that a trusted fit finds in the file. */
int camera_check_lossy(const struct camera_options *options, const struct noise_model *model,
                       struct reader *reader);

#endif
