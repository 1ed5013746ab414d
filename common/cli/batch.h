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

/* Whether an input that has just failed is to be tried again, on the next device. */
bool batch_will_repeat(const struct batch_state *state, const struct input *input);

/* Sets the outcomes. More than one attempt needs batch->process_together. */
void tasks_run(struct batch_state *state, struct context *context, struct task_attempt *attempts,
               size_t count);

/* The steps of tasks_run(). */
void task_init(struct task *task, struct batch_state *state, struct context *context,
               const struct input *input, FILE *messages);
/* Returns DONE if the task is to be processed, and otherwise its outcome. */
enum outcome task_start(struct task *task, const struct input *input);
int tasks_process(struct task *const *tasks, size_t count);
/* `status` is that of the task's output_set. */
enum outcome task_finish(struct task *task, int status);
void task_print_stats(const struct task *task, FILE *stream, enum outcome outcome, double seconds,
                      double share);

/* A clock that stands still during start-up. The second also resets the context's statistics. */
double task_clock(const struct batch_state *state);
double task_start_clock(const struct batch_state *state, const struct context *context);

/* Returns the exit status. */
int batch_run(const struct batch *batch, char **operands, int count);

#endif
