/* decoder.h: a job's records to the bytes that they restore, checked. */
#ifndef B3D_DECODER_H
#define B3D_DECODER_H

#include "b3d-compress/core/job.h"

/* The chunks have their heads, and their records are in job->records. Their bytes go to
 * job->restored. */
int b3d_decode_job(struct b3d_job *job);

/* The same in two steps. The first checks the records, and gives each slot its chunk and its gaps.
 */
int b3d_parse_job(struct b3d_job *job);
int b3d_decode_parsed_job(struct b3d_job *job);

/* The enum b3d_error for the status of those. */
static inline int b3d_job_error(const struct b3d_job *job, int status)
{
    return status == 0 ? 0 : job->is_damaged ? B3D_ERROR_DAMAGED : B3D_ERROR_MEMORY;
}

#endif
