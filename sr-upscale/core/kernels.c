/* kernels.c: the launch of each operation of a graph. */
#include "kernels.h"

#include "fusion.h"
#include "opencl/program.h"
#include "tiling/samples.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

EMBED(samples_source, "sr-upscale/kernels/samples.cl");
EMBED(deblock_source, "sr-upscale/kernels/deblock.cl");
EMBED(groups_source, "sr-upscale/kernels/programs/groups.cl");
EMBED(matches_source, "sr-upscale/kernels/programs/matches.cl");
EMBED(planes_source, "sr-upscale/kernels/programs/planes.cl");
EMBED(temporal_source, "sr-upscale/kernels/programs/temporal.cl");

enum { MOST_ARGUMENTS = 16 };

static const struct {
    const char *name;
    int results, sources; /* planes that it takes */
} kernels[] = {
    [DECODE] = { "decode", 2, 0 },
    [FILL_HOLES] = { "fill_holes", 1, 4 },
    [FIND_LUMA] = { "find_luma", 4, 3 },
    [DEBLOCK] = { "deblock", 1, 1 },
    [FIND_COLOURS] = { "find_colours", 3, 3 },
    [RESAMPLE] = { "resample", 2, 2 },
    [BLEND] = { "blend", 1, 5 },
    [MEASURE_CONTRAST] = { "measure_contrast", 1, 1 },
    [CLEAR_SUMS] = { "clear_sums", 1, 0 },
    [SUM_CHANGES] = { "sum_changes", 1, 3 },
    [APPLY_CHANGES] = { "apply_changes", 1, 5 },
    [MEASURE_NOISE] = { "measure_noise", 1, 1 },
    [INTERPOLATE_NOISE] = { "interpolate_noise", 1, 3 },
    [FIND_BOUNDS] = { "find_bounds", 4, 1 },
    [FIND_EXCESS] = { "find_excess", 1, 3 },
    [SHARE_EXCESS] = { "share_excess", 1, 3 },
    [ENCODE] = { "encode", 0, 4 },
    [TRACK] = { "track", 1, 2 },
    [RETRACK] = { "retrack", 1, 3 },
    [POOL_MOTION] = { "pool_motion", 1, 1 },
    [MEASURE_DETAIL] = { "measure_detail", 1, 1 },
    [TAKE_SAMPLES] = { "take_samples", 1, 5 },
    [MEASURE_BLOCKS] = { "measure_blocks", 1, 3 },
    [JUDGE_BLOCKS] = { "judge_blocks", 1, 2 },
    [AVERAGE_NOISE] = { "average_noise", 1, 3 },
    [WEIGH_SAMPLES] = { "weigh_samples", 1, 2 },
    [PROJECT] = { "project", 1, 4 },
    [WIDEN_BOUNDS] = { "widen_bounds", 2, 3 },
};

/* One operation, for one tile of one channel. */
struct kernel_call {
    struct band *band;
    struct sr_scratch *scratch;
    const struct sr_layer *layer;
    const struct sr_operation *operation;
    struct area area;
    int channel, slice;
};

static cl_program program_for(const struct kernel_call *call)
{
    struct device *device = call->band->queue.device;
    const struct sr_layer *layer = call->layer;
    const enum sr_kernel kernel = call->operation->kernel;
    if (kernel == DEBLOCK || kernel == FIND_COLOURS)
        return program_get(device, deblock_source, "");
    if (kernel == DECODE || kernel == ENCODE)
        return samples_program_get(device, samples_source, layer->from.channels, layer->from.type,
                                   layer->to.type);
    if (kernel >= TRACK)
        return program_get(device, temporal_source, "");
    const struct sr_pass *pass = call->operation->pass;
    if (!pass)
        return program_get(device, planes_source, "");
    char options[48];
    snprintf(options, sizeof options, "-DMATCHES=%d -DSEARCH_WORDS=%d", pass->match_count,
             pass->search_words);
    return program_get(device, pass->match_count == GROUP_PATCHES ? groups_source : matches_source,
                       options);
}

/* The arena, the area and the planes, and then the kernel's own arguments. */
#define LAUNCH_WITH(call, grid, ...)                                                               \
    launch_kernel(call, grid, (const struct argument[]){ __VA_ARGS__, { 0, NULL } })

