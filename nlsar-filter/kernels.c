/* kernels.c: the programs, each built when it is first asked for. */
#include "kernels.h"

#include "program.h"

EMBED(lanes_source, "cl/lanes.h");
EMBED(layout_source, "nlsar-filter/layout.h");
EMBED(planes_source, "nlsar-filter/planes.cl");
EMBED(streams_source, "nlsar-filter/streams.cl");
EMBED(coding_source, "nlsar-filter/coding.cl");
EMBED(quicklook_source, "nlsar-filter/quicklook.cl");
EMBED(matrix_source, "nlsar-filter/matrix.cl");
EMBED(guide_source, "nlsar-filter/guide.cl");
EMBED(fringes_source, "nlsar-filter/fringes.cl");
EMBED(estimate_source, "nlsar-filter/estimate.cl");
EMBED(sweep_source, "nlsar-filter/sweep.cl");

enum { OPTIONS_SIZE = 256 };

static cl_program matrix_program(struct device *device, const char *const *sources,
                                 const struct method *method)
{
    char options[OPTIONS_SIZE];
    snprintf(options, sizeof options, "-DCHANNELS=%d -DFRINGES=%d", method->channels,
             method->fringe_step > 0);
    return program_get(device, sources, options);
}

cl_program stream_program(struct device *device)
{
    static const char *const sources[] = { lanes_source, layout_source, planes_source,
                                           streams_source, NULL };
    return program_get(device, sources, "");
}

cl_program guide_program(struct device *device, const struct method *method)
{
    static const char *const sources[] = { lanes_source,  layout_source, planes_source,
                                           matrix_source, coding_source, guide_source,
                                           NULL };
    return matrix_program(device, sources, method);
}

cl_program quicklook_program(struct device *device, const struct method *method)
{
    static const char *const sources[] = { lanes_source,  layout_source,    planes_source,
                                           matrix_source, quicklook_source, NULL };
    return matrix_program(device, sources, method);
}

cl_program fringe_program(struct device *device)
{
    static const char *const sources[] = { lanes_source, layout_source, fringes_source, NULL };
    return program_get(device, sources, "");
}

cl_program sweep_program(struct device *device, const struct method *method, int patches,
                         struct area area, struct grid *grid)
{
    static const char *const sources[] = { lanes_source,  layout_source,   planes_source,
                                           matrix_source, estimate_source, sweep_source,
                                           NULL };
    char options[OPTIONS_SIZE];
    int length = snprintf(options, sizeof options, "-DCHANNELS=%d -DFRINGES=%d -DPATCHES=%d",
                          method->channels, method->fringe_step > 0, patches);
    *grid = (struct grid){ .groups = { DIV_UP(area.width, ITEM_SIDE),
                                       DIV_UP(area.height, ITEM_SIDE) } };
    if (device->schedule == SCHEDULE_GPU) {
        /* As many pixels an item as leave its sums in registers. Matrices gain from more items
         * with fewer each, where a group may be so large. */
        const int sums = patches * (2 + method->channels * (method->channels + 1));
        const int rows = device->is_nvidia && method->channels > 1 && sums <= 32 ? 16 : 8;
        const int spots = sums <= 16 && rows == 8 ? 4 : sums <= 42 ? 2 : 1;
        snprintf(options + length, sizeof options - length, " -DSPOTS=%d -DGROUP_ROWS=%d", spots,
                 rows);
        *grid =
            (struct grid){ { DIV_UP(area.width, GROUP_WIDTH), DIV_UP(area.height, spots * rows) },
                           { GROUP_WIDTH, rows } };
    }
    return program_get(device, sources, options);
}
