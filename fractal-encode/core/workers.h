/* workers.h: what each worker of a pool keeps from one job to the next. */
#ifndef FRACTAL_WORKERS_H
#define FRACTAL_WORKERS_H

#include "fractal-encode/decode/zoom.h"
#include "fractal-encode/encode/analyser.h"
#include "fractal-encode/format/header.h"
#include "fractal-encode/yield.h"
#include "frame_buffer.h"

/* A worker takes a video's frames through lanes by turns: the host codes one lane's frame while the
 * device works on the other's. An image uses only the first. */
enum { MOST_LANES = 2 };

/* What a worker takes for each sample, with one lane; rounded up. */
enum { ENCODER_SAMPLE_BYTES = 28, DECODER_SAMPLE_BYTES = 12 };

struct encoding_worker {
    struct analyser analyser;
    struct attempt attempts[MOST_LANES];
    struct learning learning;
    struct bytes records; /* of the job */
    struct yield yield;

    struct image_tile tile;
    uint64_t loaded_tile; /* its number, or 0 */
    struct bytes alpha;

    struct frame_store frames;
};

struct decoding_worker {
    struct canvas canvas;
    struct zoom zoom;
    struct sheet sheets[MOST_LANES];
    struct syntax *syntax; /* NULL until the first job */
    unsigned key_flags;    /* of the last key picture; 0 if there is nothing to refer to */
    struct bytes bodies;   /* of the job's records, end to end */
    struct bytes ends;     /* a size_t for each */
    struct shares shares;

    struct image_tile tile;
    struct frame_store frames;
};

extern const struct pool_spec encoding_pool_spec, decoding_pool_spec;

int affordable_lanes(const struct task *task, struct shape frame);

/* How many of the pool's workers are useful and fit the budget, if each needs `bytes` on the host
 * and `device_bytes` on its device; at least one. 0, after a report, if one is far too many. */
int affordable_workers(const struct task *task, const struct worker_pool *pool, int lanes,
                       size_t bytes, size_t device_bytes);

#endif
