/* corrections.c: the dark pattern and the stripes of a band, on its device.
 *
 * This is part of reading a band, so the device works on other bands while the host fits stripes.
 */
#include "corrections.h"

#include "base/report.h"
#include "bm3d-denoise/sensor/stripe_fit.h"
#include "programs.h"

#include <string.h>

size_t bm3d_corrections_pixel_bytes(const struct bm3d_params *params, const struct page *page,
                                    int frames)
{
    const size_t plane = sizeof(cl_float) * page->channels;
    return (params->dark ? plane : 0) + (params->stripes ? DIV_UP(plane * frames, SEGMENT) : 0);
}

/* Camera frames are one band each, so a worker seldom needs other rows than it has. */
int bm3d_upload_pattern(struct bm3d_worker *worker, const struct bm3d_dark *dark)
{
    struct band *band = &worker->band;
    const struct bm3d_pattern_key key = { dark->checksum, bm3d_dark_plane(dark, worker->input->c),
                                          band->top, band->height };
    worker->layout.has_pattern = true;
    if (memcmp(&key, &worker->pattern_key, sizeof key) == 0)
        return 0;
    worker->pattern_key.height = 0;
    const size_t count = (size_t)dark->width * band->height, bytes = count * sizeof(float);
    if (buffer_reserve_shared(&band->queue, &worker->pattern, dark->samples * bytes))
        return -1;
    for (size_t i = 0; i < (size_t)dark->samples; i++)
        memcpy((float *)worker->pattern.host + i * count,
               dark->patterns + ((key.plane + i) * dark->height + band->top) * dark->width, bytes);
    if (buffer_upload(&band->queue, &worker->pattern, dark->samples * bytes))
        return -1;
    worker->pattern_key = key;
    return 0;
}

/* Fills in the offsets of the rows or of the columns, on the host. */
static int measure_lines(struct bm3d_worker *worker, bool are_rows, const char *name)
{
    struct queue *queue = &worker->band.queue;
    const struct page *page = worker->input;
    const int lines = are_rows ? page->height : page->width;
    const int planes = worker->slab.frames * page->channels;
    /* Room for a vector past the last line, and an odd number of cache lines. */
    const struct segments segments = { .lines = lines,
                                       .count = (are_rows ? page->width : page->height) / SEGMENT,
                                       .pitch =
                                           ((DIV_UP(lines, WIDEST_LANES) + 1) | 1) * WIDEST_LANES };
    if (segments.count == 0 || lines < 2)
        return 0;
    const size_t plane_bytes = sizeof(cl_float) * segments.pitch * planes;
    cl_program program = bm3d_stripes_program(queue->device, page->channels, page->type);
    if (buffer_reserve(queue, &worker->means, segments.count * plane_bytes) ||
        buffer_reserve_shared(queue, &worker->steps, 2 * plane_bytes) ||
        LAUNCH(queue, program, are_rows ? "average_rows" : "average_columns",
               are_rows ? row_grid(queue->device, segments.count, lines, planes)
                        : row_grid(queue->device, lines, segments.count, planes),
               BAND_INPUT_ARGUMENTS(worker), ARG(segments), ARG(worker->means.memory)) ||
        LAUNCH(queue, program, "find_steps", row_grid(queue->device, lines - 1, 1, planes),
               ARG(worker->means.memory), ARG(segments), ARG(worker->channels.memory),
               ARG(worker->steps.memory)) ||
        buffer_download(queue, &worker->steps, 2 * plane_bytes) || queue_finish(queue))
        return -1;
    const struct channel *channels = worker->channels.host;
    for (size_t plane = 0; plane < (size_t)planes; plane++) {
        const float *steps = (const float *)worker->steps.host + plane * 2 * segments.pitch;
        float *offsets = (float *)worker->stripes.host + plane * (page->height + page->width);
        if (bm3d_fit_stripes(offsets + (are_rows ? 0 : page->height), lines, steps,
                             steps + segments.pitch, channels[plane % page->channels].unit.exact,
                             name))
            return -1;
    }
    return 0;
}

static size_t stripe_bytes(const struct bm3d_worker *worker)
{
    const struct page *page = worker->input;
    return sizeof(cl_float) * worker->slab.frames * page->channels *
           (worker->band.height + page->width);
}

int bm3d_measure_stripes(struct bm3d_worker *worker, enum bm3d_stripes stripes, const char *name)
{
    struct band *band = &worker->band;
    const size_t bytes = stripe_bytes(worker);
    if (band_upload(band) || buffer_reserve_shared(&band->queue, &worker->stripes, bytes))
        return -1;
    memset(worker->stripes.host, 0, bytes);
    if (((stripes & BM3D_ROWS) && measure_lines(worker, true, name)) ||
        ((stripes & BM3D_COLUMNS) && measure_lines(worker, false, name)))
        return -1;
    worker->layout.has_stripes = true;
    return buffer_upload(&band->queue, &worker->stripes, bytes);
}

float *bm3d_copy_stripes(const struct bm3d_worker *worker, const char *name)
{
    float *copy = allocate(name, stripe_bytes(worker), 1);
    return copy ? memcpy(copy, worker->stripes.host, stripe_bytes(worker)) : NULL;
}

int bm3d_upload_stripes(struct bm3d_worker *worker, float *const *copies)
{
    struct band *band = &worker->band;
    const struct page *page = worker->input;
    if (buffer_reserve_shared(&band->queue, &worker->stripes, stripe_bytes(worker)))
        return -1;
    float *to = worker->stripes.host;
    for (int frame = 0; frame < worker->slab.frames; frame++) {
        const float *from = copies[worker->pages[frame]];
        for (int sample = 0; sample < page->channels;
             sample++, from += page->height + page->width) {
            to = mempcpy(to, from + band->top, sizeof *to * band->height);
            to = mempcpy(to, from + page->height, sizeof *to * page->width);
        }
    }
    worker->layout.has_stripes = true;
    return buffer_upload(&band->queue, &worker->stripes, stripe_bytes(worker));
}

void bm3d_corrections_release(struct bm3d_worker *worker)
{
    struct buffer *const buffers[] = { &worker->pattern, &worker->stripes, &worker->means,
                                       &worker->steps };
    for (size_t i = 0; i < ARRAY_LEN(buffers); i++)
        buffer_release(&worker->band.queue, buffers[i]);
}
