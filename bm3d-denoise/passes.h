/* passes.h: BM3D itself, on planes whose noise has variance 1. */
#ifndef CLPIX_BM3D_PASSES_H
#define CLPIX_BM3D_PASSES_H

#include "buffer.h"
#include "method.h"

/* Device memory for one tile at a time. */
struct scratch {
    struct buffer signal, noisy, estimate, sums, weights, guide, matches, spectrum;
};

/* One or three channels of a part of a page, on their way through the kernels. */
struct tile {
    struct queue *queue;
    const struct method *method;
    struct scratch *scratch;
    cl_mem channels; /* a struct channel for each sample of a pixel */
    int first_sample;
    struct box page; /* extended to the right and downward, so that the last references fit */
    struct box box;  /* what the planes cover */
    struct box core; /* what they are to yield */
    struct planes planes;
};

/* Enqueues every pass, from scratch->noisy to scratch->estimate. */
int passes_enqueue(const struct tile *tile);

/* The corner of the last reference along a side of `size` pixels. */
int last_reference(const struct pass *pass, int size);

#endif
