/* workers.h: how many workers a file may use, and how many frames each has in flight.
 *
 * The range coder runs on the host, so a GPU has a worker for every processor. */
#ifndef FRACTAL_WORKERS_H
#define FRACTAL_WORKERS_H

#include "fractal-encode/kernels/code.h"
#include "tiling/context.h"

enum { CPU_WORKERS = 6 };

/* A worker has a slot for each frame in flight: the host codes the bits of some while the device
 * works on another. An encoder on a GPU has the most, so as not to wait for a key frame's bits. An
 * image uses only the first. */
enum { USUAL_SLOTS = 2, MOST_SLOTS = 4 };

/* What a worker takes for each sample with one slot, and what a further slot adds; rounded up. */
enum { ENCODER_SAMPLE_BYTES = 28, DECODER_SAMPLE_BYTES = 18, SLOT_SAMPLE_BYTES = 3 };

/* What a video adds: so many references, and two that are faded. */
static inline size_t reference_bytes(struct frac_shape frame, int references)
{
    return (size_t)(references + 2) * (size_t)plane_of(frame, frame.planes).reference_start * 13 /
           12 * (size_t)(frame.depth / 8);
}

int frac_slot_count(const struct context *context, struct frac_shape frame, int most);

struct frac_worker_needs {
    int slots;
    size_t host_bytes, device_bytes;
};

/* How many workers of the context's pool are useful and fit its memory; at least one. 0, after a
 * report against `name`, if one alone exceeds `memory_limit`. */
int frac_worker_count(const struct context *context, struct frac_worker_needs needs,
                      size_t memory_limit, const char *name);

#endif
