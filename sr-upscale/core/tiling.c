/* tiling.c: layers through the device, tile by tile, for several workers. */
#include "tiling.h"

#include <math.h>
#include <stdlib.h>

/* GPUs allow 65,535 work-groups down a grid, and the filters' tables grow with a tile's sides. */
enum { SMALLEST_TILE = 128, LARGEST_TILE = 8192 };

static void release_worker(void *worker)
{
    struct band *band = worker;
    buffer_release(&band->queue, &band->samples);
    buffer_release(&band->queue, &band->masks);
    buffer_release(&band->queue, &band->result);
}

static void release_scratch(struct queue *queue, void *memory)
{
    struct scratch *scratch = memory;
    buffer_release(queue, &scratch->pool);
    tables_release(&scratch->tables);
}

const struct pool_spec upscaler_pool_spec = { .cpu_workers = 2,
                                              .gpu_workers = 4,
                                              .worker_size = sizeof(struct worker),
                                              .release_worker = release_worker,
                                              .scratch_size = sizeof(struct scratch),
                                              .release_scratch = release_scratch };

/* The first channel's recipe asks for the most: the others are the same or only interpolate. */
static void plan_first_channel(struct tile *tile, const struct upscaler *upscaler,
                               const struct layer *layer, struct area area)
{
    struct recipe recipe;
    recipe_make(&recipe, &upscaler->method, layer, 0);
    tile_plan(tile, &recipe, layer, area);
}

struct region upscaler_source(const struct upscaler *upscaler, const struct layer *layer, int top,
                              int bottom)
{
    struct tile tile;
    plan_first_channel(&tile, upscaler, layer, (struct area){ 0, top, 1, bottom });
    return (struct region){ 0, tile.top, layer->from.width, tile.bottom - tile.top };
}

/* The next smaller size of equal pieces. */
static int smaller_piece(int size, int piece)
{
    const int count = DIV_UP(size, piece);
    return MIN(ROUND_UP(DIV_UP(size, count + 1 + count / 8), RUN_COLUMNS), piece - RUN_COLUMNS);
}

/* Of --memory, a quarter is the reader's, an eighth holds bands and the rest is scratch. A GPU's
 * scratch is in its own memory, which leaves more for bands, though less if a CPU works beside it.
 */
static int cut_for(struct device *const *devices, int count, const struct upscaler *upscaler,
                   struct layer *layer, bool is_banded, const char *name)
{
    const struct worker_pool *pool = upscaler->pool;
    const double memory = (double)upscaler->memory;
    const bool is_led_by_host = pool->devices[0]->shares_host_memory;
    const double bands = memory * (is_led_by_host ? 0.125 : pool->host_sharers ? 0.4 : 0.75);
    const size_t host_scratch = (size_t)(memory * (is_led_by_host ? 0.55 : 0.3));
    double pool_budget = INFINITY, band_budget = bands / pool->count;
    for (int i = 0; i < count; i++) {
        const double most =
            fmin((double)devices[i]->largest_buffer, 0x1p32) * 0.75; /* 32-bit offsets */
        const size_t scratch = pool_scratch_budget(pool, devices[i], host_scratch);
        pool_budget = fmin(pool_budget, fmin((double)scratch, most));
        band_budget = fmin(band_budget, most);
    }
    const int width = layer->to.width, height = layer->to.height;
    int across = ROUND_UP(DIV_UP(width, DIV_UP(width, LARGEST_TILE)), RUN_COLUMNS);
    const int band_count =
        ROUND_UP(DIV_UP(height, LARGEST_TILE), is_banded ? pool->device_count : 1);
    int down = ROUND_UP(DIV_UP(height, band_count), RUN_COLUMNS);
    for (;;) {
        struct tile tile; /* one in the middle, with a halo all round */
        const int left = MAX(width - across, 0) / 2, top = MAX(height - down, 0) / 2;
        plan_first_channel(
            &tile, upscaler, layer,
            (struct area){ left, top, MIN(left + across, width), MIN(top + down, height) });
        const size_t band_bytes =
            (tile.bottom - tile.top) *
                (row_bytes(&layer->from) + (size_t)layer->from.has_mask * layer->from.width) +
            MIN(down, height) * row_bytes(&layer->to);
        const double band_excess = is_banded ? (double)band_bytes / band_budget : 0;
        const double excess =
            fmax(band_excess, (double)tile.pool_words * sizeof(cl_float) / pool_budget);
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
                width, ceil(1.25 * excess * memory / (1 << 20)));
    }
}

int upscaler_cut(const struct upscaler *upscaler, struct layer *layer, bool is_banded,
                 const char *name)
{
    return cut_for(upscaler->pool->devices, upscaler->pool->device_count, upscaler, layer,
                   is_banded, name);
}

int upscaler_reserve(struct band *band, size_t sample_bytes, size_t mask_bytes, size_t result_bytes)
{
    band->sample_bytes = sample_bytes;
    band->mask_bytes = mask_bytes;
    band->result_bytes = result_bytes;
    if (buffer_reserve_shared(&band->queue, &band->samples, sample_bytes) ||
        buffer_reserve_shared(&band->queue, &band->masks, mask_bytes))
        return -1;
    return buffer_reserve_shared(&band->queue, &band->result, result_bytes);
}

static int enqueue_channels(const struct upscaler *upscaler, struct band *band,
                            struct scratch *scratch, const struct layer *layer, int channel,
                            int rows)
{
    const int bottom = MIN(band->result_top + rows, layer->to.height), width = layer->to.width;
    recipe_make(&scratch->recipe, &upscaler->method, layer, channel);
    for (int y = band->result_top; y < bottom; y += layer->tile_height) {
        for (int x = 0; x < width; x += layer->tile_width) {
            const struct area area = { x, y, MIN(x + layer->tile_width, width),
                                       MIN(y + layer->tile_height, bottom) };
            tile_plan(&scratch->tile, &scratch->recipe, layer, area);
            if (kernels_enqueue(band, scratch, layer, channel))
                return -1;
        }
    }
    return 0;
}

/* Alpha comes first, since premultiplied colour is multiplied by it. */
static int enqueue_layer(const struct upscaler *upscaler, struct band *band,
                         struct scratch *scratch, const struct layer *layer, int rows)
{
    const int alpha = layer->from.alpha;
    if (alpha >= 0 && enqueue_channels(upscaler, band, scratch, layer, alpha, rows))
        return -1;
    for (int channel = 0; channel < layer->from.channels;) {
        if (channel != alpha && enqueue_channels(upscaler, band, scratch, layer, channel, rows))
            return -1;
        channel += channel == alpha ? 1 : scratch->recipe.channels;
    }
    return 0;
}

int upscaler_enlarge(struct upscaler *upscaler, struct band *band, const struct layer *layers,
                     int count, int rows)
{
    struct queue *queue = &band->queue;
    if (buffer_upload(queue, &band->samples, band->sample_bytes) ||
        buffer_upload(queue, &band->masks, band->mask_bytes) || queue_finish(queue))
        return -1;
    struct scratch *scratch =
        pool_borrow_scratch(upscaler->pool, queue, (size_t)layers->to.width * layers->to.height);
    int enqueued = 0;
    for (int i = 0; i < count && enqueued == 0; i++)
        enqueued = enqueue_layer(upscaler, band, scratch, &layers[i], rows);
    if (pool_return_scratch(upscaler->pool, queue) || enqueued ||
        buffer_download(queue, &band->result, band->result_bytes))
        return -1;
    return queue_finish(queue);
}
