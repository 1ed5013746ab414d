/* tile.c: where a tile and its halo lie, and the device memory that they take. */
#include "tile.h"

int bm3d_tile_halo(const struct bm3d_method *method)
{
    int halo = 2 * PATCH + SPOT_REACH; /* the first for filling in pixels without data */
    for (int i = 0; i < method->pass_count; i++)
        halo += bm3d_pass_reach(&method->passes[i]);
    return halo;
}

int bm3d_tile_depth_halo(const struct bm3d_method *method)
{
    if (!method->passes[0].window_depth)
        return 0;
    int halo = FILL_DEPTH;
    for (int i = 0; i < method->pass_count; i++)
        halo += bm3d_pass_depth_reach(&method->passes[i]);
    return halo;
}

size_t bm3d_tile_pixel_bytes(const struct bm3d_method *method, int frames)
{
    int matches = 0;
    for (int i = 0; i < method->pass_count; i++) {
        const struct bm3d_pass *pass = &method->passes[i];
        const int layers = pass->window_depth ? frames / pass->step + 2 : 1;
        matches = MAX(matches, DIV_UP(pass->group * layers, pass->step * pass->step));
    }
    /* Five planes for each channel of each frame, and a guide for each frame. */
    return sizeof(cl_int) * (size_t)((5 * method->channels + 1) * frames + matches);
}

static void place_planes(struct bm3d_tile *tile)
{
    const struct bm3d_method *method = &tile->method;
    const int halo = bm3d_tile_halo(method);
    int right = 0, bottom = 0; /* the page is mirrored outward until the last references fit */
    for (int i = 0; i < method->pass_count; i++) {
        const int side = bm3d_patch_side(&method->passes[i]);
        right = MAX(right, bm3d_last_reference(&method->passes[i], tile->page_width) + side);
        bottom = MAX(bottom, bm3d_last_reference(&method->passes[i], tile->page_height) + side);
    }
    tile->box = (struct box){ MAX(tile->interior.left - halo, 0), MAX(tile->interior.top - halo, 0),
                              MIN(tile->interior.right + halo, right),
                              MIN(tile->interior.bottom + halo, bottom) };
    const int width = tile->box.right - tile->box.left, height = tile->box.bottom - tile->box.top;
    /* An odd number of cache lines, so that the rows and slices of a patch do not compete for one
     * set. */
    const int pitch = (DIV_UP(width + PATCH + WIDEST_LANES, WIDEST_LANES) | 1) * WIDEST_LANES;
    tile->planes = (struct planes){ .width = width,
                                    .height = height,
                                    .pitch = pitch,
                                    .size = pitch * ((height + PATCH) | 1),
                                    .channels = method->channels,
                                    .frames = tile->slab.frames,
                                    .own_frame = tile->slab.own_frame,
                                    .own_count = tile->slab.own_count,
                                    .is_volume = method->passes[0].window_depth > 0 };
}

int bm3d_tile_place(struct bm3d_tile *tile, struct box interior)
{
    tile->interior = interior;
    place_planes(tile);
    struct bm3d_scratch *scratch = tile->scratch;
    struct buffer *const buffers[] = { &scratch->signal, &scratch->noisy, &scratch->estimate,
                                       &scratch->sums, &scratch->weights };
    const struct planes *planes = &tile->planes;
    const size_t bytes = sizeof(cl_float) * planes->size * planes->channels * planes->frames;
    for (size_t i = 0; i < ARRAY_LEN(buffers); i++)
        if (buffer_reserve(tile->queue, buffers[i], bytes))
            return -1;
    return buffer_reserve(tile->queue, &scratch->spectrum, sizeof(struct spectrum));
}

void bm3d_scratch_release(struct queue *queue, void *memory)
{
    struct bm3d_scratch *scratch = memory;
    struct buffer *const buffers[] = { &scratch->signal,  &scratch->noisy,   &scratch->estimate,
                                       &scratch->sums,    &scratch->weights, &scratch->guide,
                                       &scratch->matches, &scratch->spectrum };
    for (size_t i = 0; i < ARRAY_LEN(buffers); i++)
        buffer_release(queue, buffers[i]);
}
