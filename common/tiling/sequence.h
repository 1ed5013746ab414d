/* sequence.h: each page's neighbours in time or depth. */
#ifndef CLPIX_SEQUENCE_H
#define CLPIX_SEQUENCE_H

#include "image/reader.h"

enum sequence_axis { SEQUENCE_Z, SEQUENCE_T, SEQUENCE_EITHER };

/* The pages that share a page's series, its channel and its place on the other axis, in order. */
struct sequence {
    const size_t *pages;
    int length, index; /* the latter of the page itself */
};

/* One entry a page, to be freed. */
struct sequence *find_sequences(const struct image_info *info, enum sequence_axis axis);

#endif
