/* cross.h: --cross, which gives each input the file of its other polarisation. */
#ifndef CLPIX_NLSAR_CROSS_H
#define CLPIX_NLSAR_CROSS_H

#include "cli/series/series.h"

/* Gathers the inputs, and makes a file of `path` the partner of each. With `has_outputs` and -O,
 * those files get outputs too. Call nlsar_cross_forget() when the run is over. */
int nlsar_cross_gather(struct inputs *inputs, const struct batch *batch, char **operands, int count,
                       const char *path, bool has_outputs);
void nlsar_cross_forget(void);

/* The partners of a task's files, as a series of their own. Its task has no output if they have
 * none. */
struct nlsar_cross {
    struct task task;
    struct task_series series;
};

/* The struct starts zeroed. Close it even if this fails. */
int nlsar_cross_open(struct nlsar_cross *cross, struct task *task);
void nlsar_cross_close(struct nlsar_cross *cross);

#endif
