/* contrast.h: fits the quantiser's steps to deep samples.
 *
 * A photograph fills its 256 levels, but a camera's counts may fill any part of 65536. So steps are
 * multiplied by a `unit`: the part of a plane's range that counts as one of 256 levels. */
#ifndef FRACTAL_CONTRAST_H
#define FRACTAL_CONTRAST_H

#include "encode.h"

/* Reads all pages of an image of 16-bit samples. Sets header->samples to their range and
 * params->peak to the largest sample of their depth. Returns a unit for each page, to be freed. */
double *frac_survey_image(struct frac_header *header, struct frac_encode_params *params,
                          struct reader *image);

/* The unit for a deep video from this key frame on. Negative, after a report, on failure. */
double frac_frame_unit(struct frac_shape shape, const struct frac_encode_params *params,
                       const uint16_t *samples);

/* The nearest unit that the format has steps for. */
double frac_bounded_unit(double unit);

#endif
