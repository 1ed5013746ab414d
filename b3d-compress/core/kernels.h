/* kernels.h: the programs that code and decode, and the streaming design that holds both. */
#ifndef B3D_KERNELS_H
#define B3D_KERNELS_H

#include "job.h"
#include "opencl/design.h"

/* Sets job->encoder and job->decoder, each to NULL unless `directions` asks for it, and
 * job->streams.
 */
int b3d_kernels_find(struct b3d_job *job, unsigned directions);

/* From samples to job->symbols and job->counts. The paper's design, which has no rANS, leaves runs
 * in job->symbols and their numbers in job->lengths. */
int b3d_find_symbols(struct b3d_job *job);

/* From symbols to rANS streams, in their place, with their lengths in job->lengths. */
int b3d_encode_symbols(struct b3d_job *job);

/* Lists the design of each preset. */
size_t b3d_list_designs(struct design designs[MOST_DESIGNS]);

#endif
