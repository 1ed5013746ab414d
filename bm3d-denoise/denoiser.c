/* denoiser.c: a file's pages through the device, in bands that are read and written meanwhile.
 *
 * A job is a band of whole rows, because that is what a writer takes. Workers read, transfer and
 * write side by side, and take turns at the kernels, which fill the device and share one scratch.
 */
#include "denoiser.h"

#include "channel.h"
#include "cuts.h"
#include "jobs.h"
#include "parallel.h"
#include "progress.h"
#include "tiles.h"

#include <pthread.h>
#include <stdlib.h>

enum { CPU_WORKERS = 2, GPU_WORKERS = 6, MOST_FRAMES = 2 * LARGEST_RADIUS + 1 };

struct worker {
    struct band_job job;
    size_t frames[MOST_FRAMES]; /* page numbers */
};

struct denoiser {
    struct device *device;
    struct scratch scratch;
    pthread_mutex_t scratch_lock;
    int worker_count;
    struct worker workers[GPU_WORKERS];
};

/* The work on one file. */
struct run {
    struct denoiser *denoiser;
    const struct denoise_plan *plan;
    const struct image_info *info;
    struct neighbours *links;
    struct channel *channels; /* one for each of the noise model's */
    size_t page;              /* where the next job starts */
    int row;
};

static bool has_noise(const struct denoise_plan *plan, size_t page, int sample)
{
    const struct channel_noise *noise = noise_of(plan->noise, page, sample);
    return noise && plan->strength > 0 && (noise->gain > 0 || noise->read_variance > 0);
}

bool denoiser_is_joint(const struct denoise_plan *plan, size_t page)
{
    if (plan->channel_mode == CHANNELS_SEPARATE || plan->noise->info->pages[page].channels < 3)
        return false;
    for (int sample = 0; sample < 3; sample++)
        if (!has_noise(plan, page, sample))
            return false;
    return plan->channel_mode == CHANNELS_JOINT || noise_of(plan->noise, page, 0)->survey.is_colour;
}

