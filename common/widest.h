/* widest.h: on a CPU, a kernel runs alone whenever its grid is wider than those before it. */
#ifndef CLPIX_WIDEST_H
#define CLPIX_WIDEST_H

#include "launch.h"

/* Every open queue of a CPU is enrolled. These do nothing for another device's queue. */
void widest_enrol(struct queue *queue);
void widest_withdraw(struct queue *queue);

/* These two go around the enqueueing of a kernel. The second takes what the first returned, which
 * is whether the kernel runs alone. */
bool widest_begin(const struct queue *queue, cl_program program, const char *name,
                  const size_t global[3], const size_t local[3]);
void widest_end(const struct queue *queue, bool is_alone);

#endif
