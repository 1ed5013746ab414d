/* host.h: the engine that runs a job's kernels on the host, with no OpenCL. */
#ifndef B3D_HOST_H
#define B3D_HOST_H

#include "job.h"

/* It decodes with every method, and encodes with this one. libb3d/rules.mk compiles them. */
#define HOST_ENCODING ((struct b3d_method){ CODER_RANS, 1 })

/* The caller sets the rest of the job. */
void b3d_host_job_open(struct b3d_job *job);
void b3d_host_job_close(struct b3d_job *job);

#endif
