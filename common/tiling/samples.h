/* samples.h: programs that are built for one kind of pixel. */
#ifndef CLPIX_SAMPLES_H
#define CLPIX_SAMPLES_H

#include "image/image.h"
#include "opencl/device.h"

enum { SAMPLE_OPTIONS_SIZE = 384 };

/* Whether a float cannot hold every sample of the type; see cl/origin.h. */
static inline bool samples_are_wide(enum sample_type type)
{
    return type == SAMPLE_U32 || type == SAMPLE_I32 || type == SAMPLE_F64;
}

/* The options that cl/samples.h needs. Neither type may be complex. */
void samples_options(char options[SAMPLE_OPTIONS_SIZE], int channels, enum sample_type in,
                     enum sample_type out);

/* program_get() with those options. */
cl_program samples_program_get(struct device *device, const char *source, int channels,
                               enum sample_type in, enum sample_type out);

#endif
