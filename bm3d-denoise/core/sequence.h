/* sequence.h: each page's neighbours in time or depth. */
#ifndef CLPIX_BM3D_SEQUENCE_H
#define CLPIX_BM3D_SEQUENCE_H

#include "denoise.h"

/* The pages that share a page's series, its channel and its place on the other axis, in order. */
struct bm3d_sequence {
    const size_t *pages;
    int length, index; /* the latter of the page itself */
};

/* One entry a page, to be freed. */
struct bm3d_sequence *bm3d_find_sequences(const struct image_info *info, enum bm3d_axis axis);

#endif
