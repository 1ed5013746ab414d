/* tiles.c: a band of samples on the device, denoised tile by tile.
 *
 * References, cells and dither are placed by the page's coordinates, and a tile's halo holds all
 * that can affect it, so where the cuts fall does not show in the result. */
#include "tiles.h"

#include "kernels.h"

static cl_program program_for_samples(const struct band_job *job)
{
    return samples_program(job->queue.device, job->sample_count, job->type, job->result_type);
}

int tiles_halo(const struct method *method)
{
    int halo = 2 * PATCH; /* for the stand-ins of pixels without data */
    for (int i = 0; i < method->pass_count; i++)
        halo += pass_reach(&method->passes[i]);
    return halo;
}

size_t tiles_bytes_per_pixel(const struct treatment *treatment, int frames)
{
    const struct method *method = &treatment->method;
    int matches = 0;
    for (int i = 0; i < method->pass_count; i++) {
        const struct pass *pass = &method->passes[i];
        matches = MAX(matches, DIV_UP(pass->group, pass->step * pass->step));
    }
    /* Five planes for each channel of each frame, and a guide for each frame. */
    return sizeof(cl_int) * (size_t)((5 * treatment->count + 1) * frames + matches);
}

static void place_planes(struct tile *tile, const struct band *band, int channels)
{
    const struct method *method = tile->method;
    const int halo = tiles_halo(method);
    int right = 0, bottom = 0; /* the page is mirrored outward until the last references fit */
    for (int i = 0; i < method->pass_count; i++) {
        right = MAX(right, last_reference(&method->passes[i], tile->page.right) + PATCH);
        bottom = MAX(bottom, last_reference(&method->passes[i], tile->page.bottom) + PATCH);
    }
    tile->box =
        (struct box){ MAX(tile->core.left - halo, 0), MAX(tile->core.top - halo, 0),
                      MIN(tile->core.right + halo, right), MIN(tile->core.bottom + halo, bottom) };
    const int width = tile->box.right - tile->box.left, height = tile->box.bottom - tile->box.top;
    /* An odd number of cache lines, so that the rows of a patch do not compete for one set. */
    const int pitch = (DIV_UP(width + PATCH + WIDEST_LANES, WIDEST_LANES) | 1) * WIDEST_LANES;
    tile->planes = (struct planes){ .width = width,
                                    .height = height,
                                    .pitch = pitch,
                                    .size = pitch * (height + PATCH),
                                    .channels = channels,
                                    .frames = band->frames,
                                    .own_frame = band->own_frame };
}

static int reserve_planes(const struct tile *tile)
{
    struct scratch *scratch = tile->scratch;
    struct buffer *const buffers[] = { &scratch->signal, &scratch->noisy, &scratch->estimate,
                                       &scratch->sums, &scratch->weights };
    const struct planes *planes = &tile->planes;
    const size_t bytes = sizeof(cl_float) * planes->size * planes->channels * planes->frames;
    for (size_t i = 0; i < ARRAY_LEN(buffers); i++)
        if (buffer_reserve(tile->queue, buffers[i], bytes))
            return -1;
    return buffer_reserve(tile->queue, &scratch->spectrum, sizeof(struct spectrum));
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
    return LAUNCH(tile->queue, planes_program(device), "stabilise",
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
    if (LAUNCH(tile->queue, planes_program(device), "destabilise",
               row_grid(device, planes.width, planes.height, 1), ARG(scratch->signal.memory),
               ARG(scratch->noisy.memory), ARG(tile->channels), ARG(tile->first_sample),
               ARG(planes), ARG(scratch->estimate.memory)))
        return -1;
    if (LAUNCH(tile->queue, planes_program(device), "keep_means", cells,
               ARG(scratch->signal.memory), ARG(tile->channels), ARG(tile->first_sample),
               ARG(tile->box), ARG(tile->core), ARG(planes), ARG(scratch->estimate.memory)))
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
                         .channels = job->channels.memory,
                         .first_sample = treatment->sample,
                         .page = { 0, 0, band->width, job->page_height } };
    for (int left = 0; left < band->width; left += job->tile_width) {
        tile.core = (struct box){ left, band->result_top, MIN(left + job->tile_width, band->width),
                                  band->result_top + band->result_height };
        place_planes(&tile, band, treatment->count);
        if (reserve_planes(&tile) || enqueue_entry(&tile, job) || passes_enqueue(&tile) ||
            enqueue_exit(&tile, job))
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

int tiles_enqueue(struct band_job *job, struct scratch *scratch)
{
    for (int i = 0; i < job->treatment_count; i++) {
        const struct treatment *treatment = &job->treatments[i];
        if (treatment->method.pass_count > 0 ? enqueue_tiles(job, treatment, scratch)
                                             : enqueue_copy(job, treatment->sample))
            return -1;
    }
    return 0;
}

void scratch_release(struct queue *queue, struct scratch *scratch)
{
    struct buffer *const buffers[] = { &scratch->signal,  &scratch->noisy,   &scratch->estimate,
                                       &scratch->sums,    &scratch->weights, &scratch->guide,
                                       &scratch->matches, &scratch->spectrum };
    for (size_t i = 0; i < ARRAY_LEN(buffers); i++)
        buffer_release(queue, buffers[i]);
}
