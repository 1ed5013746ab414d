/* corrections.h: the dark pattern and the stripes of a band, on its device. */
#ifndef CLPIX_BM3D_CORRECTIONS_H
#define CLPIX_BM3D_CORRECTIONS_H

#include "band.h"

/* What they add to the memory of a band's pixel. */
size_t bm3d_corrections_pixel_bytes(const struct bm3d_params *params, const struct page *page,
                                    int frames);

/* These are for a band that has been read, and whose channels are on their way to the device. */
int bm3d_upload_pattern(struct bm3d_worker *worker, const struct bm3d_dark *dark);

/* The band must be whole pages, and have its pattern. `name` is for messages. */
int bm3d_measure_stripes(struct bm3d_worker *worker, enum bm3d_stripes stripes, const char *name);

/* Those that were measured in a band of one page, for the caller to free. */
float *bm3d_copy_stripes(const struct bm3d_worker *worker, const char *name);

/* Gives any band its part of such copies, which are listed by page. */
int bm3d_upload_stripes(struct bm3d_worker *worker, float *const *copies);

void bm3d_corrections_release(struct bm3d_worker *worker);

#endif
