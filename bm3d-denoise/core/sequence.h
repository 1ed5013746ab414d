/* sequence.h: each page's neighbours in time or depth. */
#ifndef CLPIX_BM3D_SEQUENCE_H
#define CLPIX_BM3D_SEQUENCE_H

#include "image/reader.h"
#include "params.h"

/* Page numbers; a page with no neighbour on one side names itself there. */
struct neighbours {
    size_t before, after;
};

/* One entry a page, to be freed. Neighbours share their series, their channel and their place on
 * the other axis. With AXIS_EITHER, time is followed if the file has it. */
struct neighbours *sequence_link(const struct image_info *info, enum axis axis);

#endif
