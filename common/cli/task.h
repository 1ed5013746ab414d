/* task.h: one input's way through a tool, for the batch loop. Its other half is in tool.h. */
#ifndef CLPIX_TASK_H
#define CLPIX_TASK_H

#include "inputs.h"

enum outcome { DONE, SKIPPED, FAILED };

/* What all the tasks of a run share. */
struct batch_state {
    const struct batch *batch;
    struct inputs *inputs;
    struct device_set devices;
};

struct assignment {
    const struct input *input;
    FILE *messages; /* the line of --stats goes there too */
    enum outcome outcome;
    unsigned tallies; /* the task's */
};

/* Sets the outcomes. More than one assignment needs batch->process_together. */
void tasks_run(struct batch_state *state, struct context *context, struct assignment *assignments,
               size_t count);

#endif
