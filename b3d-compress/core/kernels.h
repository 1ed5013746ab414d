/* kernels.h: the engine that runs a job's kernels on an OpenCL device. */
#ifndef B3D_KERNELS_H
#define B3D_KERNELS_H

#include "job.h"
#include "opencl/buffer.h"
#include "opencl/design.h"

/* One of a pool's workers. */
struct b3d_worker {
    struct queue queue;
    struct b3d_job job;
    cl_program encoder, decoder;
    struct buffer buffers[JOB_BUFFERS]; /* behind the job's */
};

/* Finds the programs for the job's method and for these enum job_direction. */
int b3d_worker_prepare(struct b3d_worker *worker, unsigned directions);
void b3d_worker_release(void *released);

/* Lists the design of each preset. */
size_t b3d_list_designs(struct design designs[MOST_DESIGNS]);

#endif
