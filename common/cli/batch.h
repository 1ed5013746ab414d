/* batch.h: the loop over a run's inputs (batch.c), and the steps for each one (task.c). */
#ifndef CLPIX_BATCH_H
#define CLPIX_BATCH_H

#include "inputs.h"

enum outcome { DONE, SKIPPED, FAILED };

/* What all the tasks of a run share. */
struct batch_state {
    const struct batch *batch;
    struct inputs *inputs;
    struct device_set devices;
};

/* One try at an input, and how it ended. */
struct task_attempt {
    const struct input *input;
    FILE *messages; /* the line of --stats goes there too */
    enum outcome outcome;
    unsigned tallies; /* the task's */
};

/* Sets the outcomes. More than one attempt needs batch->process_together. */
void tasks_run(struct batch_state *state, struct context *context, struct task_attempt *attempts,
               size_t count);

/* Returns the exit status. */
int batch_run(const struct batch *batch, char **operands, int count);

#endif
