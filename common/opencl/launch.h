/* launch.h: a command queue that launches kernels and times them. */
#ifndef CLPIX_LAUNCH_H
#define CLPIX_LAUNCH_H

#include "base/util.h"
#include "device.h"

#include <sys/queue.h>

enum { QUEUE_MOST_PENDING = 64, QUEUE_MOST_NAMES = 32 };

/* One thread at a time may use a queue. It must not move while it is open. */
struct queue {
    struct device *device;
    cl_command_queue commands;
    char *stock; /* see buffer_make_stock() */
    size_t stock_left;
    double kernel_seconds; /* of the kernels that queue_finish() has waited for */
    bool has_streamed;     /* for pipeline_run() to set */
    cl_event start_event;  /* optional: kernels wait for it */
    int pending_count;
    struct {
        cl_event event;
        const char *name; /* of the kernel, or NULL for a transfer */
    } pending[QUEUE_MOST_PENDING];
    struct {
        const char *name;
        double seconds;
    } profile[QUEUE_MOST_NAMES];
    struct kept_kernel {
        cl_program program;
        const char *name;
        cl_kernel kernel;
    } kernels[QUEUE_MOST_NAMES];
    size_t kernels_made;
    LIST_ENTRY(queue) link; /* for launch_lock.c */
};

/* Call before any queue is opened. If they are not wanted, kernels' times may stay 0. */
void launch_want_times(bool are_wanted);

int queue_open(struct queue *queue, struct device *device);

/* Waits for all that was enqueued. */
int queue_finish(struct queue *queue);

/* Has queue_finish() check that a transfer succeeded. Takes over its event. */
int queue_watch(struct queue *queue, cl_event transfer);

/* Waits too, and with -v shows the time of each kernel. A zeroed queue may be closed. */
void queue_close(struct queue *queue);

/* Around many launches of short kernels. A GPU's driver takes one call at a time, and is slower
 * if threads contend for each than if they take turns at whole series. */
void queue_begin_series(struct queue *queue);
void queue_end_series(struct queue *queue);

/* How many work-groups, and of what size. A dimension left at 0 counts as 1. */
struct grid {
    size_t groups[3], size[3];
};

/* For kernels that use ALONG_ROW from cl/lanes.h. */
static inline struct grid row_grid(const struct device *device, int width, int rows, int planes)
{
    const size_t size = device->schedule == SCHEDULE_GPU ? 128 : 1;
    const size_t groups = device->schedule == SCHEDULE_GPU ? DIV_UP((size_t)width, size) : 1;
    return (struct grid){ { groups, (size_t)rows, (size_t)planes }, { size } };
}

struct argument {
    size_t size;
    const void *value;
};

/* A variable or compound literal as a kernel argument; for a buffer, ARG(buffer.memory). */
#define ARG(variable) ((struct argument){ sizeof(__typeof__(variable)), &(variable) })

/* LAUNCH(queue, program, "name", grid, ARG(a), ARG(b), ...) enqueues a kernel. A program of NULL
 * is a failure that has been reported. */
#define LAUNCH(queue, program, name, grid, ...)                                                    \
    launch(queue, program, name, grid, (const struct argument[]){ __VA_ARGS__, { 0, NULL } })

int launch(struct queue *queue, cl_program program, const char *name, struct grid grid,
           const struct argument *arguments);

#endif