static int launch_kernel(const struct kernel_call *call, struct grid grid,
                         const struct argument *own)
{
    const struct sr_operation *operation = call->operation;
    const int results = kernels[operation->kernel].results;
    struct plane planes[2 * MOST_OPERANDS];
    struct argument arguments[MOST_ARGUMENTS] = { ARG(call->scratch->arena.memory),
                                                  ARG(call->area) };
    int count = 2;
    for (int i = 0; i < results + kernels[operation->kernel].sources; i++) {
        const int plane = i < results ? operation->results[i] : operation->sources[i - results];
        planes[i] =
            slice_of(call->scratch->tile.planes[plane], call->slice, MAX(operation->slices, 1));
        arguments[count++] = ARG(planes[i]);
    }
    while (own && own->size)
        arguments[count++] = *own++;
    return launch(&call->band->queue, program_for(call), kernels[operation->kernel].name, grid,
                  arguments);
}

static struct channel_view view_of(const struct kernel_call *call)
{
    const struct sr_layer *layer = call->layer;
    const struct page *page = &layer->from;
    const bool has_alpha = page->alpha >= 0 && call->channel != page->alpha;
    const int frame = call->operation->slices ? call->slice : layer->centre;
    return (struct channel_view){ .start = (long)(layer->start + frame * layer->frame_step),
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
                                  .is_copy = sr_layer_is_copy(layer),
                                  .has_sentinels = sr_layer_has_sentinels(layer, call->channel),
                                  .has_holes = sr_layer_has_holes(layer, call->channel),
                                  .nodata = page->has_nodata ? (float)page->nodata : NAN,
                                  .ceiling = sr_layer_ceiling(layer, call->channel) };
}

/* For kernels that use FOR_PIXELS. */
static struct grid pixel_grid(const struct kernel_call *call)
{
    const struct device *device = call->band->queue.device;
    const int rows = device->schedule == SCHEDULE_GPU ? GPU_ROWS : CPU_ROWS;
    return row_grid(device, call->area.right - call->area.left,
                    DIV_UP(call->area.bottom - call->area.top, rows), 1);
}

static int launch_resample(const struct kernel_call *call, bool is_gpu)
{
    const struct sr_filter *filters = call->operation->filters;
    struct device *device = call->band->queue.device;
    struct sr_tables *tables = &call->scratch->tables;
    sr_tables_trim(tables);
    const struct sr_table *across =
        sr_tables_get(tables, device, &filters[0],
                      sr_runs_covering(RUN_COLUMNS, call->area.left, call->area.right));
    const struct sr_table *down = sr_tables_get(
        tables, device, &filters[1], sr_runs_covering(RUN_ROWS, call->area.top, call->area.bottom));
    if (!across || !down)
        return -1;
    /* As many runs as the strip holds the source of, which on a GPU starts at a whole vector. */
    const int columns = is_gpu ? GPU_STRIP - (GPU_COLUMNS - 1) : CPU_STRIP;
    int runs =
        1 + (int)(MAX(columns - across->taps.span - 1, 0) / (RUN_COLUMNS * filters[0].axis.step));
    if (is_gpu)
        runs = MIN(runs, GPU_STRIP / RUN_COLUMNS);
    const struct area made = sr_filter_source(filters, call->area);
    const int combination = call->operation->combination;
    const struct plane *planes = call->scratch->tile.planes;
    cl_int2 strides;
    for (int i = 0; i < 2; i++) {
        const int *pair = i ? call->operation->results : call->operation->sources;
        strides.s[i] = combination == BOTH ? planes[pair[1]].offset - planes[pair[0]].offset
                                           : planes[pair[0]].pitch;
    }
    const struct grid grid = { { DIV_UP(across->runs.count, runs), down->runs.count,
                                 combination == BOTH ? 2 : call->operation->slices },
                               { is_gpu ? GPU_STRIP / GPU_COLUMNS : 1 } };
    return LAUNCH_WITH(call, grid, ARG(across->memory), ARG(across->taps), ARG(down->memory),
                       ARG(down->taps), ARG(runs), ARG(combination), ARG(made), ARG(strides));
}

