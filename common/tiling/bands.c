/* bands.c: the driver that takes a filter over the pages of an image, in bands with halos. */
#include "bands.h"

#include "base/parallel.h"
#include "base/report.h"
#include "base/util.h"

#include <math.h>

/* A driver resets a GPU that also draws the display if a launch takes a few seconds. A launch's
 * time goes with the scratch of its tile, so a small GPU gets small tiles. */
enum { LAUNCH_BYTES_PER_LANE = 128 << 10 };

/* The work on one image. */
struct driver {
    struct context *context;
    const struct band_filter *filter;
    void *state;
    const struct page *pages;
    size_t page_count;
    int workers;
    size_t page; /* where the next band starts */
    int row;
    size_t pages_wanted, pages_done;
};

/* A quarter of the memory is the readers'. Up to the filter's share is the scratch of devices that
 * work in the host's memory; a GPU's is in its own. The rest holds bands, which kernels index with
 * 32 bits. */
struct band_budget band_budget(const struct context *context, const struct band_filter *filter,
                               const struct device *device, int workers)
{
    const struct worker_pool *pool = context->pool;
    const size_t memory = context->memory;
    const size_t ample = filter->ample_scratch ? filter->ample_scratch : memory;
    const double share = filter->scratch_share > 0 ? filter->scratch_share : 0.5;
    const size_t host_scratch = MIN((size_t)(share * (double)memory), pool->host_sharers * ample);
    const size_t rest = memory - memory / READER_SHARE - host_scratch;
    const size_t bands =
        filter->band_share > 0 ? MIN(rest, (size_t)(filter->band_share * (double)memory)) : rest;
    return (struct band_budget){
        .band = MIN(bands / (size_t)workers, MIN(device->largest_buffer, (size_t)4 << 30)),
        .scratch = pool_scratch_budget(pool, device, host_scratch),
        .launch = device->kind == DEVICE_GPU
                      ? (size_t)device->arithmetic_lanes * LAUNCH_BYTES_PER_LANE
                      : SIZE_MAX,
        .memory = memory,
        .band_multiple = pool->device_count
    };
}

/* Equal pieces, as few as `room` allows; each but a single one has a halo on both sides. */
static int piece_size(int size, double room, int halo, int cell)
{
    if (size <= room)
        return ROUND_UP(size, cell);
    const int largest = MAX((int)((room - 2 * halo) / cell), 1) * cell;
    return ROUND_UP(DIV_UP(size, DIV_UP(size, largest)), cell);
}

int band_cut(struct band *band, const struct band_budget *budget, struct tiling_spec tiling,
             const char *name)
{
    const int width = tiling.width, height = tiling.height, halo = tiling.halo;
    const int cell = tiling.cell, slack = tiling.slack;
    const double band_rows = (double)budget->band / (double)tiling.band_pixel_bytes / width;
    const double most_area = (double)budget->scratch / (double)tiling.tile_pixel_bytes;
    const double least_side = 4 * halo + cell + slack; /* or the halos would be most of the work */
    const double area =
        fmin(most_area, fmax((double)budget->launch / (double)tiling.tile_pixel_bytes,
                             least_side * least_side));
    /* A square tile has the least halo, unless the page is narrower than that square. GPUs allow
     * 65,535 work-groups down a grid. */
    const double tile_rows = fmin(fmax(sqrt(area), area / (width + slack)) - slack, 32768);
    int band_height = piece_size(height, fmin(band_rows, tile_rows), halo, cell);
    if (budget->band_multiple > 1) {
        const int bands = ROUND_UP(DIV_UP(height, band_height), budget->band_multiple);
        band_height = ROUND_UP(DIV_UP(height, bands), cell);
    }
    const int rows = MIN(band_height + 2 * halo, height);
    band->tile_width = piece_size(width, area / (rows + slack) - slack, halo, cell);
    const int columns = MIN(band->tile_width + 2 * halo, width);
    const double excess =
        fmax(rows / band_rows, (double)(rows + slack) * (columns + slack) / most_area);
    if (excess > 1)
        return fail(name, "rows of %d pixels do not fit the budget; give --memory %.0fM", width,
                    ceil(excess * (double)budget->memory / (1 << 20)) + 1);
    band->result_height = MIN(band_height, height - band->result_top);
    band->top = MAX(band->result_top - halo, 0);
    band->height = MIN(band->result_top + band->result_height + halo, height) - band->top;
    return 0;
}

int band_reserve(struct band *band, size_t sample_bytes, size_t mask_bytes, size_t result_bytes)
{
    band->sample_bytes = sample_bytes;
    band->mask_bytes = mask_bytes;
    band->result_bytes = result_bytes;
    if (buffer_reserve_shared(&band->queue, &band->samples, sample_bytes) != 0 ||
        buffer_reserve_shared(&band->queue, &band->masks, mask_bytes) != 0)
        return -1;
    return buffer_reserve_shared(&band->queue, &band->result, result_bytes);
}

