/* decoder.h: a job's records to the bytes that they restore, checked. */
#ifndef B3D_DECODER_H
#define B3D_DECODER_H

#include "b3d-compress/core/job.h"

/* The chunks have their heads, and their records are in job->records. Their bytes go to
 * job->restored. */
int decode_job(struct job *job);

#endif
