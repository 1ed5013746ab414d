/* tile.c: where a tile and its halo lie, and the device memory that they take. */
#include "tile.h"

#include "programs.h"

cl_program tile_program(const struct tile *tile)
{
    return tile->design ? tile->design : planes_program(tile->queue->device);
}

int last_reference(const struct pass *pass, int size)
{
    return ROUND_UP(MAX(size - PATCH, 0), pass->step);
}

int tile_halo(const struct method *method)
{
    int halo = 2 * PATCH; /* for the stand-ins of pixels without data */
    for (int i = 0; i < method->pass_count; i++)
        halo += pass_reach(&method->passes[i]);
    return halo;
}

size_t tile_bytes_per_pixel(const struct method *method, int channels, int frames)
{
    int matches = 0;
    for (int i = 0; i < method->pass_count; i++) {
        const struct pass *pass = &method->passes[i];
        matches = MAX(matches, DIV_UP(pass->group, pass->step * pass->step));
    }
    /* Five planes for each channel of each frame, and a guide for each frame. */
    return sizeof(cl_int) * (size_t)((5 * channels + 1) * frames + matches);
}

static void place_planes(struct tile *tile, const struct band *band, int channels)
{
    const struct method *method = tile->method;
    const int halo = tile_halo(method);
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

int tile_place(struct tile *tile, const struct band *band, int channels)
{
    place_planes(tile, band, channels);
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

void scratch_release(struct queue *queue, void *memory)
{
    struct scratch *scratch = memory;
    struct buffer *const buffers[] = { &scratch->signal,  &scratch->noisy,   &scratch->estimate,
                                       &scratch->sums,    &scratch->weights, &scratch->guide,
                                       &scratch->matches, &scratch->spectrum };
    for (size_t i = 0; i < ARRAY_LEN(buffers); i++)
        buffer_release(queue, buffers[i]);
}