/* The same rows of several pages. */
struct reading {
    struct band *band;
    struct reader *reader;
    const size_t *pages;
    size_t bytes, mask_bytes; /* of each */
};

static int read_page(void *data, size_t i)
{
    const struct reading *reading = data;
    const struct band *band = reading->band;
    const size_t page = reading->pages[i];
    const struct region region = { 0, band->top, reader_info(reading->reader)->pages[page].width,
                                   band->height };
    if (reader_read(reading->reader, page, region,
                    (char *)band->samples.host + i * reading->bytes) != 0)
        return -1;
    return reading->mask_bytes
               ? reader_read_mask(reading->reader, page, region,
                                  (uint8_t *)band->masks.host + i * reading->mask_bytes)
               : 0;
}

int band_read(struct band *band, struct reader *reader, const size_t *pages, size_t count,
              const struct page *output, size_t output_count)
{
    const struct page *page = &reader_info(reader)->pages[band->page];
    const size_t bytes = band->height * row_bytes(page);
    const size_t mask_bytes = page->has_mask ? (size_t)band->height * page->width : 0;
    if (band_reserve(band, count * bytes, count * mask_bytes,
                     output_count * band->result_height * row_bytes(output)) != 0)
        return -1;
    /* Bands of few pages are read side by side already. Those of a volume have few workers. */
    enum { PAGES_A_THREAD = 8 };
    struct reading reading = { band, reader, pages, bytes, mask_bytes };
    return parallel_for(count, (int)MIN(count / PAGES_A_THREAD, (size_t)processor_count()),
                        read_page, &reading);
}

int band_upload(struct band *band)
{
    if (buffer_upload(&band->queue, &band->samples, band->sample_bytes) != 0 ||
        buffer_upload(&band->queue, &band->masks, band->mask_bytes) != 0)
        return -1;
    band->sample_bytes = band->mask_bytes = 0;
    return 0;
}

int band_process(struct worker_pool *pool, const struct band_filter *filter, void *state,
                 struct band *band, size_t page_pixels)
{
    struct queue *queue = &band->queue;
    if (band_upload(band) != 0 || queue_finish(queue) != 0)
        return -1;
    const int status = filter->enqueue(state, band, pool_borrow_scratch(pool, queue, page_pixels));
    if (pool_return_scratch(pool, queue) != 0 || status != 0 ||
        buffer_download(queue, &band->result, band->result_bytes) != 0)
        return -1;
    return queue_finish(queue);
}

void band_release(void *worker)
{
    struct band *band = worker;
    buffer_release(&band->queue, &band->samples);
    buffer_release(&band->queue, &band->masks);
    buffer_release(&band->queue, &band->result);
}

static int next_band(void *context, void *worker)
{
    struct driver *driver = context;
    struct band *band = worker;
    while (driver->page < driver->page_count && driver->pages[driver->page].is_skipped)
        driver->page++;
    if (driver->page == driver->page_count)
        return 0;
    struct band_budget budget =
        band_budget(driver->context, driver->filter, band->queue.device, driver->workers);
    if (driver->page_count > 1) /* the devices take a page each */
        budget.band_multiple = 1;
    band->page = driver->page;
    band->result_top = driver->row;
    if (driver->filter->cut(driver->state, band, &budget) != 0)
        return -1;
    driver->row = (driver->row + band->result_height) % driver->pages[band->page].height;
    driver->page += driver->row == 0;
    return 1;
}

static int run_band(void *context, void *worker)
{
    const struct driver *driver = context;
    struct band *band = worker;
    const struct page *page = &driver->pages[band->page];
    if (driver->filter->read(driver->state, band) != 0)
        return -1;
    return band_process(driver->context->pool, driver->filter, driver->state, band,
                        (size_t)page->width * page->height);
}

static int commit_band(void *context, void *worker)
{
    struct driver *driver = context;
    struct band *band = worker;
    const int rows = band->result_top + band->result_height;
    const int height = driver->pages[band->page].height;
    context_progress(driver->context, ((double)driver->pages_done + (double)rows / height) /
                                          (double)driver->pages_wanted);
    driver->pages_done += rows == height;
    return driver->filter->write(driver->state, band);
}

int bands_run(struct context *context, const struct band_filter *filter, void *state,
              const struct page *pages, size_t page_count, int workers)
{
    static const struct pool_steps steps = { next_band, run_band, commit_band };
    struct driver driver = { .context = context,
                             .filter = filter,
                             .state = state,
                             .pages = pages,
                             .page_count = page_count,
                             .workers = MIN(workers, context->pool->count) };
    for (size_t i = 0; i < page_count; i++)
        driver.pages_wanted += !pages[i].is_skipped;
    return pool_run(context->pool, &steps, &driver, driver.workers);
}
