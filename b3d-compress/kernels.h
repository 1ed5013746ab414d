/* kernels.h: the programs that code and decode, and the streaming design that holds both. */
#ifndef B3D_KERNELS_H
#define B3D_KERNELS_H

#include "job.h"

/* Sets job->encoder and job->decoder, each to NULL unless `duties` asks for it, and job->streams.
 */
int kernels_find(struct job *job, struct method method, unsigned duties);

/* These run the design's pipelines: from samples to job->symbols and job->counts, or to runs in
 * job->symbols with their numbers in job->lengths; and from symbols to streams. */
int stream_samples(struct job *job);
int stream_symbols(struct job *job);

/* Writes the design of each preset. */
int write_designs(const char *folder);

#endif
