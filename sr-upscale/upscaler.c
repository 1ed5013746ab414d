/* upscaler.c: layers through the device, tile by tile, for several workers. */
#include "upscaler.h"

#include <math.h>
#include <stdlib.h>

/* GPUs allow 65,535 work-groups down a grid, and the filters' tables grow with a tile's sides. */
enum { CPU_WORKERS = 2, SMALLEST_TILE = 128, LARGEST_TILE = 8192 };

struct upscaler *upscaler_open(struct device *device, const struct method *method, size_t memory)
{
    struct upscaler *upscaler = allocate(NULL, 1, sizeof *upscaler);
    if (!upscaler)
        return NULL;
    upscaler->device = device;
    upscaler->method = *method;
    upscaler->memory = memory;
    upscaler->scratch_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    upscaler->worker_count = device->shares_host_memory ? CPU_WORKERS : MOST_BANDS;
    for (int i = 0; i < upscaler->worker_count; i++) {
        if (queue_open(&upscaler->bands[i].queue, device)) {
            upscaler_close(upscaler);
            return NULL;
        }
    }
    return upscaler;
}

void upscaler_close(struct upscaler *upscaler)
{
    if (!upscaler)
        return;
    buffer_release(&upscaler->bands[0].queue, &upscaler->scratch.pool);
    tables_release(&upscaler->scratch.tables);
    for (struct band *band = upscaler->bands; band < upscaler->bands + MOST_BANDS; band++) {
        buffer_release(&band->queue, &band->samples);
        buffer_release(&band->queue, &band->masks);
        buffer_release(&band->queue, &band->result);
        queue_close(&band->queue);
    }
    free(upscaler);
}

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
 * scratch is in its own memory, which leaves more for bands. */
int upscaler_cut(const struct upscaler *upscaler, struct layer *layer, bool is_banded,
                 const char *name)
{
    const struct device *device = upscaler->device;
    const double memory = (double)upscaler->memory;
    const double most =
        fmin((double)device->largest_buffer, 0x1p32) * 0.75; /* for 32-bit offsets */
    const double pool_budget =
        fmin(device->shares_host_memory ? memory * 0.55 : (double)device->memory / 4, most);
    const double band_budget =
        fmin(memory * (device->shares_host_memory ? 0.125 : 0.75) / upscaler->worker_count, most);
    const int width = layer->to.width, height = layer->to.height;
    int across = ROUND_UP(DIV_UP(width, DIV_UP(width, LARGEST_TILE)), RUN_COLUMNS);
    int down = ROUND_UP(DIV_UP(height, DIV_UP(height, LARGEST_TILE)), RUN_COLUMNS);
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
        if (band_excess > 1 ? down > RUN_COLUMNS : down > MAX(across, SMALLEST_TILE))
            down = smaller_piece(height, down);
        else if (across > SMALLEST_TILE)
            across = smaller_piece(width, across);
        else
            return fail(
                name, "the work on rows of %d pixels does not fit the budget; give --memory %.0fM",
                width, ceil(1.25 * excess * memory / (1 << 20)));
    }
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

static int enqueue_channels(struct upscaler *upscaler, struct band *band, const struct layer *layer,
                            int channel, int rows)
{
    struct scratch *scratch = &upscaler->scratch;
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
static int enqueue_layer(struct upscaler *upscaler, struct band *band, const struct layer *layer,
                         int rows)
{
    const int alpha = layer->from.alpha;
    if (alpha >= 0 && enqueue_channels(upscaler, band, layer, alpha, rows))
        return -1;
    for (int channel = 0; channel < layer->from.channels;) {
        if (channel != alpha && enqueue_channels(upscaler, band, layer, channel, rows))
            return -1;
        channel += channel == alpha ? 1 : upscaler->scratch.recipe.channels;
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
    pthread_mutex_lock(&upscaler->scratch_lock);
    int enqueued = 0;
    for (int i = 0; i < count && enqueued == 0; i++)
        enqueued = enqueue_layer(upscaler, band, &layers[i], rows);
    const int finished = queue_finish(queue);
    pthread_mutex_unlock(&upscaler->scratch_lock);
    if (enqueued || finished || buffer_download(queue, &band->result, band->result_bytes))
        return -1;
    return queue_finish(queue);
}

static double kernel_seconds_so_far(const struct upscaler *upscaler)
{
    double seconds = 0;
    for (int i = 0; i < upscaler->worker_count; i++)
        seconds += upscaler->bands[i].queue.kernel_seconds;
    return seconds;
}

int upscaler_run(struct upscaler *upscaler, const struct job_steps *steps, void *context,
                 int workers, struct task *task)
{
    const double before = kernel_seconds_so_far(upscaler);
    const int status = jobs_run(steps, context, workers);
    task->kernel_seconds += kernel_seconds_so_far(upscaler) - before;
    return status;
}
