/* workers.h: takes jobs through a context's devices, or through the host where there is none. */
#ifndef B3D_WORKERS_H
#define B3D_WORKERS_H

#include "job.h"
#include "tiling/context.h"

enum job_direction { JOBS_ENCODE = 1, JOBS_DECODE = 2 };

/* The archives whose chunks share jobs. They have one method. */
struct workload {
    const char *name; /* for messages */
    unsigned directions;
    const struct b3d_effort *effort;
    struct b3d_method method;
    bool is_lossy;   /* any of them */
    bool is_recoded; /* any; a reader then takes its share of the memory */
    uint64_t stream_bytes;
};

void b3d_workload_add(struct workload *workload, const struct b3d_header *header);

/* The steps get a struct b3d_job as their worker. Only decoding can do without a device. */
int b3d_run_jobs(struct context *context, const struct workload *workload,
                 const struct pool_steps *steps, void *state);

#endif