static int launch_deblock(const struct kernel_call *call, bool is_gpu)
{
    /* The planes hold B - Y and R - Y, which are these multiples of Cb and Cr. */
    static const float units[] = { 1, 1.772F, 1.402F };
    const int component = call->operation->channel, adds_input = component == 0;
    const uint16_t *steps = call->layer->jpeg.steps[component];
    const float coarseness = (float)(steps[1] + steps[2] + steps[8] + steps[9] + steps[16]) / 5;
    const float strength = component == 0 ? 0.85F : 0.45F; /* the decoder has smoothed the colour */
    struct quantiser quantiser;
    for (int i = 0; i < 64; i++) {
        const float threshold = strength * powf(coarseness, 0.15F) * powf(steps[i], 0.7F);
        quantiser.per_threshold[i] = 1 / (units[component] * threshold);
        quantiser.limits[i] = 0.3F * units[component] * (float)steps[i];
    }
    const int side = 8 * (GRID_BLOCKS - 1);
    const struct grid grid = { { DIV_UP(call->area.right - call->area.left, side),
                                 DIV_UP(call->area.bottom - call->area.top, side) },
                               { is_gpu ? GRID_BLOCKS * GRID_BLOCKS : 1 } };
    return LAUNCH_WITH(call, grid, ARG(quantiser), ARG(adds_input));
}

/* The dictionary of some rows of blocks, and then their search. */
static int launch_search(const struct kernel_call *call, bool is_gpu)
{
    const struct sr_operation *operation = call->operation;
    const struct search *search = &operation->search;
    const struct plane *planes = call->scratch->tile.planes;
    const struct area area = call->area, windows = sr_windows(*search, area);
    struct plane records = planes[operation->results[1]];
    records.top = windows.top;
    struct queue *queue = &call->band->queue;
    cl_program program = program_for(call);
    const struct grid patches = { { DIV_UP(windows.right - windows.left,
                                           is_gpu ? GPU_GROUP : CPU_DICTIONARY_COLUMNS),
                                    DIV_UP(windows.bottom - windows.top, DICTIONARY_ROWS) },
                                  { is_gpu ? GPU_GROUP : 1 } };
    if (LAUNCH(queue, program, "make_dictionary", patches, ARG(call->scratch->arena.memory),
               ARG(windows), ARG(records), ARG(planes[operation->sources[2]])))
        return -1;
    const struct grid blocks = { { DIV_UP((area.right - area.left) / BLOCK_COLUMNS,
                                          is_gpu ? GPU_BLOCKS : 1),
                                   (area.bottom - area.top) / BLOCK_ROWS },
                                 { is_gpu ? GPU_GROUP : 1 } };
    /* Windows are at most a block apart. */
    const size_t width = (GPU_BLOCKS - 1) * BLOCK_COLUMNS * CELL_SIDE + search->window[0];
    const struct argument stage = { width * WINDOW_UNIT * sizeof(cl_int4), NULL };
    return LAUNCH(queue, program, "match", blocks, ARG(call->scratch->arena.memory), ARG(area),
                  ARG(planes[operation->results[0]]), ARG(planes[operation->sources[0]]),
                  ARG(records), ARG(planes[operation->sources[1]]), ARG(*search), stage);
}

static int launch_match(const struct kernel_call *call, bool is_gpu)
{
    const int rows = sr_strip_rows(call->layer, call->operation->search);
    struct kernel_call strip = *call;
    for (; strip.area.top < call->area.bottom; strip.area.top += rows) {
        strip.area.bottom = MIN(strip.area.top + rows, call->area.bottom);
        if (launch_search(&strip, is_gpu))
            return -1;
    }
    return 0;
}

/* How many rows of blocks apart the windows of `cells` have no pixel in common. */
static int rows_apart(struct search search, struct area cells)
{
    int apart = 1;
    for (int row = cells.top / BLOCK_ROWS; row + apart < cells.bottom / BLOCK_ROWS;) {
        if (window_start(search, 1, row + apart) - window_start(search, 1, row) >=
            search.window[1] + PATCH_SIDE - 1)
            row++;
        else
            apart++;
    }
    return apart;
}

