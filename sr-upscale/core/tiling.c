/* tiling.c: the size of a layer's tiles, and a band's way through the device, tile by tile. */
#include "tiling.h"

#include "base/report.h"
#include "base/util.h"
#include "kernels.h"

#include <math.h>

/* GPUs allow 65,535 work-groups down a grid, and the filters' tables grow with a tile's sides. */
enum { SMALLEST_TILE = 128, LARGEST_TILE = 8192 };

enum { TYPICAL_PIXEL_BYTES = 32 }; /* of scratch, for a pixel of the result */

/* Halos are wide, so the scratch gets more of the memory than usual. */
#define SCRATCH_SHARE 0.5625

/* The planes of the tile that is measured may take this much of the scratch, and of the device's
 * largest buffer. The rest is for the filters' tables, and for tiles that are aligned less well. */
#define PLANES_PER_SCRATCH 0.88
#define PLANES_PER_BUFFER 0.75

/* The first channel's graph asks for the most: the others are the same or only interpolate. */
static void plan_first_channel(struct sr_tile *tile, const struct sr_layer *layer, struct area area)
{
    struct sr_graph graph;
    sr_graph_build(&graph, layer, 0);
    sr_tile_plan(tile, &graph, layer, area);
}

void sr_find_input_rows(struct band *band, const struct sr_layer *layer)
{
    struct sr_tile tile;
    const int bottom = band->result_top + band->result_height;
    plan_first_channel(&tile, layer, (struct area){ 0, band->result_top, 1, bottom });
    band->top = tile.top;
    band->height = tile.bottom - tile.top;
}

/* The next smaller size of equal pieces. */
static int smaller_piece(int size, int piece)
{
    const int count = DIV_UP(size, piece);
    return MIN(ROUND_UP(DIV_UP(size, count + 1 + count / 8), RUN_COLUMNS), piece - RUN_COLUMNS);
}

/* Each plane has a halo of its own, so a size is tried by planning a tile in the page's middle. */
int sr_choose_tiles(struct sr_layer *layer, const struct band_budget *budget,
                    const struct device *device, const char *name)
{
    const double arena_budget = fmin(PLANES_PER_SCRATCH * (double)budget->scratch,
                                     PLANES_PER_BUFFER * (double)device->largest_buffer);
    const struct page *from = &layer->from;
    const size_t input_row_bytes =
        (row_bytes(from) + (from->has_mask ? from->width : 0)) * (layer->neighbours + 1);
    const int width = layer->to.width, height = layer->to.height;
    const int side = (int)fmin(sqrt((double)budget->launch / TYPICAL_PIXEL_BYTES), LARGEST_TILE);
    const int band_count = ROUND_UP(DIV_UP(height, side), budget->band_multiple);
    int across = ROUND_UP(DIV_UP(width, DIV_UP(width, side)), RUN_COLUMNS);
    int down = ROUND_UP(DIV_UP(height, band_count), RUN_COLUMNS);
    layer->is_for_gpu = device->schedule == SCHEDULE_GPU;
    for (;;) {
        struct sr_tile tile;
        const int left = MAX(width - across, 0) / 2, top = MAX(height - down, 0) / 2;
        plan_first_channel(
            &tile, layer,
            (struct area){ left, top, MIN(left + across, width), MIN(top + down, height) });
        const size_t band_bytes =
            (tile.bottom - tile.top) * input_row_bytes + MIN(down, height) * row_bytes(&layer->to);
        const double band_excess = (double)band_bytes / (double)budget->band;
        const double excess =
            fmax(band_excess, (double)tile.arena_words * sizeof(cl_float) / arena_budget);
        layer->tile_width = across;
        layer->tile_height = down;
        if (excess <= 1)
            return 0;
        const bool is_narrowest = across <= SMALLEST_TILE;
        if (down > (band_excess > 1 || is_narrowest ? RUN_COLUMNS : across))
            down = smaller_piece(height, down);
        else if (!is_narrowest)
            across = smaller_piece(width, across);
        else
            return fail(
                name, "the work on rows of %d pixels does not fit the budget; give --memory %.0fM",
                width, ceil(1.25 * excess * (double)budget->memory / (1 << 20)));
    }
}

/* For the channels from `channel` on that are enlarged together. */
static int enqueue_channels(struct band *band, struct sr_scratch *scratch,
                            const struct sr_layer *layer, int channel)
{
    const int bottom = MIN(band->result_top + band->result_height, layer->to.height);
    const int width = layer->to.width;
    sr_graph_build(&scratch->graph, layer, channel);
    for (int y = band->result_top; y < bottom; y += layer->tile_height) {
        for (int x = 0; x < width; x += layer->tile_width) {
            const struct area area = { x, y, MIN(x + layer->tile_width, width),
                                       MIN(y + layer->tile_height, bottom) };
            sr_tile_plan(&scratch->tile, &scratch->graph, layer, area);
            if (sr_kernels_enqueue(band, scratch, layer, channel))
                return -1;
        }
    }
    return 0;
}

/* Alpha comes first, since premultiplied colour is multiplied by it. */
static int enqueue_layer(struct band *band, struct sr_scratch *scratch,
                         const struct sr_layer *layer)
{
    const int alpha = layer->from.alpha;
    if (alpha >= 0 && enqueue_channels(band, scratch, layer, alpha))
        return -1;
    for (int channel = 0; channel < layer->from.channels;) {
        if (channel != alpha && enqueue_channels(band, scratch, layer, channel))
            return -1;
        channel += channel == alpha ? 1 : scratch->graph.channels;
    }
    return 0;
}

static int enqueue_band(void *state, struct band *band, void *scratch)
{
    (void)state;
    const struct sr_worker *worker = (struct sr_worker *)band;
    for (int i = 0; i < worker->layer_count; i++)
        if (enqueue_layer(band, scratch, &worker->layers[i]))
            return -1;
    return 0;
}

static void release_scratch(struct queue *queue, void *memory)
{
    struct sr_scratch *scratch = memory;
    buffer_release(queue, &scratch->arena);
    sr_tables_release(&scratch->tables);
}

const struct band_filter sr_band_filter = {
    .spec = { .cpu_workers = 2,
              .gpu_workers = 4,
              .worker_size = sizeof(struct sr_worker),
              .release_worker = band_release,
              .scratch_size = sizeof(struct sr_scratch),
              .release_scratch = release_scratch },
    .scratch_share = SCRATCH_SHARE,
    .enqueue = enqueue_band,
};
