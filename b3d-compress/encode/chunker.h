/* chunker.h: divides a source's stream into chunks. The cuts depend on nothing but the input. */
#ifndef B3D_CHUNKER_H
#define B3D_CHUNKER_H

#include "b3d-compress/core/job.h"
#include "b3d-compress/core/source.h"
#include "b3d-compress/encode/lossy/lossy.h"

/* The first two are set by the caller, and the rest start at 0. */
struct chunker {
    const struct b3d_source *source;
    const struct lossy *lossy; /* or NULL */
    uint64_t offset;           /* the stream is cut up to here */
    size_t piece;
    uint32_t row, x;   /* reached in that piece */
    size_t page_limit; /* the load of each chunk of the current page */
};

/* Adds the next chunk to a job. Returns 1, 0 at the end of the stream, or -1. */
int b3d_chunker_next(struct chunker *chunker, struct b3d_job *job);

#endif
