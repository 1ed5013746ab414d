/* pipeline.h: kernels that are joined by channels, and so must all run at once. */
#ifndef CLPIX_PIPELINE_H
#define CLPIX_PIPELINE_H

#include "launch.h"

enum { MOST_STAGES = 16 };

struct stage {
    const char *name;
    const struct argument *arguments;
};

/* STAGE("name", ARG(a), ARG(b), ...) describes a single-work-item kernel. */
#define STAGE(name, ...)                                                                           \
    ((struct stage){ name, (const struct argument[]){ __VA_ARGS__, { 0, NULL } } })

/* Waits for `queue`, runs the stages side by side and waits for them. The time of the longest
 * counts as the queue's. A program of NULL is a failure that has been reported. */
int pipeline_run(struct queue *queue, cl_program program, const struct stage *stages, size_t count);

#endif
