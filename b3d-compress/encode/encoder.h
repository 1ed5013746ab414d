/* encoder.h: a job's bytes to records. */
#ifndef B3D_ENCODER_H
#define B3D_ENCODER_H

#include "b3d-compress/core/job.h"

struct method coding_method(enum preset preset, int coder);

/* Sets the height of a sheet's blocks, once it has all its rows. */
void choose_block_rows(struct sheet *sheet, const struct chunk *chunk, enum preset preset);

/* Takes chunks that the cutter made, with their bytes in job->samples. Leaves their records side
 * by side in job->records, but for the heads, which wait for their positions.
 *
 * A lossy chunk's checksum is of samples that the device made, so decoding cannot show that those
 * are right. With `audits` the host checks them against a copy of the originals in job->restored.
 */
int encode_job(struct job *job, bool audits);

#endif
