/* programs.c: the OpenCL programs, each built when it is first asked for. */
#include "programs.h"

#include "opencl/program.h"

#include <stdio.h>

EMBED(streams_source, "nlsar-filter/kernels/streams.cl");
EMBED(guide_source, "nlsar-filter/kernels/programs/guide.cl");
EMBED(quicklook_source, "nlsar-filter/kernels/quicklook.cl");
EMBED(fringes_source, "nlsar-filter/kernels/fringes.cl");
EMBED(sweep_source, "nlsar-filter/kernels/programs/sweep.cl");
EMBED(temporal_source, "nlsar-filter/kernels/programs/temporal.cl");

enum { OPTIONS_SIZE = 256 };

static cl_program matrix_program(struct device *device, const char *source,
                                 const struct nlsar_method *method)
{
    char options[OPTIONS_SIZE];
    snprintf(options, sizeof options, "-DCHANNELS=%d -DFRINGES=%d", method->channels,
             method->fringe_step > 0);
    return program_get(device, source, options);
}

cl_program nlsar_stream_program(struct device *device)
{
    return program_get(device, streams_source, "");
}

cl_program nlsar_guide_program(struct device *device, const struct nlsar_method *method)
{
    return matrix_program(device, guide_source, method);
}

cl_program nlsar_quicklook_program(struct device *device, const struct nlsar_method *method)
{
    return matrix_program(device, quicklook_source, method);
}

cl_program nlsar_fringe_program(struct device *device)
{
    return program_get(device, fringes_source, "");
}

cl_program nlsar_temporal_program(struct device *device)
{
    return program_get(device, temporal_source, "");
}

/* The floats of one pixel's running sums for one size of patch. */
static int sum_words(const struct nlsar_method *method)
{
    return 2 + method->channels * (method->channels + 1);
}

/* A thread's stack holds the sums of a block, and may have only 2 MiB. */
static struct grid plan_cpu_sweep(char *options, size_t size, const struct nlsar_method *method,
                                  const struct nlsar_pass *pass, struct area area)
{
    const int rows = pass->patches.count * sum_words(method) <= 40 ? 64 : 32;
    snprintf(options, size, " -DITEM_ROWS=%d -DSUM_WORDS=%d", rows, sum_words(method));
    return (struct grid){ .groups = { DIV_UP(area.width, ITEM_WIDTH), DIV_UP(area.height, rows) } };
}

/* An item takes as many pixels as leave their sums in 128 registers. Where that is few, the tables'
 * borders outweigh the block, unless a group may be larger and have more local memory. */
static struct grid plan_gpu_sweep(char *options, size_t size, const struct device *device,
                                  const struct nlsar_method *method, const struct nlsar_pass *pass,
                                  struct area area)
{
    const struct nlsar_sizes *patches = &pass->patches;
    const int sums = patches->count * sum_words(method);
    const int item_pixels = sums <= 20 ? 4 : sums <= 42 ? 2 : 1;
    const bool is_large = device->nvidia_capability && item_pixels < 4;
    const int rows = is_large ? 16 : 8;
    int length = snprintf(
        options, size,
        "%s -DITEM_PIXELS=%d -DGROUP_ROWS=%d -DLOCAL_BYTES=%d -DREACH=%d -DMARGIN=%d -DHALVES=",
        device->nvidia_capability ? " -cl-denorms-are-zero -cl-nv-maxrregcount=128" : "",
        item_pixels, rows, (is_large ? 47 : 31) << 10, nlsar_window_reach(method, pass),
        patches->values[patches->count - 1] / 2);
    for (int i = 0; i < patches->count; i++)
        length += snprintf(options + length, size - length, "%d,", patches->values[i] / 2);
    return (
        struct grid){ { DIV_UP(area.width, GROUP_WIDTH), DIV_UP(area.height, item_pixels * rows) },
                      { GROUP_WIDTH, rows } };
}

cl_program nlsar_sweep_program(struct device *device, const struct nlsar_method *method,
                               const struct nlsar_pass *pass, struct area area, struct grid *grid)
{
    char options[OPTIONS_SIZE];
    const int length = snprintf(options, sizeof options, "-DCHANNELS=%d -DFRINGES=%d -DPATCHES=%d",
                                method->channels, method->fringe_step > 0, pass->patches.count);
    const size_t left = sizeof options - length;
    *grid = device->schedule == SCHEDULE_GPU
                ? plan_gpu_sweep(options + length, left, device, method, pass, area)
                : plan_cpu_sweep(options + length, left, method, pass, area);
    return program_get(device, sweep_source, options);
}
