/* band.c: a band of samples on the device, denoised tile by tile.
 *
 * References, cells and dither are placed by the page's coordinates, and a tile's halo holds all
 * that can affect it, so where the cuts fall does not show in the result. */
#include "band.h"

#include "programs.h"

/* What the kernels of samples.cl need. */
struct conversion {
    const struct bm3d_worker *worker;
    cl_program program;
};

static int enqueue_decode(const struct bm3d_tile *tile, const struct conversion *conversion)
{
    const struct planes planes = tile->planes;
    return LAUNCH(
        tile->queue, conversion->program, "decode",
        row_grid(tile->queue->device, planes.width, planes.height, planes.channels * planes.frames),
        BAND_INPUT_ARGUMENTS(conversion->worker), ARG(tile->first_sample), ARG(tile->box),
        ARG(planes), ARG(tile->scratch->signal.memory));
}

/* Corrects the change to each cell for saturation and for its mean, and adds it to the samples. The
 * cells' bounds take the place of the sums. */
static int enqueue_encode(const struct bm3d_tile *tile, const struct conversion *conversion)
{
    const struct planes planes = tile->planes;
    const struct bm3d_scratch *scratch = tile->scratch;
    const struct band *band = &conversion->worker->band;
    const struct device *device = tile->queue->device;
    const struct box interior = tile->interior;
    const int width = interior.right - interior.left, height = interior.bottom - interior.top;
    const int own_planes = planes.channels * planes.own_count;
    const struct grid cells = { { DIV_UP(width, CELL), DIV_UP(height, CELL), own_planes },
                                { device->schedule == SCHEDULE_GPU ? CELL : 1 } };
    struct grid deep_cells = cells;
    deep_cells.groups[2] = (size_t)planes.channels * DIV_UP(planes.own_count, CELL_DEPTH);
    if (LAUNCH(tile->queue, conversion->program, "keep_saturated", cells,
               BAND_INPUT_ARGUMENTS(conversion->worker), ARG(tile->first_sample), ARG(tile->box),
               ARG(interior), ARG(planes), ARG(scratch->signal.memory),
               ARG(scratch->estimate.memory), ARG(scratch->sums.memory)) ||
        LAUNCH(tile->queue, tile->program, "keep_means", deep_cells, ARG(scratch->signal.memory),
               ARG(tile->channels), ARG(tile->first_sample), ARG(tile->box), ARG(interior),
               ARG(planes), ARG(scratch->estimate.memory)))
        return -1;
    return LAUNCH(tile->queue, conversion->program, "encode",
                  row_grid(device, width, height, own_planes),
                  BAND_INPUT_ARGUMENTS(conversion->worker), ARG(tile->first_sample), ARG(tile->box),
                  ARG(interior), ARG(planes), ARG(scratch->estimate.memory),
                  ARG(scratch->sums.memory), ARG(band->result.memory));
}

static int enqueue_tiles(struct bm3d_tile *tile, const struct conversion *conversion)
{
    const struct band *band = &conversion->worker->band;
    const struct band_layout *layout = &conversion->worker->layout;
    tile->program = tile->streams ? conversion->program : bm3d_planes_program(band->queue.device);
    const int bottom = band->result_top + band->result_height;
    const int tile_height = conversion->worker->tile_height;
    for (int top = band->result_top; top < bottom; top += tile_height) {
        for (int left = 0; left < layout->width; left += band->tile_width) {
            const struct box interior = { left, top, MIN(left + band->tile_width, layout->width),
                                          MIN(top + tile_height, bottom) };
            if (bm3d_tile_place(tile, interior) || enqueue_decode(tile, conversion) ||
                bm3d_enqueue_stabilise(tile) || bm3d_enqueue_passes(tile) ||
                bm3d_enqueue_spots(tile) || bm3d_enqueue_destabilise(tile) ||
                enqueue_encode(tile, conversion))
                return -1;
        }
    }
    return 0;
}

static int enqueue_copy(const struct bm3d_tile *tile, const struct conversion *conversion)
{
    const struct band *band = &conversion->worker->band;
    return LAUNCH(tile->queue, conversion->program, "pass_through",
                  row_grid(tile->queue->device, conversion->worker->layout.width,
                           band->result_height, tile->slab.own_count),
                  BAND_INPUT_ARGUMENTS(conversion->worker), ARG(tile->first_sample),
                  ARG(band->result.memory));
}

static bool is_corrected(const struct bm3d_worker *worker)
{
    return worker->layout.has_pattern || worker->layout.has_stripes;
}

static bool can_stream(const struct bm3d_worker *worker, const struct bm3d_plan *plan)
{
    bool can = worker->band.queue.device->has_channels && !is_corrected(worker);
    struct bm3d_method method;
    for (int sample = 0; can && sample < worker->input->channels; sample += method.channels) {
        method = bm3d_plan_method(plan, worker->band.page, sample);
        can = bm3d_design_serves(&method);
    }
    return can;
}

int bm3d_band_enqueue(struct bm3d_worker *worker, const struct bm3d_plan *plan,
                      struct bm3d_scratch *scratch)
{
    struct band *band = &worker->band;
    const struct page *page = worker->input;
    struct bm3d_tile tile = { .queue = &band->queue,
                              .scratch = scratch,
                              .streams = can_stream(worker, plan),
                              .channels = worker->channels.memory,
                              .page_width = page->width,
                              .page_height = page->height,
                              .slab = worker->slab };
    struct device *device = band->queue.device;
    const enum sample_type in = page->type, out = worker->output->type;
    const struct conversion conversion = {
        worker, tile.streams
                    ? bm3d_streaming_program(device, page->channels, in, out)
                    : bm3d_samples_program(device, page->channels, in, out, is_corrected(worker))
    };
    if (!conversion.program)
        return -1;
    for (; tile.first_sample < page->channels; tile.first_sample += tile.method.channels) {
        tile.method = bm3d_plan_method(plan, band->page, tile.first_sample);
        if (tile.method.pass_count > 0 ? enqueue_tiles(&tile, &conversion)
                                       : enqueue_copy(&tile, &conversion))
            return -1;
    }
    return 0;
}
