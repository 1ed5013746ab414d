/* kernels.c: the programs, each built when it is first asked for.
 *
 * They are many and small, so that a change of one option compiles little again. */
#include "kernels.h"

#include "program.h"
#include "samples.h"
#include "util.h"

EMBED(lanes_source, "cl/lanes.h");
EMBED(dot_source, "cl/dot.h");
EMBED(types_source, "cl/samples.h");
EMBED(layout_source, "bm3d-denoise/layout.h");
EMBED(samples_source, "bm3d-denoise/samples.cl");
EMBED(stabilise_source, "bm3d-denoise/stabilise.cl");
EMBED(means_source, "bm3d-denoise/means.cl");
EMBED(guide_source, "bm3d-denoise/guide.cl");
EMBED(matches_source, "bm3d-denoise/matches.cl");
EMBED(distance_source, "bm3d-denoise/distance.cl");
EMBED(candidates_source, "bm3d-denoise/candidates.cl");
EMBED(ranking_source, "bm3d-denoise/ranking.cl");
EMBED(match_source, "bm3d-denoise/match.cl");
EMBED(transforms_source, "bm3d-denoise/transforms.cl");
EMBED(shrink_source, "bm3d-denoise/shrink.cl");
EMBED(patches_source, "bm3d-denoise/patches.cl");
EMBED(reciprocal_source, "bm3d-denoise/reciprocal.cl");
EMBED(aggregate_source, "bm3d-denoise/aggregate.cl");
EMBED(matrix_source, "bm3d-denoise/matrix.cl");
EMBED(ridge_source, "bm3d-denoise/ridge.cl");
EMBED(slices_source, "bm3d-denoise/slices.cl");
EMBED(filter_cpu_source, "bm3d-denoise/filter_cpu.cl");
EMBED(filter_gpu_source, "bm3d-denoise/filter_gpu.cl");
EMBED(fifo_source, "cl/fifo.h");
EMBED(match_stream_source, "bm3d-denoise/match_stream.cl");
EMBED(filter_stream_source, "bm3d-denoise/filter_stream.cl");

enum { OPTIONS_SIZE = 512, STREAM_STEP = 3, STREAM_GROUP = 16 };

cl_program samples_program(struct device *device, int channels, enum sample_type in,
                           enum sample_type out)
{
    static const char *const sources[] = { lanes_source, types_source, layout_source,
                                           samples_source, NULL };
    return samples_program_get(device, sources, channels, in, out);
}

cl_program planes_program(struct device *device)
{
    static const char *const sources[] = { lanes_source,     layout_source,
                                           stabilise_source, means_source,
                                           patches_source,   reciprocal_source,
                                           aggregate_source, NULL };
    return program_get(device, sources, "");
}

cl_program match_program(struct device *device, const struct pass *pass)
{
    static const char *const sources[] = {
        lanes_source,    dot_source,        layout_source,  guide_source, matches_source,
        distance_source, candidates_source, ranking_source, match_source, NULL
    };
    char options[OPTIONS_SIZE];
    snprintf(options, sizeof options, "-DSTEP=%d -DGROUP=%d -DBUNDLE=%d", pass->step, pass->group,
             pass->bundle);
    return program_get(device, sources, options);
}

cl_program filter_program(struct device *device, const struct pass *pass, int group)
{
    static const char *const sources[] = {
        lanes_source,  layout_source,  matches_source, transforms_source, reciprocal_source,
        shrink_source, patches_source, slices_source,  filter_cpu_source, filter_gpu_source,
        NULL
    };
    char options[OPTIONS_SIZE];
    snprintf(options, sizeof options, "-DGROUP=%d -DWIENER=%d -DWAVELET=%d -DHADAMARD=%d", group,
             pass->shrinkage != SHRINK_HARD, pass->wavelet, pass->hadamard);
    return program_get(device, sources, options);
}

cl_program ridge_program(struct device *device)
{
    static const char *const sources[] = {
        lanes_source, layout_source, matches_source, patches_source, matrix_source,
        ridge_source, NULL
    };
    return program_get(device, sources, "");
}

bool design_serves(const struct method *method)
{
    for (const struct pass *pass = method->passes; pass < method->passes + method->pass_count;
         pass++)
        if (!pass->hadamard || pass->bundle > 1 || pass->step != STREAM_STEP ||
            pass->group != STREAM_GROUP || pass->window > STREAM_WINDOW)
            return false;
    return true;
}

struct design design_for(int channels, enum sample_type in, enum sample_type out)
{
    static const char *const sources[] = {
        lanes_source,        dot_source,           types_source,
        layout_source,       samples_source,       stabilise_source,
        means_source,        patches_source,       reciprocal_source,
        aggregate_source,    guide_source,         distance_source,
        candidates_source,   ranking_source,       transforms_source,
        shrink_source,       slices_source,        fifo_source,
        match_stream_source, filter_stream_source, NULL
    };
    struct design design = { .sources = sources };
    char options[SAMPLE_OPTIONS_SIZE];
    samples_options(options, channels, in, out);
    snprintf(design.name, sizeof design.name, "bm3d-denoise-%dx%s%s%s", channels,
             sample_info[in].name, in == out ? "" : "-to-", in == out ? "" : sample_info[out].name);
    snprintf(design.options, sizeof design.options,
             "-DSTREAMS=1 -DSTEP=%d -DGROUP=%d -DBUNDLE=1 -DWAVELET=0 -DHADAMARD=1 %s", STREAM_STEP,
             STREAM_GROUP, options);
    return design;
}

int write_designs(const char *folder)
{
    static const enum sample_type types[] = { SAMPLE_U8, SAMPLE_U16, SAMPLE_F32 };
    for (int channels = 1; channels <= 4; channels++) {
        for (size_t i = 0; i < ARRAY_LEN(types); i++) {
            const struct design design = design_for(channels, types[i], types[i]);
            if (design_write(&design, folder) != 0)
                return -1;
        }
    }
    return 0;
}
