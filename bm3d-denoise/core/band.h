/* band.h: a band of samples on the device, denoised tile by tile. */
#ifndef CLPIX_BM3D_BAND_H
#define CLPIX_BM3D_BAND_H

#include "plan.h"
#include "sequence.h"
#include "tile.h"
#include "tiling/bands.h"

struct bm3d_worker {
    struct band band;
    const struct page *input, *output;
    struct bm3d_frames frames; /* whose rows the band holds */
    struct buffer channels;    /* a struct channel for each sample of a pixel */
};

/* Enqueues all that leads from the band's samples to its result. */
int bm3d_band_enqueue(struct bm3d_worker *worker, const struct bm3d_plan *plan,
                      struct bm3d_scratch *scratch);

#endif