/* A GPU adds with atomics. A CPU takes turns, each for rows of blocks that do not overlap. */
static int launch_sum_changes(const struct kernel_call *call, bool is_gpu)
{
    const struct search search = call->operation->search;
    struct sr_operation clear = *call->operation;
    clear.kernel = CLEAR_SUMS;
    struct kernel_call part = *call;
    part.operation = &clear;
    part.area = sr_window_pixels(search, call->area);
    if (launch_kernel(&part, pixel_grid(&part), NULL))
        return -1;
    const int turns = is_gpu ? 1 : rows_apart(search, call->area), row_step = turns * BLOCK_ROWS;
    const size_t pixels =
        (size_t)(search.window[0] + PATCH_SIDE - 1) * (search.window[1] + PATCH_SIDE - 1);
    const struct argument windows = { 2 * pixels * sizeof(cl_float), NULL };
    part = *call;
    for (int turn = 0; turn < turns; turn++, part.area.top += BLOCK_ROWS) {
        const struct grid grid = { { is_gpu ? (part.area.right - part.area.left) / BLOCK_COLUMNS
                                            : 1,
                                     DIV_UP(part.area.bottom - part.area.top, row_step) },
                                   { is_gpu ? BLOCK_QUERIES : 1 } };
        if (LAUNCH_WITH(&part, grid, ARG(search), ARG(call->operation->strength), ARG(row_step),
                        windows))
            return -1;
    }
    return 0;
}

static int launch_operation(const struct kernel_call *call)
{
    const struct sr_operation *operation = call->operation;
    const struct sr_layer *layer = call->layer;
    const struct band *band = call->band;
    const bool is_gpu = band->queue.device->schedule == SCHEDULE_GPU;
    const int width = call->area.right - call->area.left,
              height = call->area.bottom - call->area.top;
    const struct grid rows = pixel_grid(call);
    const struct mapping across = sr_axis_mapping(operation->axes[0]),
                         down = sr_axis_mapping(operation->axes[1]);
    const struct channel_view view = view_of(call);
    switch (operation->kernel) {
    case DECODE:
        return LAUNCH_WITH(call, rows, ARG(band->samples.memory), ARG(band->masks.memory),
                           ARG(view));
    case DEBLOCK:
        return launch_deblock(call, is_gpu);
    case RESAMPLE:
        return launch_resample(call, is_gpu);
    case MATCH:
        return launch_match(call, is_gpu);
    case BLEND:
        return LAUNCH_WITH(call, row_grid(band->queue.device, width, height / CELL_SIDE, 1),
                           ARG(across), ARG(down), ARG(operation->search.replaces));
    case SUM_CHANGES:
        return launch_sum_changes(call, is_gpu);
    case APPLY_CHANGES:
        return LAUNCH_WITH(call, rows, ARG(operation->search), ARG(operation->strength));
    case FIND_BOUNDS: {
        const struct sample_info *type = &sample_info[layer->to.type];
        const bool is_unbounded = !type->is_integer || view.is_premultiplied;
        const float lowest = is_unbounded ? -INFINITY : (float)type->lowest,
                    highest = fminf(is_unbounded ? INFINITY : (float)type->highest, view.ceiling);
        return LAUNCH_WITH(call, rows, ARG(lowest), ARG(highest));
    }
    case INTERPOLATE_NOISE:
    case FIND_EXCESS:
        return LAUNCH_WITH(call, rows, ARG(across), ARG(down));
    case ENCODE: {
        const int has_bounds = operation->sources[1] != 0, has_shares = operation->sources[3] != 0;
        return LAUNCH_WITH(call, rows, ARG(across), ARG(down), ARG(band->samples.memory),
                           ARG(band->result.memory), ARG(view), ARG(has_bounds), ARG(has_shares));
    }
    default:
        if (operation->kernel >= TRACK)
            return LAUNCH_WITH(call,
                               sr_fusion_grid(band->queue.device, operation, call->area, rows),
                               ARG(operation->temporal));
        return launch_kernel(call, rows, NULL);
    }
}

int sr_kernels_enqueue(struct band *band, struct sr_scratch *scratch, const struct sr_layer *layer,
                       int channel)
{
    /* A little more, since the next tile may be aligned less well. */
    const size_t bytes = scratch->tile.arena_words * sizeof(cl_float);
    if (bytes > scratch->arena.size &&
        buffer_reserve(&band->queue, &scratch->arena, bytes + bytes / 16))
        return -1;
    int status = 0;
    queue_begin_series(&band->queue);
    for (int i = 0; i < scratch->graph.operation_count && status == 0; i++) {
        const struct sr_operation *operation = &scratch->graph.operations[i];
        struct kernel_call call = {
            band, scratch, layer, operation, scratch->tile.areas[i], channel + operation->channel, 0
        };
        const int launches = operation->kernel == RESAMPLE ? 1 : MAX(operation->slices, 1);
        for (; call.slice < launches && status == 0; call.slice++)
            status = launch_operation(&call);
    }
    queue_end_series(&band->queue);
    return status;
}
