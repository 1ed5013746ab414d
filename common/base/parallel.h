/* parallel.h: a loop spread over the processors that this process may use. */
#ifndef CLPIX_PARALLEL_H
#define CLPIX_PARALLEL_H

#include <stddef.h>

/* One input's share of the affinity mask, which is what a batch scheduler hands out. */
int processor_count(void);

/* Says how many inputs are worked on side by side from now on. */
void processors_share_among(int inputs);

/* Calls body(data, i) for each i below count, in no fixed order, on up to `threads` threads.
 * Starts no more calls once one has failed, and then returns -1. */
int parallel_for(size_t count, int threads, int (*body)(void *data, size_t i), void *data);

#endif
