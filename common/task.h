/* task.h: one input's way through a tool, for the batch loop. Its other half is in tool.h. */
#ifndef CLPIX_TASK_H
#define CLPIX_TASK_H

#include "inputs.h"

enum outcome { DONE, SKIPPED, FAILED };

/* What all the tasks of a run share. */
struct workshop {
    const struct batch *batch;
    const struct inputs *inputs;
    struct device *devices[MOST_DEVICES];
    int device_count; /* 0 until they are opened; -1 if that failed */
    double open_seconds;
};

/* A place where one input at a time is worked on. */
struct desk {
    struct workshop *workshop;
    size_t memory;
    /* One of several desks, with a single worker on this device; else NULL, for all devices. */
    struct device *only_device;
    struct crew *crew; /* opened on first use */
};

bool workshop_has_failed(const struct workshop *workshop);

/* Messages and the line of --stats go to `messages`. */
enum outcome task_run(struct desk *desk, const struct input *input, FILE *messages);

/* Frees the crew and its buffers. The desk may be used again. */
void desk_clear(struct desk *desk);

#endif
