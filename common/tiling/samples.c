/* samples.c: programs that are built for one kind of pixel. */
#include "samples.h"

#include "opencl/program.h"

#include <stdio.h>

void samples_options(char options[SAMPLE_OPTIONS_SIZE], int channels, enum sample_type in,
                     enum sample_type out)
{
    static const char *const names[SAMPLE_TYPES] = {
        [SAMPLE_U8] = "uchar",   [SAMPLE_I8] = "char",   [SAMPLE_U16] = "ushort",
        [SAMPLE_I16] = "short",  [SAMPLE_U32] = "uint",  [SAMPLE_I32] = "int",
        [SAMPLE_F16] = "ushort", [SAMPLE_F32] = "float", [SAMPLE_F64] = "ulong"
    };
    /* Only a long holds the limits of the wide integers. Those of doubles are never used. */
    const struct sample_info *to = &sample_info[out];
    char limits[96];
    if (to->is_integer)
        snprintf(limits, sizeof limits, "-DOUT_LOWEST=%.0fL -DOUT_HIGHEST=%.0fL", to->lowest,
                 to->highest);
    else
        snprintf(limits, sizeof limits, "-DOUT_LOWEST=%af -DOUT_HIGHEST=%af", to->lowest,
                 to->highest);
    snprintf(options, SAMPLE_OPTIONS_SIZE,
             "-DCHANNELS=%d -DIN=%s -DOUT=%s -DIN_IS_WIDE=%d -DIN_IS_HALF=%d -DOUT_IS_HALF=%d "
             "-DIN_IS_DOUBLE=%d -DOUT_IS_DOUBLE=%d -DOUT_IS_INTEGER=%d %s",
             channels, names[in], names[out], samples_are_wide(in), in == SAMPLE_F16,
             out == SAMPLE_F16, in == SAMPLE_F64, out == SAMPLE_F64, to->is_integer, limits);
}

cl_program samples_program_get(struct device *device, const char *source, int channels,
                               enum sample_type in, enum sample_type out)
{
    char options[SAMPLE_OPTIONS_SIZE];
    samples_options(options, channels, in, out);
    return program_get(device, source, options);
}
