/* decoder.h: a job's records to the bytes that they restore, checked. */
#ifndef B3D_DECODER_H
#define B3D_DECODER_H

#include "b3d-compress/core/job.h"

/* The chunks have their heads, and their records are in job->records. Their bytes go to
 * job->restored. */
int b3d_decode_job(struct b3d_job *job);

#endif
