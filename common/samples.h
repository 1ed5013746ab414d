/* samples.h: programs that are built for one kind of pixel. */
#ifndef CLPIX_SAMPLES_H
#define CLPIX_SAMPLES_H

#include "device.h"
#include "image.h"

/* program_get() with the options that cl/samples.h needs. Neither type may be complex. */
cl_program samples_program_get(struct device *device, const char *const *sources, int channels,
                               enum sample_type in, enum sample_type out);

#endif
