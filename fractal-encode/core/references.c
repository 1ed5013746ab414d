/* references.c: the pictures that a device keeps for others to be predicted from. */
#include "reconstruct.h"

#include <string.h>

static int make_reference(struct frac_recon *recon, struct frac_reference *reference,
                          cl_mem picture)
{
    const struct frac_shape shape = recon->shape;
    struct grid grid = frac_recon_grid(recon);
    grid.groups[0] += 2 * MARGIN / SQUARE;
    grid.groups[1] += 2 * MARGIN / SQUARE;
    if (buffer_reserve(&recon->queue, &reference->phases,
                       at_depth(shape, (size_t)plane_of(shape, shape.planes).reference_start)) ||
        buffer_reserve(&recon->queue, &reference->pyramid, frac_pyramid_bytes(shape)))
        return -1;
    return LAUNCH(&recon->queue, frac_recon_program(recon, PROGRAM_REFERENCE), "interpolate", grid,
                  ARG(shape), ARG(picture), ARG(reference->phases.memory),
                  ARG(reference->pyramid.memory));
}

/* A fade makes a reference of its own, so that no search and no prediction need know of it. */
int frac_recon_choose_references(struct frac_recon *recon, const struct frac_picture_header *header)
{
    const int count = header->flags & PICTURE_IS_KEY       ? 0
                      : header->flags & PICTURE_IS_BETWEEN ? 2
                                                           : 1;
    memset(recon->sides, 0, sizeof recon->sides);
    if (count == 0)
        recon->order = (struct frac_order){ 0 };
    for (int side = 0; side < count; side++) {
        recon->sides[side] = recon->references[side ? recon->order.held : 0];
        if (memcmp(&header->fades[side], &(struct frac_fade){ 0 }, sizeof(struct frac_fade)) == 0)
            continue;
        if (LAUNCH_ON_SQUARES(recon, PROGRAM_REFERENCE, "fade", ARG(header->fades[side]),
                              ARG(recon->sides[side].phases.memory), ARG(recon->spare.memory)) ||
            make_reference(recon, &recon->faded[side], recon->spare.memory))
            return -1;
        recon->sides[side].phases = recon->faded[side].phases;
        recon->sides[side].pyramid = recon->faded[side].pyramid;
    }
    return 0;
}

int frac_recon_update_references(struct frac_recon *recon)
{
    const struct frac_picture_header *header = &recon->code->host.header;
    struct frac_reference *references = recon->references;
    frac_order_add(&recon->order, header->ahead);
    struct frac_reference *kept = &references[header->ahead ? recon->order.held : 0];
    if (header->flags & PICTURE_IS_REFERENCE && make_reference(recon, kept, recon->picture.memory))
        return -1;
    if (header->flags & PICTURE_IS_REFERENCE && recon->zoom.fields.memory) {
        const struct buffer unused = kept->zoomed;
        kept->zoomed = recon->zoom.picture;
        recon->zoom.picture = unused;
    }
    while (frac_order_pop(&recon->order)) {
        const struct frac_reference unused = references[0];
        references[0] = references[recon->order.held + 1];
        references[recon->order.held + 1] = unused;
    }
    return 0;
}

int frac_recon_save_reference(struct frac_recon *recon)
{
    const struct frac_fade none = { 0 };
    if (buffer_reserve(&recon->queue, &recon->saved, recon->spare.size) != 0)
        return -1;
    return LAUNCH_ON_SQUARES(recon, PROGRAM_REFERENCE, "fade", ARG(none),
                             ARG(recon->references->phases.memory), ARG(recon->saved.memory));
}

int frac_recon_restore_reference(struct frac_recon *recon)
{
    recon->order = (struct frac_order){ 0 };
    return make_reference(recon, recon->references, recon->saved.memory);
}

static void release(struct queue *queue, struct frac_reference *references, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        buffer_release(queue, &references[i].phases);
        buffer_release(queue, &references[i].pyramid);
        buffer_release(queue, &references[i].zoomed);
    }
}

void frac_recon_release_references(struct frac_recon *recon)
{
    release(&recon->queue, recon->references, ARRAY_LEN(recon->references));
    buffer_release(&recon->queue, &recon->saved);
    release(&recon->queue, recon->faded, ARRAY_LEN(recon->faded));
}