/* Fills in the job's treatments and channels. Returns whether there is any noise, or -1. */
static int describe_samples(const struct run *run, struct band_job *job)
{
    const struct denoise_plan *plan = run->plan;
    const struct page *page = &run->info->pages[run->page];
    const size_t count = (size_t)page->channels;
    free(job->treatments);
    job->treatments = allocate(run->info->name, count, sizeof *job->treatments);
    if (!job->treatments ||
        buffer_reserve_shared(&job->queue, &job->channels, count * sizeof(struct channel)))
        return -1;
    job->sample_count = page->channels;
    struct channel *channels = job->channels.host;
    bool is_noisy = false;
    for (int sample = 0; sample < page->channels; sample++) {
        if (!has_noise(plan, run->page, sample))
            continue;
        is_noisy = true;
        job->treatments[sample] = TREAT_ALONE;
        channels[sample] =
            run->channels[noise_of(plan->noise, run->page, sample) - plan->noise->channels];
        if (page->has_nodata)
            channels[sample].nodata[0] = level_of(page->nodata);
    }
    if (denoiser_is_joint(plan, run->page))
        job->treatments[0] = TREAT_AS_COLOUR;
    return is_noisy;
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
static int cut_page(const struct run *run, const struct band_job *job, struct cuts *cuts)
{
    const struct denoise_plan *plan = run->plan;
    const struct device *device = run->denoiser->device;
    const struct page *page = &run->info->pages[run->page];
    const int channels = job->treatments[0] == TREAT_AS_COLOUR ? 3 : 1, frames = job->band.frames;
    const size_t most_scratch = MIN(device->largest_buffer, (size_t)4 << 30); /* 32-bit indices */
    const struct demand demand = {
        .width = page->width,
        .height = page->height,
        .halo = tiles_halo(&plan->method),
        .band_pixel_bytes = (pixel_bytes(page) + page->has_mask) * (size_t)frames +
                            pixel_bytes(&plan->result_pages[run->page]),
        .tile_pixel_bytes = tiles_bytes_per_pixel(&plan->method, channels, frames),
        .band_budget = MIN(plan->memory / 4 / (size_t)run->denoiser->worker_count, most_scratch),
        .tile_budget =
            MIN(device->shares_host_memory ? plan->memory / 2 : device->memory / 4, most_scratch)
    };
    const double shortfall = cuts_choose(cuts, &demand);
    if (shortfall <= 1)
        return 0;
    return fail(run->info->name, "rows of %d pixels do not fit the budget; give --memory %.0fM",
                page->width, ceil(shortfall * (double)plan->memory / (1 << 20)) + 1);
}

static int next_band(void *context, int index)
{
    struct run *run = context;
    if (run->page == run->info->page_count)
        return 0;
    const struct denoise_plan *plan = run->plan;
    const struct page *page = &run->info->pages[run->page];
    struct worker *worker = &run->denoiser->workers[index];
    struct band_job *job = &worker->job;
    struct band *band = &job->band;
    *band = (struct band){ .width = page->width,
                           .result_top = run->row,
                           .page = (int)run->page,
                           .alpha = page->alpha,
                           .has_mask = page->has_mask };
    const int is_noisy = describe_samples(run, job);
    if (is_noisy < 0)
        return -1;
    list_frames(run, worker, is_noisy ? plan->radius : 0);
    struct cuts cuts;
    if (cut_page(run, job, &cuts) ||
        kernels_get(&job->kernels, run->denoiser->device, page, plan->result_pages[run->page].type,
                    is_noisy ? &plan->method : NULL, job->treatments[0] == TREAT_AS_COLOUR))
        return -1;
    const int halo = is_noisy ? tiles_halo(&plan->method) : 0;
    band->result_height = MIN(cuts.band_height, page->height - run->row);
    band->top = MAX(run->row - halo, 0);
    band->height = MIN(run->row + band->result_height + halo, page->height) - band->top;
    job->page_height = page->height;
    job->tile_width = cuts.tile_width;
    job->keeps_means = plan->is_measurement;
    run->row += band->result_height;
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
        struct reader *reader = run->plan->reader;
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

static int denoise_band(void *context, int index)
{
    const struct run *run = context;
    const struct denoise_plan *plan = run->plan;
    struct denoiser *denoiser = run->denoiser;
    struct band_job *job = &denoiser->workers[index].job;
    const size_t bytes = job->band.result_height * row_bytes(&plan->result_pages[job->band.page]);
    if (load_band(run, &denoiser->workers[index]) ||
        buffer_reserve_shared(&job->queue, &job->result, bytes))
        return -1;
    pthread_mutex_lock(&denoiser->scratch_lock);
    const int enqueued =
        tiles_enqueue(job, &plan->method, (float)plan->strength, &denoiser->scratch);
    const int finished = queue_finish(&job->queue);
    pthread_mutex_unlock(&denoiser->scratch_lock);
    if (enqueued || finished || buffer_download(&job->queue, &job->result, bytes))
        return -1;
    return queue_finish(&job->queue);
}

static int write_band(void *context, int index)
{
    const struct run *run = context;
    const struct band_job *job = &run->denoiser->workers[index].job;
    const double of_page =
        (double)(job->band.result_top + job->band.result_height) / job->page_height;
    progress_update((job->band.page + of_page) / (double)run->info->page_count);
    return writer_append(run->plan->writer, job->result.host, job->band.result_height);
}

static double kernel_seconds_so_far(const struct denoiser *denoiser)
{
    double seconds = 0;
    for (int i = 0; i < denoiser->worker_count; i++)
        seconds += denoiser->workers[i].job.queue.kernel_seconds;
    return seconds;
}

int denoiser_run(struct denoiser *denoiser, const struct denoise_plan *plan, double *kernel_seconds)
{
    static const struct job_steps steps = { next_band, denoise_band, write_band };
    struct run run = { .denoiser = denoiser, .plan = plan, .info = reader_info(plan->reader) };
    int status = -1;
    run.links = sequence_link(run.info, plan->axis);
    if (run.links)
        run.channels = allocate(run.info->name, plan->noise->count, sizeof *run.channels);
    if (run.channels) {
        for (size_t i = 0; i < plan->noise->count; i++)
            channel_from_noise(&run.channels[i], &plan->noise->channels[i], plan->is_measurement);
        const double before = kernel_seconds_so_far(denoiser);
        status = jobs_run(&steps, &run, denoiser->worker_count);
        *kernel_seconds += kernel_seconds_so_far(denoiser) - before;
    }
    free(run.channels);
    free(run.links);
    return status;
}

struct denoiser *denoiser_open(struct device *device)
{
    struct denoiser *denoiser = allocate(NULL, 1, sizeof *denoiser);
    if (!denoiser)
        return NULL;
    denoiser->device = device;
    denoiser->scratch_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    denoiser->worker_count = device->shares_host_memory ? CPU_WORKERS : GPU_WORKERS;
    for (int i = 0; i < denoiser->worker_count; i++) {
        if (queue_open(&denoiser->workers[i].job.queue, device)) {
            denoiser_close(denoiser);
            return NULL;
        }
    }
    return denoiser;
}

void denoiser_close(struct denoiser *denoiser)
{
    if (!denoiser)
        return;
    scratch_release(&denoiser->workers[0].job.queue, &denoiser->scratch);
    for (int i = 0; i < denoiser->worker_count; i++) {
        struct band_job *job = &denoiser->workers[i].job;
        struct buffer *const buffers[] = { &job->samples, &job->masks, &job->channels,
                                           &job->result };
        for (size_t j = 0; j < ARRAY_LEN(buffers); j++)
            buffer_release(&job->queue, buffers[j]);
        queue_close(&job->queue);
        free(job->treatments);
    }
    free(denoiser);
}
