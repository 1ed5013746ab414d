/* launch_lock.h: on a CPU, a kernel runs alone whenever its grid is wider than those before it. */
#ifndef CLPIX_LAUNCH_LOCK_H
#define CLPIX_LAUNCH_LOCK_H

#include "launch.h"

/* Every open queue of a CPU is added. These do nothing for another device's queue. */
void launch_lock_add_queue(struct queue *queue);
void launch_lock_remove_queue(struct queue *queue);

/* These two go around the enqueueing of a kernel. The second takes what the first returned, which
 * is whether the kernel runs alone. */
bool launch_lock_acquire(const struct queue *queue, cl_program program, const char *name,
                         const size_t global[3], const size_t local[3]);
void launch_lock_release(const struct queue *queue, bool is_exclusive);

#endif
