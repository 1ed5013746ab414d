/* corrections.h: the dark pattern and the stripes of a band, on its device. */
#ifndef CLPIX_BM3D_CORRECTIONS_H
#define CLPIX_BM3D_CORRECTIONS_H

#include "band.h"

/* What they add to the memory of a band's pixel. */
size_t bm3d_corrections_pixel_bytes(const struct bm3d_params *params, const struct page *page,
                                    int frames);

/* For a band that has been read, and whose channels are on their way to the device. To measure
 * stripes it must be a whole page. `name` is for messages. */
int bm3d_corrections_prepare(struct bm3d_worker *worker, const struct bm3d_params *params,
                             const char *name);

void bm3d_corrections_release(struct bm3d_worker *worker);

#endif
