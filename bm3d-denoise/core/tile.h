/* tile.h: a part of a page as planes of floats on the device, and the stages that work on them. */
#ifndef CLPIX_BM3D_TILE_H
#define CLPIX_BM3D_TILE_H

#include "method.h"
#include "opencl/buffer.h"

/* Device memory for one tile at a time. */
struct bm3d_scratch {
    struct buffer signal, noisy, estimate, sums, weights, guide, matches, spectrum;
};

/* A run of pages along z or t: those that are denoised, and their neighbours. */
struct bm3d_slab {
    int frames, own_frame, own_count;
    int first, length; /* the first frame's place in the whole sequence, and that one's frames */
};

struct bm3d_tile {
    struct queue *queue;
    struct bm3d_scratch *scratch;
    struct bm3d_method method;
    bool streams;       /* through an FPGA's pipeline */
    cl_program program; /* of the kernels on whole planes; if the tile streams, of all */
    cl_mem channels;    /* a struct channel for each sample of a pixel */
    int first_sample;
    int page_width, page_height;
    struct bm3d_slab slab;

    /* From bm3d_tile_place(). */
    struct box interior; /* the pixels whose result is wanted */
    struct box box;      /* those and their halo, which the planes cover */
    struct planes planes;
};

/* The pixels around a tile that decide its result. */
int bm3d_tile_halo(const struct bm3d_method *method);

/* The same in slices; 0 unless patches are cubes. */
int bm3d_tile_depth_halo(const struct bm3d_method *method);

/* The scratch memory that a pixel of a tile or its halo needs. */
size_t bm3d_tile_pixel_bytes(const struct bm3d_method *method, int frames);

/* Lays the planes out around `interior`, and makes room for them. */
int bm3d_tile_place(struct bm3d_tile *tile, struct box interior);

/* The stages, in order. They lead from the scratch's signal to `noisy`, whose noise has variance 1;
 * from that to `estimate`, which gets its faint spots back; and from that to the change to the
 * signal, which takes its place. */
int bm3d_enqueue_stabilise(const struct bm3d_tile *tile);
int bm3d_enqueue_passes(const struct bm3d_tile *tile);
int bm3d_enqueue_spots(const struct bm3d_tile *tile);
int bm3d_enqueue_destabilise(const struct bm3d_tile *tile);

void bm3d_scratch_release(struct queue *queue, void *memory);

#endif
