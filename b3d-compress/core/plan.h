/* plan.h: a job's chunks as the kernels read them, in one array of words.
 *
 * First come the blocks of all chunks. Then each chunk has its rows' starts, its models, and their
 * maps and tables. A stored chunk has no part in it. */
#ifndef B3D_PLAN_H
#define B3D_PLAN_H

#include "job.h"

enum direction { ENCODING, DECODING };

/* Places the chunks, fills job->plan and enqueues its upload. */
int b3d_plan_send(struct b3d_job *job, enum direction direction);

/* Points a chunk's blocks in job->plan at their rANS streams in its record. */
void b3d_plan_place_streams(struct b3d_job *job, const struct b3d_slot *slot);

/* The encoder counts tokens in one of this many rows. */
uint32_t b3d_plan_count_every(const struct b3d_job *job, const struct b3d_chunk *chunk);

#endif
