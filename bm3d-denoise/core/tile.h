/* tile.h: where a tile and its halo lie, and the device memory that they take. */
#ifndef CLPIX_BM3D_TILE_H
#define CLPIX_BM3D_TILE_H

#include "method.h"
#include "opencl/buffer.h"

/* Device memory for one tile at a time. */
struct scratch {
    struct buffer signal, noisy, estimate, sums, weights, guide, matches, spectrum;
};

/* One or three channels of a part of a page, on their way through the kernels. */
struct tile {
    struct queue *queue;
    const struct method *method;
    struct scratch *scratch;
    cl_program design; /* holds every kernel if the tile streams; else NULL */
    cl_mem channels;   /* a struct channel for each sample of a pixel */
    int first_sample;
    struct box page;
    struct box box;  /* what the planes cover */
    struct box core; /* what they are to yield */
    struct planes planes;
};

/* The program of the kernels that work pixel by pixel. */
cl_program tile_program(const struct tile *tile);

/* The corner of the last reference along a side of `size` pixels. */
int last_reference(const struct pass *pass, int size);

/* The pixels around a tile that decide its result. */
int tile_halo(const struct method *method);

/* The scratch memory that a pixel of a tile or its halo needs. */
size_t tile_bytes_per_pixel(const struct method *method, int channels, int frames);

/* Fills in `box` and `planes` around the core, and makes room for the planes. */
int tile_place(struct tile *tile, const struct band *band, int channels);

void scratch_release(struct queue *queue, void *memory);

#endif
