/* band.h: a band of samples on the device, denoised tile by tile. */
#ifndef CLPIX_BM3D_BAND_H
#define CLPIX_BM3D_BAND_H

#include "plan.h"
#include "tile.h"
#include "tiling/bands.h"

/* Which rows of which dark pattern. */
struct bm3d_pattern_key {
    uint32_t checksum;
    int plane, top, height;
};

struct bm3d_worker {
    struct band band;
    const struct page *input, *output;
    struct bm3d_slab slab;  /* whose rows the band holds */
    const size_t *pages;    /* of its frames */
    struct buffer channels; /* a struct channel for each sample of a pixel */
    int tile_height;
    struct band_layout layout;

    /* See corrections.h. The last two are for measuring stripes. */
    struct bm3d_pattern_key pattern_key;
    struct buffer pattern, stripes, means, steps;
};

/* For the BAND_INPUT_PARAMETERS of a kernel. */
#define BAND_INPUT_ARGUMENTS(worker)                                                               \
    ARG((worker)->band.samples.memory), ARG((worker)->band.masks.memory),                          \
        ARG((worker)->pattern.memory), ARG((worker)->stripes.memory),                              \
        ARG((worker)->channels.memory), ARG((worker)->layout)

/* Enqueues all that leads from the band's samples to its result. */
int bm3d_band_enqueue(struct bm3d_worker *worker, const struct bm3d_plan *plan,
                      struct bm3d_scratch *scratch);

#endif
