/* task.h: one input's way through a tool, for the batch loop. Its other half is in tool.h. */
#ifndef CLPIX_TASK_H
#define CLPIX_TASK_H

#include "inputs.h"

enum outcome { DONE, SKIPPED, FAILED };

/* What all the tasks of a run share. */
struct workshop {
    const struct batch *batch;
    struct inputs *inputs;
    struct device *devices[MOST_DEVICES];
    int device_count; /* 0 until they are opened; -1 if that failed */
    double open_seconds;
};

/* A place where one input at a time, or one handful, is worked on. */
struct desk {
    struct workshop *workshop;
    size_t memory;
    /* One of several desks, with a single worker on this device; else NULL, for all devices. */
    struct device *only_device;
    struct crew *crew; /* opened on first use */
};

bool workshop_has_failed(const struct workshop *workshop);

struct assignment {
    const struct input *input;
    FILE *messages; /* the line of --stats goes there too */
    enum outcome outcome;
    unsigned tallies; /* the task's */
};

/* Sets the outcomes. More than one assignment needs batch->process_together. */
void tasks_run(struct desk *desk, struct assignment *assignments, size_t count);

/* Frees the crew and its buffers. The desk may be used again. */
void desk_clear(struct desk *desk);

#endif
