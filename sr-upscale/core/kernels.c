/* kernels.c: the launch of each operation of a recipe. */
#include "kernels.h"

#include "opencl/program.h"
#include "tiling/samples.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

EMBED(samples_source, "sr-upscale/kernels/samples.cl");
EMBED(matches_source, "sr-upscale/kernels/programs/matches.cl");
EMBED(planes_source, "sr-upscale/kernels/programs/planes.cl");

enum { MOST_ARGUMENTS = 16 };

static const struct {
    const char *name;
    int results, sources; /* planes that it takes */
} kernels[] = {
    [DECODE] = { "decode", 2, 0 },
    [FILL_HOLES] = { "fill_holes", 1, 4 },
    [FIND_LUMA] = { "find_luma", 4, 3 },
    [RESAMPLE] = { "resample", 2, 2 },
    [MAKE_DICTIONARY] = { "make_dictionary", 1, 1 },
    [MATCH] = { "match", 1, 3 },
    [BLEND] = { "blend", 1, 5 },
    [FIND_GRAIN] = { "find_grain", 1, 1 },
    [SPARE_GRAIN] = { "spare_grain", 1, 3 },
    [FIND_BOUNDS] = { "find_bounds", 4, 1 },
    [FIND_EXCESS] = { "find_excess", 1, 3 },
    [SHARE_EXCESS] = { "share_excess", 1, 3 },
    [ENCODE] = { "encode", 0, 4 },
};

/* One operation on its way to the queue. */
struct call {
    struct band *band;
    struct scratch *scratch;
    const struct layer *layer;
    const struct operation *operation;
    struct area area;
    int channel;
};

static cl_program program_for(const struct call *call)
{
    struct device *device = call->band->queue.device;
    const struct layer *layer = call->layer;
    const enum action action = call->operation->action;
    if (action == DECODE || action == ENCODE)
        return samples_program_get(device, samples_source, layer->from.channels, layer->from.type,
                                   layer->to.type);
    if (action != MATCH && action != BLEND)
        return program_get(device, planes_source, "");
    char options[16];
    snprintf(options, sizeof options, "-DKEPT=%d", call->operation->kept);
    return program_get(device, matches_source, options);
}

/* The pool, the area and the planes, and then the kernel's own arguments. */
#define RUN(call, grid, ...) run(call, grid, (const struct argument[]){ __VA_ARGS__, { 0, NULL } })

static int run(const struct call *call, struct grid grid, const struct argument *own)
{
    const struct operation *operation = call->operation;
    const struct plane *planes = call->scratch->tile.planes;
    struct argument arguments[MOST_ARGUMENTS] = { ARG(call->scratch->pool.memory),
                                                  ARG(call->area) };
    int count = 2;
    for (int i = 0; i < kernels[operation->action].results; i++)
        arguments[count++] = ARG(planes[operation->results[i]]);
    for (int i = 0; i < kernels[operation->action].sources; i++)
        arguments[count++] = ARG(planes[operation->sources[i]]);
    while (own && own->size)
        arguments[count++] = *own++;
    return launch(&call->band->queue, program_for(call), kernels[operation->action].name, grid,
                  arguments);
}

static struct channel_view view_of(const struct call *call)
{
    const struct layer *layer = call->layer;
    const struct page *page = &layer->from;
    const bool has_alpha = page->alpha >= 0 && call->channel != page->alpha;
    struct channel_view view = { .start = (long)layer->start,
                                 .result_start = (long)layer->result_start,
                                 .width = page->width,
                                 .height = page->height,
                                 .top = call->band->top,
                                 .result_width = layer->to.width,
                                 .result_height = layer->to.height,
                                 .result_top = call->band->result_top,
                                 .channel = call->channel,
                                 .alpha = has_alpha ? page->alpha : -1,
                                 .is_premultiplied = has_alpha && page->is_premultiplied,
                                 .has_mask = page->has_mask,
                                 .is_copy = layer_is_copy(layer),
                                 .has_markers = layer_has_markers(layer, call->channel),
                                 .has_holes = layer_has_holes(layer, call->channel),
                                 .ceiling = layer->ceiling };
    const double wide = page->has_nodata ? page->nodata : NAN;
    memcpy(&view.wide_nodata, &wide, sizeof wide);
    view.nodata = (float)wide;
    return view;
}

