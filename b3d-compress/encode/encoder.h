/* encoder.h: a job's bytes to records. */
#ifndef B3D_ENCODER_H
#define B3D_ENCODER_H

#include "b3d-compress/core/job.h"
#include "fit.h"

struct b3d_effort {
    int reach;
    struct fit_effort fit;
    uint32_t class_shift;           /* 1 halves the number of tables, so that they stay in cache */
    uint32_t block_rows;            /* each block pays for its top row and its coders' states */
    int metadata_level, bulk_level; /* of deflate */
};

/* Sets the height of a row group's blocks, once it has all its rows. */
void b3d_choose_block_rows(struct row_group *group, const struct b3d_chunk *chunk,
                           const struct b3d_effort *effort);

/* Takes chunks that the chunker made, with their bytes in job->samples. Leaves their records side
 * by side in job->records, but for the heads, which wait for their positions.
 *
 * A lossy chunk's checksum is of samples that the device made, so decoding cannot show that those
 * are right. With `checks_levels` the host checks them against a copy of the originals in
 * job->restored.
 */
int b3d_encode_job(struct b3d_job *job, bool checks_levels);

#endif
