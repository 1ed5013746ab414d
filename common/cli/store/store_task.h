/* store_task.h: tasks whose input or output is an OME-Zarr store. */
#ifndef CLPIX_STORE_TASK_H
#define CLPIX_STORE_TASK_H

#include "cli/tool.h"

/* Has the tool process each image of the task's input. */
int store_task_process(struct task *task);

struct inputs;

/* Refuses an output, or a folder for outputs, that lies in an input store. */
int store_task_check_place(const struct inputs *inputs, const char *path);

/* Refuses that, and a store that would replace anything but another store.
 * Returns 1 if the output is a store that may be made, and 0 if it is a file. */
int store_task_check_output(const struct task *task, const char *path);

/* Whether the output is to be a store, and something else has its name. */
bool store_task_is_obstructed(const struct task *task);

/* The empty folder that the task's image goes to, or NULL. */
const char *store_task_open_output(struct task *task);

#endif
