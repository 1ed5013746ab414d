/* sequence.h: each page's neighbours in time or depth. */
#ifndef CLPIX_BM3D_SEQUENCE_H
#define CLPIX_BM3D_SEQUENCE_H

#include "bm3d-denoise/kernels/layout.h"
#include "denoise.h"

/* Page numbers; a page with no neighbour on one side names itself there. */
struct bm3d_neighbours {
    size_t before, after;
};

/* A page, at index `own`, among its neighbours in order. */
struct bm3d_frames {
    int count, own;
    size_t pages[2 * LARGEST_RADIUS + 1];
};

/* One entry a page, to be freed. Neighbours share their series, their channel and their place on
 * the other axis. */
struct bm3d_neighbours *bm3d_find_neighbours(const struct image_info *info, enum bm3d_axis axis);

/* `page` and up to `radius` neighbours on each side. */
struct bm3d_frames bm3d_frames(const struct bm3d_neighbours *links, size_t page, int radius);

#endif
