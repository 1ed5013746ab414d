/* gop.h: the frames of one job into records, at the qualities that the goal calls for. */
#ifndef FRACTAL_GOP_H
#define FRACTAL_GOP_H

#include "encode.h"
#include "fractal-encode/core/workers.h"
#include "lookahead.h"

/* What all the runs of a video share. */
struct run_plan {
    const struct task *task;
    const struct encode_options *options;
    struct shape shape;
    int lanes;           /* 1 with --bpp, where a frame's bytes decide the next one's quality */
    uint64_t file_bytes; /* besides the pictures; the first run pays for them */
};

/* Takes the run that the feed has started in the worker's frames, and fills in its records and its
 * yield. */
int run_encode(const struct run_plan *plan, struct feed *feed, struct encoding_worker *worker);

#endif
