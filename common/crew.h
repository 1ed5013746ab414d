/* crew.h: the workers that take a tool's jobs through one device or several.
 *
 * Each worker has a command queue on one device. It takes a job through three steps and then takes
 * the next, so that reading, computing and writing overlap. Workers and their buffers are kept from
 * one input to the next. */
#ifndef CLPIX_CREW_H
#define CLPIX_CREW_H

#include "jobs.h"
#include "launch.h"

/* What a tool keeps in its crew. Workers and scratches start zeroed. */
struct crew_kind {
    int cpu_workers, gpu_workers; /* for each device of the fastest kind */
    size_t worker_size;           /* of a struct that begins with its struct queue */
    void (*release_worker)(void *worker);
    /* Optional: memory that the workers of one device share, and take turns at. */
    size_t scratch_size;
    void (*release_scratch)(struct queue *queue, void *scratch);
};

struct crew_steps {
    /* One at a time; sets the order. Returns 1 for a job, 0 when none is left, -1 on failure. */
    int (*next)(void *context, void *worker);
    /* Side by side with the other workers. */
    int (*run)(void *context, void *worker);
    /* One at a time, in order. No job is committed after an earlier one has failed. */
    int (*commit)(void *context, void *worker);
};

struct crew {
    int count; /* of workers; the first `ways` are on different devices */
    void *workers[JOBS_MOST_WORKERS];
    int device_count;
    struct device *devices[MOST_DEVICES];
    /* How many devices are of the fastest kind. A lone image is cut into that many jobs or more. */
    int ways;
    size_t host_sharers; /* how many work in the host's memory */

    /* Since crew_reset_tally(). */
    double kernel_seconds;
    bool has_streamed;
    size_t jobs_done[MOST_DEVICES];

    /* The rest belongs to crew.c. */
    struct crew_kind kind;
    struct station *stations;
    struct seat {
        void *scratch; /* for small pages */
        bool has_shared_scratch;
    } seats[JOBS_MOST_WORKERS];
};

/* How many of these devices, which come fastest kind first, are of that kind. */
int crew_ways(struct device *const *devices, int count);

/* Whether one of the crew's devices is not of the fastest kind, as a CPU beside a GPU. */
bool crew_is_slower_kind(const struct crew *crew, const struct device *device);

/* Tools get theirs from task_crew(). It has at most `most_workers`, but one for each device. */
struct crew *crew_open(const struct crew_kind *kind, struct device *const *devices, int count,
                       int most_workers);
void crew_close(struct crew *crew);

/* Runs every job, on the first `workers` workers or on all if there are fewer. */
int crew_run(struct crew *crew, const struct crew_steps *steps, void *context, int workers);

/* Waits for the scratch of the queue's device. A page of too few pixels to fill a GPU gets one of
 * the worker's own instead, so that the kernels of several pages run side by side. */
void *crew_borrow_scratch(struct crew *crew, const struct queue *queue, size_t page_pixels);

/* Passes a shared scratch on, once all that was enqueued has run. */
int crew_return_scratch(struct crew *crew, struct queue *queue);

/* What `device` may spend on its scratch: its part of `host_share` if it works in the host's
 * memory, else a quarter of its own. It fits one allocation, and 32-bit offsets. */
size_t crew_scratch_budget(const struct crew *crew, const struct device *device, size_t host_share);

void crew_reset_tally(struct crew *crew);

#endif
