/* denoise.c: a file's pages through the device, in bands that are read and written meanwhile.
 *
 * A job is a band of whole rows, because that is what a writer takes. Workers read, transfer and
 * write side by side, and take turns at the kernels, which fill the device and share one scratch.
 */
#include "denoise.h"

#include "band.h"
#include "cli/progress.h"
#include "sequence.h"
#include "tiling/cuts.h"

#include <stdlib.h>

enum { MOST_FRAMES = 2 * LARGEST_RADIUS + 1 };

struct worker {
    struct band_job job;
    size_t frames[MOST_FRAMES]; /* page numbers */
};

/* The work on one file. */
struct run {
    struct worker_pool *pool;
    size_t memory;
    const struct prescription *prescription;
    const struct writer_plan *output;
    const struct image_info *info;
    struct writer *writer;
    struct neighbours *links;
    size_t page; /* where the next job starts */
    int row;
};

static int choose_treatments(const struct run *run, struct band_job *job)
{
    const size_t count = (size_t)job->sample_count;
    free(job->treatments);
    job->treatments = allocate(run->info->name, count, sizeof *job->treatments);
    if (!job->treatments ||
        buffer_reserve_shared(&job->queue, &job->channels, count * sizeof(struct channel)))
        return -1;
    job->treatment_count =
        prescribe(run->prescription, run->page, job->treatments, job->channels.host);
    return 0;
}

static void list_frames(const struct run *run, struct worker *worker, int radius)
{
    struct band *band = &worker->job.band;
    size_t page = run->page;
    for (; band->own_frame < radius && run->links[page].before != page; band->own_frame++)
        page = run->links[page].before;
    worker->frames[band->frames++] = page;
    while (band->frames <= band->own_frame + radius && run->links[page].after != page) {
        page = run->links[page].after;
        worker->frames[band->frames++] = page;
    }
}

/* Of --memory, a quarter is the reader's, a quarter holds bands and half is scratch. A GPU's
 * scratch is in its own memory. */
static int cut_band(const struct run *run, struct band_job *job)
{
    const size_t memory = run->memory;
    const struct device *device = job->queue.device;
    const struct page *page = &run->info->pages[run->page];
    struct band *band = &job->band;
    const size_t most = MIN(device->largest_buffer, (size_t)4 << 30); /* for 32-bit indices */
    struct demand demand = { .width = page->width,
                             .height = page->height,
                             .cell = CELL,
                             .ways = run->info->page_count == 1 ? run->pool->device_count : 1,
                             .slack = 2 * GUIDE_MARGIN,
                             .band_pixel_bytes =
                                 (pixel_bytes(page) + page->has_mask) * (size_t)band->frames +
                                 pixel_bytes(&run->output->pages[run->page]),
                             .band_budget = MIN(memory / 4 / (size_t)run->pool->count, most),
                             .tile_budget = pool_scratch_budget(run->pool, device, memory / 2) };
    for (int i = 0; i < job->treatment_count; i++) {
        const struct treatment *treatment = &job->treatments[i];
        demand.halo = MAX(demand.halo, tile_halo(&treatment->method));
        demand.tile_pixel_bytes =
            MAX(demand.tile_pixel_bytes,
                tile_bytes_per_pixel(&treatment->method, treatment->count, band->frames));
    }
    struct cuts cuts;
    const double shortfall = cuts_choose(&cuts, &demand);
    if (shortfall > 1)
        return fail(run->info->name, "rows of %d pixels do not fit the budget; give --memory %.0fM",
                    page->width, ceil(shortfall * (double)memory / (1 << 20)) + 1);
    band->result_height = MIN(cuts.band_height, page->height - band->result_top);
    band->top = MAX(band->result_top - demand.halo, 0);
    band->height =
        MIN(band->result_top + band->result_height + demand.halo, page->height) - band->top;
    job->tile_width = cuts.tile_width;
    return 0;
}

static int next_band(void *context, void *own)
{
    struct run *run = context;
    if (run->page == run->info->page_count)
        return 0;
    const struct page *page = &run->info->pages[run->page];
    struct worker *worker = own;
    struct band_job *job = &worker->job;
    job->band = (struct band){ .width = page->width,
                               .result_top = run->row,
                               .page = (int)run->page,
                               .alpha = page->alpha,
                               .has_mask = page->has_mask };
    job->page_height = page->height;
    job->sample_count = page->channels;
    job->type = page->type;
    job->result_type = run->output->pages[run->page].type;
    list_frames(run, worker, run->prescription->request->radius);
    if (choose_treatments(run, job) || cut_band(run, job))
        return -1;
    run->row += job->band.result_height;
    if (run->row == page->height) {
        run->page++;
        run->row = 0;
    }
    return 1;
}