static int run_resample(const struct call *call, bool is_gpu)
{
    const struct filter *filters = call->operation->filters;
    struct device *device = call->band->queue.device;
    struct tables *tables = &call->scratch->tables;
    tables_trim(tables);
    const struct table *across = tables_get(
        tables, device, &filters[0], runs_covering(RUN_COLUMNS, call->area.left, call->area.right));
    const struct table *down = tables_get(
        tables, device, &filters[1], runs_covering(RUN_ROWS, call->area.top, call->area.bottom));
    if (!across || !down)
        return -1;
    /* As many runs as the strip holds the source of, which on a GPU starts at a whole vector. */
    const int columns = is_gpu ? GPU_STRIP - (GPU_COLUMNS - 1) : CPU_STRIP;
    int runs =
        1 + (int)(MAX(columns - across->taps.span - 1, 0) / (RUN_COLUMNS * filters[0].axis.step));
    if (is_gpu)
        runs = MIN(runs, GPU_STRIP / RUN_COLUMNS);
    const int combination = call->operation->combination;
    const struct grid grid = { { DIV_UP(across->runs.count, runs), down->runs.count,
                                 combination == BOTH ? 2 : 1 },
                               { is_gpu ? GPU_STRIP / GPU_COLUMNS : 1 } };
    return RUN(call, grid, ARG(across->memory), ARG(across->taps), ARG(down->memory),
               ARG(down->taps), ARG(runs), ARG(combination));
}

static int run_match(const struct call *call, bool is_gpu)
{
    const struct area area = call->area;
    const struct grid grid = { { DIV_UP((area.right - area.left) / BLOCK_COLUMNS,
                                        is_gpu ? GPU_BLOCKS : 1),
                                 (area.bottom - area.top) / BLOCK_ROWS },
                               { is_gpu ? GPU_GROUP : 1 } };
    /* Windows are at most a block apart. */
    const size_t width =
        (GPU_BLOCKS - 1) * BLOCK_COLUMNS * CELL_SIDE + call->operation->search.window[0];
    const struct argument stage = { width * WINDOW_UNIT * (CODE_WORDS + 1) * sizeof(cl_int), NULL };
    return RUN(call, grid, ARG(call->operation->search), stage);
}

static int run_operation(const struct call *call)
{
    const struct operation *operation = call->operation;
    const struct layer *layer = call->layer;
    const struct band *band = call->band;
    const bool is_gpu = band->queue.device->schedule == SCHEDULE_GPU;
    const int width = call->area.right - call->area.left,
              height = call->area.bottom - call->area.top;
    const struct grid rows =
        row_grid(band->queue.device, width, DIV_UP(height, is_gpu ? GPU_ROWS : 1), 1);
    const struct mapping across = axis_mapping(operation->axes[0]),
                         down = axis_mapping(operation->axes[1]);
    const struct channel_view view = view_of(call);
    switch (operation->action) {
    case DECODE:
        return RUN(call, rows, ARG(band->samples.memory), ARG(band->masks.memory), ARG(view));
    case RESAMPLE:
        return run_resample(call, is_gpu);
    case MATCH:
        return run_match(call, is_gpu);
    case BLEND:
        return RUN(call, row_grid(band->queue.device, width, height / CELL_SIDE, 1), ARG(across),
                   ARG(down), ARG(operation->search.replaces));
    case FIND_BOUNDS: {
        const struct sample_info *type = &sample_info[layer->to.type];
        const bool is_free = !type->is_integer || view.is_premultiplied;
        const float lowest = is_free ? -INFINITY : (float)type->lowest,
                    highest = is_free ? INFINITY : fminf((float)type->highest, layer->ceiling);
        return RUN(call, rows, ARG(lowest), ARG(highest));
    }
    case SPARE_GRAIN:
    case FIND_EXCESS:
        return RUN(call, rows, ARG(across), ARG(down));
    case ENCODE: {
        const int has_bounds = operation->sources[1] != 0, has_shares = operation->sources[3] != 0;
        return RUN(call, rows, ARG(across), ARG(down), ARG(band->samples.memory),
                   ARG(band->result.memory), ARG(view), ARG(has_bounds), ARG(has_shares));
    }
    default:
        return run(call, rows, NULL);
    }
}

int kernels_enqueue(struct band *band, struct scratch *scratch, const struct layer *layer,
                    int channel)
{
    /* With some to spare, since the next tile may be aligned less well. */
    const size_t bytes = scratch->tile.pool_words * sizeof(cl_float);
    if (bytes > scratch->pool.size &&
        buffer_reserve(&band->queue, &scratch->pool, bytes + bytes / 16))
        return -1;
    int status = 0;
    queue_begin_series(&band->queue);
    for (int i = 0; i < scratch->recipe.operation_count && status == 0; i++) {
        const struct operation *operation = &scratch->recipe.operations[i];
        const struct call call = {
            band, scratch, layer, operation, scratch->tile.areas[i], channel + operation->channel
        };
        status = run_operation(&call);
    }
    queue_end_series(&band->queue);
    return status;
}
