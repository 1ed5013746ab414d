/* programs.c: the programs, each built when it is first asked for.
 *
 * They are many and small, so that a change of one option compiles little again. */
#include "programs.h"

#include "base/util.h"
#include "opencl/program.h"
#include "tiling/samples.h"

#include <stdio.h>

EMBED(samples_source, "bm3d-denoise/kernels/samples.cl");
EMBED(stripes_source, "bm3d-denoise/kernels/stripes.cl");
EMBED(aggregate_source, "bm3d-denoise/kernels/aggregate.cl");
EMBED(planes_source, "bm3d-denoise/kernels/programs/planes.cl");
EMBED(match_source, "bm3d-denoise/kernels/match.cl");
EMBED(filter_source, "bm3d-denoise/kernels/programs/filter.cl");
EMBED(ridge_source, "bm3d-denoise/kernels/ridge.cl");
EMBED(fpga_source, "bm3d-denoise/kernels/programs/fpga.cl");

enum { OPTIONS_SIZE = 512, STREAM_STEP = 3, STREAM_GROUP = 16 };

cl_program bm3d_samples_program(struct device *device, int channels, enum sample_type in,
                                enum sample_type out, bool corrects)
{
    char samples[SAMPLE_OPTIONS_SIZE], options[OPTIONS_SIZE];
    samples_options(samples, channels, in, out);
    snprintf(options, sizeof options, "-DCORRECTS=%d %s", corrects, samples);
    return program_get(device, samples_source, options);
}

cl_program bm3d_stripes_program(struct device *device, int channels, enum sample_type type)
{
    return samples_program_get(device, stripes_source, channels, type, type);
}

cl_program bm3d_planes_program(struct device *device)
{
    return program_get(device, planes_source, "");
}

cl_program bm3d_cube_sums_program(struct device *device)
{
    return program_get(device, aggregate_source, "-DCUBES=1");
}

cl_program bm3d_match_program(struct device *device, const struct bm3d_pass *pass)
{
    char options[OPTIONS_SIZE];
    snprintf(options, sizeof options,
             "-DSTEP=%d -DGROUP=%d -DBUNDLE=%d -DCUBES=%d -DMEASURED=%d -DPRESELECTS=%d",
             pass->step, pass->group, pass->bundle, pass->window_depth > 0,
             pass->window_depth ? ROUND_UP(pass->window, 4) : COLUMN, pass->preselects);
    return program_get(device, match_source, options);
}

cl_program bm3d_filter_program(struct device *device, const struct bm3d_pass *pass, int group)
{
    char options[OPTIONS_SIZE];
    snprintf(options, sizeof options,
             "-DGROUP=%d -DWIENER=%d -DWAVELET=%d -DHADAMARD=%d -DCUBES=%d", group,
             pass->shrinkage != BM3D_HARD, pass->wavelet, pass->hadamard, pass->window_depth > 0);
    return program_get(device, filter_source, options);
}

cl_program bm3d_ridge_program(struct device *device)
{
    return program_get(device, ridge_source, "");
}

bool bm3d_design_serves(const struct bm3d_method *method)
{
    for (const struct bm3d_pass *pass = method->passes; pass < method->passes + method->pass_count;
         pass++)
        if (!pass->hadamard || pass->bundle > 1 || pass->step != STREAM_STEP ||
            pass->group != STREAM_GROUP || pass->window > STREAM_WINDOW)
            return false;
    return true;
}

static struct design design_for(int channels, enum sample_type in, enum sample_type out)
{
    struct design design = { .source = fpga_source };
    char options[SAMPLE_OPTIONS_SIZE];
    samples_options(options, channels, in, out);
    snprintf(design.name, sizeof design.name, "bm3d-denoise-%dx%s%s%s", channels,
             sample_info[in].name, in == out ? "" : "-to-", in == out ? "" : sample_info[out].name);
    snprintf(design.options, sizeof design.options,
             "-DSTREAMS=1 -DSTEP=%d -DGROUP=%d -DBUNDLE=1 -DWAVELET=0 -DHADAMARD=1 %s", STREAM_STEP,
             STREAM_GROUP, options);
    return design;
}

cl_program bm3d_streaming_program(struct device *device, int channels, enum sample_type in,
                                  enum sample_type out)
{
    const struct design design = design_for(channels, in, out);
    return design_get(device, &design);
}

size_t bm3d_list_designs(struct design designs[MOST_DESIGNS])
{
    static const enum sample_type types[] = { SAMPLE_U8, SAMPLE_U16, SAMPLE_F32 };
    size_t count = 0;
    for (int channels = 1; channels <= 4; channels++)
        for (size_t i = 0; i < ARRAY_LEN(types); i++)
            designs[count++] = design_for(channels, types[i], types[i]);
    return count;
}
