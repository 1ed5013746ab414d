/* contrast.h: fits the quantiser's steps to deep samples.
 *
 * A photograph fills its 256 levels, but a camera's counts may fill any part of 65536. So steps are
 * multiplied by a `unit`: the part of a plane's range that counts as one of 256 levels. */
#ifndef FRACTAL_CONTRAST_H
#define FRACTAL_CONTRAST_H

#include "rate_control.h"

/* Reads all pages of an image of 16-bit samples. Sets header->samples to their range and
 * params->peak to the largest sample of their depth. Returns a unit for each page, to be freed. */
double *frac_survey_image(struct frac_header *header, struct frac_encode_params *params,
                          struct reader *image);

/* The unit that suits a frame of a deep video. Negative, after a report, on failure. */
double frac_frame_unit(struct frac_shape shape, const struct frac_encode_params *params,
                       const uint16_t *samples);

/* The unit for a predicted frame. It stays that of the frame before, unless its own is far off. */
double frac_steady_unit(double held, double own);

/* Qualities span nine octaves of steps, and deep samples have more. So a search that has found no
 * quality goes on with another unit. Returns true, with that unit and the quality to start from, if
 * there is one. `direction` starts at 0, and keeps the unit from going back. */
bool frac_shift_unit(double *unit, int *direction, struct frac_quality_search *search);

#endif
