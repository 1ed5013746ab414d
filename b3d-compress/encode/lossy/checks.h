/* checks.h: whether a noise model is sound enough for lossy compression. */
#ifndef B3D_CHECKS_H
#define B3D_CHECKS_H

#include "noise/camera.h"
#include "page_noise.h"

/* Fails, naming the channel and the options to give, unless lossy compression may rest on
 * camera_bound()'s result: what was fitted must be trusted, and what was given must not predict
 * over 1.5 times the noise that a trusted fit finds in the file. */
int b3d_camera_check_lossy(const struct camera_options *options, const struct noise_model *model,
                           struct reader *reader);

/* These take, for each page, the noise of each of its samples. The first fails if none is noisy.
 * The second fails if the camera predicts over 1.5 times the noise that a noisy one can hold. */
int b3d_check_has_noise(const struct noise_model *model, struct page_noise *const *pages);
int b3d_check_enough_noise(const struct noise_model *model, struct page_noise *const *pages);

#endif
