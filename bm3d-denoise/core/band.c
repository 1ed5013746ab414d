/* band.c: a band of samples on the device, denoised tile by tile.
 *
 * References, cells and dither are placed by the page's coordinates, and a tile's halo holds all
 * that can affect it, so where the cuts fall does not show in the result. */
#include "band.h"

#include "passes.h"
#include "programs.h"

static cl_program program_for_samples(const struct band_job *job)
{
    return job->design
               ? job->design
               : samples_program(job->queue.device, job->sample_count, job->type, job->result_type);
}

static int enqueue_entry(const struct tile *tile, const struct band_job *job)
{
    const struct planes planes = tile->planes;
    const struct scratch *scratch = tile->scratch;
    struct device *device = tile->queue->device;
    if (LAUNCH(tile->queue, program_for_samples(job), "decode",
               row_grid(device, planes.width, planes.height, planes.channels * planes.frames),
               ARG(job->samples.memory), ARG(job->masks.memory), ARG(job->band),
               ARG(tile->channels), ARG(tile->first_sample), ARG(tile->box), ARG(planes),
               ARG(scratch->signal.memory)))
        return -1;
    return LAUNCH(tile->queue, tile_program(tile), "stabilise",
                  row_grid(device, planes.width, planes.height, planes.frames),
                  ARG(scratch->signal.memory), ARG(tile->channels), ARG(tile->first_sample),
                  ARG(planes), ARG(scratch->noisy.memory));
}

static int enqueue_exit(const struct tile *tile, const struct band_job *job)
{
    const struct planes planes = tile->planes;
    const struct scratch *scratch = tile->scratch;
    struct device *device = tile->queue->device;
    const int width = tile->core.right - tile->core.left,
              height = tile->core.bottom - tile->core.top;
    const struct grid cells = { { DIV_UP(width, CELL), DIV_UP(height, CELL), planes.channels },
                                { device->schedule == SCHEDULE_GPU ? CELL : 1 } };
    if (LAUNCH(tile->queue, tile_program(tile), "destabilise",
               row_grid(device, planes.width, planes.height, 1), ARG(scratch->signal.memory),
               ARG(scratch->noisy.memory), ARG(tile->channels), ARG(tile->first_sample),
               ARG(planes), ARG(scratch->estimate.memory)))
        return -1;
    if (LAUNCH(tile->queue, tile_program(tile), "keep_means", cells, ARG(scratch->signal.memory),
               ARG(tile->channels), ARG(tile->first_sample), ARG(tile->box), ARG(tile->core),
               ARG(planes), ARG(scratch->estimate.memory)))
        return -1;
    return LAUNCH(tile->queue, program_for_samples(job), "encode",
                  row_grid(device, width, height, planes.channels), ARG(job->samples.memory),
                  ARG(job->band), ARG(tile->channels), ARG(tile->first_sample), ARG(tile->box),
                  ARG(tile->core), ARG(planes), ARG(scratch->estimate.memory),
                  ARG(job->result.memory));
}

static int enqueue_tiles(struct band_job *job, const struct treatment *treatment,
                         struct scratch *scratch)
{
    const struct band *band = &job->band;
    struct tile tile = { .queue = &job->queue,
                         .method = &treatment->method,
                         .scratch = scratch,
                         .design = job->design,
                         .channels = job->channels.memory,
                         .first_sample = treatment->sample,
                         .page = { 0, 0, band->width, job->page_height } };
    for (int left = 0; left < band->width; left += job->tile_width) {
        tile.core = (struct box){ left, band->result_top, MIN(left + job->tile_width, band->width),
                                  band->result_top + band->result_height };
        if (tile_place(&tile, band, treatment->count) || enqueue_entry(&tile, job) ||
            passes_enqueue(&tile) || enqueue_exit(&tile, job))
            return -1;
    }
    return 0;
}

static int enqueue_copy(struct band_job *job, int sample)
{
    return LAUNCH(&job->queue, program_for_samples(job), "pass_through",
                  row_grid(job->queue.device, job->band.width, job->band.result_height, 1),
                  ARG(job->samples.memory), ARG(job->band), ARG(sample), ARG(job->result.memory));
}

static int choose_design(struct band_job *job)
{
    job->design = NULL;
    if (!job->queue.device->has_channels)
        return 0;
    for (int i = 0; i < job->treatment_count; i++)
        if (!design_serves(&job->treatments[i].method))
            return 0;
    const struct design design = design_for(job->sample_count, job->type, job->result_type);
    job->design = design_get(job->queue.device, &design);
    return job->design ? 0 : -1;
}

int band_enqueue(struct band_job *job, struct scratch *scratch)
{
    if (choose_design(job) != 0)
        return -1;
    for (int i = 0; i < job->treatment_count; i++) {
        const struct treatment *treatment = &job->treatments[i];
        if (treatment->method.pass_count > 0 ? enqueue_tiles(job, treatment, scratch)
                                             : enqueue_copy(job, treatment->sample))
            return -1;
    }
    return 0;
}
