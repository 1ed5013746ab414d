/* series.h: --series, which gives a filter many files as one task, with one reader and one writer.
 *
 * Each file also has a task of its own, for its output, its outcome and its line of --stats. */
#ifndef CLPIX_CLI_SERIES_H
#define CLPIX_CLI_SERIES_H

#include "cli/batch.h"
#include "image/writer.h"

struct series_file {
    struct task task;
    enum outcome outcome;
    bool is_wanted; /* its output is still to be made */
};

struct task_series {
    size_t count;
    const char **paths;
    struct series_file *files;
};

/* Puts the files of each series side by side and in order, and sets the followers of each first. */
int series_group(struct inputs *inputs, const struct batch *batch);

/* As tasks_run(), for an input that has followers. */
void series_run(struct batch_state *state, struct context *context, struct task_attempt *attempt);

/* Opens a file's output, and completes its plan, which has that file's source and pages. */
typedef int series_planner(struct task *file, struct writer_plan *plan);

/* A writer of the pages of file_series_open() that gives each file its own output. Each appears
 * once it is whole, whatever becomes of the rest. */
struct writer *series_writer_open(struct task *task, const struct writer_plan *plan,
                                  series_planner *planner);

#endif