static int load_band(const struct run *run, struct worker *worker)
{
    struct band_job *job = &worker->job;
    const struct band *band = &job->band;
    const struct region region = { 0, band->top, band->width, band->height };
    const size_t pixels = (size_t)band->width * (size_t)band->height, frames = (size_t)band->frames;
    const size_t bytes = pixels * pixel_bytes(&run->info->pages[band->page]);
    const size_t mask_bytes = band->has_mask ? pixels : 0;
    if (buffer_reserve_shared(&job->queue, &job->samples, frames * bytes) ||
        buffer_reserve_shared(&job->queue, &job->masks, frames * mask_bytes))
        return -1;
    for (size_t i = 0; i < frames; i++) {
        struct reader *reader = run->output->source;
        if (reader_read(reader, worker->frames[i], region, (char *)job->samples.host + i * bytes) ||
            (band->has_mask && reader_read_mask(reader, worker->frames[i], region,
                                                (uint8_t *)job->masks.host + i * mask_bytes)))
            return -1;
    }
    if (buffer_upload(&job->queue, &job->samples, frames * bytes) ||
        buffer_upload(&job->queue, &job->masks, frames * mask_bytes) ||
        buffer_upload(&job->queue, &job->channels, job->sample_count * sizeof(struct channel)))
        return -1;
    return queue_finish(&job->queue);
}

static int denoise_band(void *context, void *worker)
{
    const struct run *run = context;
    struct band_job *job = worker;
    const struct page *page = &run->output->pages[job->band.page];
    const size_t bytes = job->band.result_height * row_bytes(page);
    if (load_band(run, worker) || buffer_reserve_shared(&job->queue, &job->result, bytes))
        return -1;
    void *scratch = pool_borrow_scratch(run->pool, &job->queue, (size_t)page->width * page->height);
    queue_begin_series(&job->queue);
    const int enqueued = band_enqueue(job, scratch);
    queue_end_series(&job->queue);
    if (pool_return_scratch(run->pool, &job->queue) || enqueued ||
        buffer_download(&job->queue, &job->result, bytes))
        return -1;
    return queue_finish(&job->queue);
}

static int write_band(void *context, void *worker)
{
    const struct run *run = context;
    const struct band_job *job = worker;
    const double of_page =
        (double)(job->band.result_top + job->band.result_height) / job->page_height;
    progress_update((job->band.page + of_page) / (double)run->info->page_count);
    return writer_append(run->writer, job->result.host, job->band.result_height);
}

/* Several single-core devices keep their cores busy with a worker each. With more, one device would
 * often be left with the last two jobs, which are long. */
static int workers_wanted(const struct worker_pool *pool)
{
    const struct device *device = pool->devices[0];
    const bool has_lone_cores = device->kind == DEVICE_CPU && device->compute_units == 1;
    return has_lone_cores && pool->device_count > 1 ? pool->device_count : pool->count;
}

int denoiser_run(struct worker_pool *pool, const struct prescription *prescription,
                 const struct writer_plan *output, size_t memory)
{
    static const struct pool_steps steps = { next_band, denoise_band, write_band };
    struct run run = { .pool = pool,
                       .memory = memory,
                       .prescription = prescription,
                       .output = output,
                       .info = reader_info(output->source),
                       .writer = writer_open(output) };
    if (run.writer)
        run.links = sequence_link(run.info, prescription->request->axis);
    const bool failed = !run.links || pool_run(pool, &steps, &run, workers_wanted(pool)) ||
                        writer_finish(run.writer);
    free(run.links);
    writer_close(run.writer);
    return failed ? -1 : 0;
}

static void release_worker(void *worker)
{
    struct band_job *job = worker;
    struct buffer *const buffers[] = { &job->samples, &job->masks, &job->channels, &job->result };
    for (size_t i = 0; i < ARRAY_LEN(buffers); i++)
        buffer_release(&job->queue, buffers[i]);
    free(job->treatments);
}

const struct pool_spec denoiser_pool_spec = { .cpu_workers = 2,
                                              .gpu_workers = 6,
                                              .worker_size = sizeof(struct worker),
                                              .release_worker = release_worker,
                                              .scratch_size = sizeof(struct scratch),
                                              .release_scratch = scratch_release };
