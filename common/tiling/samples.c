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
        [SAMPLE_F16] = "ushort", [SAMPLE_F32] = "float", [SAMPLE_F64] = "double"
    };
    const bool is_wide = in == SAMPLE_U32 || in == SAMPLE_I32 || in == SAMPLE_F64;
    const char *suffix = is_wide ? "" : "f";
    snprintf(options, SAMPLE_OPTIONS_SIZE,
             "-DCHANNELS=%d -DIN=%s -DOUT=%s -DIS_WIDE=%d -DIN_IS_HALF=%d -DOUT_IS_HALF=%d "
             "-DOUT_IS_INTEGER=%d -DOUT_LOWEST=%a%s -DOUT_HIGHEST=%a%s",
             channels, names[in], names[out], is_wide, in == SAMPLE_F16, out == SAMPLE_F16,
             sample_info[out].is_integer, sample_info[out].lowest, suffix, sample_info[out].highest,
             suffix);
}

cl_program samples_program_get(struct device *device, const char *source, int channels,
                               enum sample_type in, enum sample_type out)
{
    char options[SAMPLE_OPTIONS_SIZE];
    samples_options(options, channels, in, out);
    return program_get(device, source, options);
}
