/* pool.h: the workers that take a core's jobs through one device, or several of one kind.
 *
 * Each worker has a command queue on one device. It takes a job through three steps and then takes
 * the next, so that reading, computing and writing overlap. Workers and their buffers are kept from
 * one input to the next. */
#ifndef CLPIX_POOL_H
#define CLPIX_POOL_H

#include "base/jobs.h"
#include "opencl/launch.h"

#include <pthread.h>

/* What a core keeps in its pool. Workers and scratches start zeroed. */
struct pool_spec {
    int cpu_workers, gpu_workers; /* for each device */
    size_t worker_size;           /* of a struct that begins with its struct queue */
    void (*release_worker)(void *worker);
    /* Optional: memory that the workers of one device share, and take turns at. */
    size_t scratch_size;
    void (*release_scratch)(struct queue *queue, void *scratch);
};

/* `data` is that of pool_run(), and `worker` one of pool->workers. */
struct pool_steps {
    /* One at a time; sets the order. Returns 1 for a job, 0 when none is left, -1 on failure. */
    int (*next)(void *data, void *worker);
    /* Side by side with the other workers. */
    int (*run)(void *data, void *worker);
    /* One at a time, in order. No job is committed after an earlier one has failed. */
    int (*commit)(void *data, void *worker);
};

struct worker_pool {
    int count; /* of workers; the first device_count are on different devices */
    void *workers[JOBS_MOST_WORKERS];
    int device_count;
    struct device *devices[MOST_DEVICES];
    size_t host_sharers; /* how many of the devices work in the host's memory */

    /* Since pool_reset_statistics(). */
    double kernel_seconds;
    bool has_streamed;
    size_t jobs_done[MOST_DEVICES];

    /* The rest belongs to pool.c. */
    struct pool_spec spec;
    struct {
        void *scratch;
        pthread_mutex_t lock;
    } shared[MOST_DEVICES];
    struct {
        void *scratch; /* for small pages */
        bool holds_shared;
    } own[JOBS_MOST_WORKERS];
};

/* Cores get theirs from context_pool(). It has at most `most_workers` workers, or one for each
 * device if that is more. */
struct worker_pool *pool_open(const struct pool_spec *spec, struct device *const *devices,
                              int count, int most_workers);
void pool_close(struct worker_pool *pool);

/* Frees what the workers and scratches hold, which must then work as if they were new. */
void pool_release_buffers(struct worker_pool *pool);

/* Runs every job, on the first `workers` workers or on all if there are fewer. */
int pool_run(struct worker_pool *pool, const struct pool_steps *steps, void *data, int workers);

/* Waits for the scratch of the queue's device. A page of too few pixels to fill a GPU gets one of
 * the worker's own instead, so that the kernels of several pages run side by side. */
void *pool_borrow_scratch(struct worker_pool *pool, const struct queue *queue, size_t page_pixels);

/* Passes a shared scratch on, once all that was enqueued has run. */
int pool_return_scratch(struct worker_pool *pool, struct queue *queue);

/* What `device` may spend on its scratch: its part of `host_share` if it works in the host's
 * memory, else a quarter of its own. It fits one allocation, and 32-bit offsets. */
size_t pool_scratch_budget(const struct worker_pool *pool, const struct device *device,
                           size_t host_share);

void pool_reset_statistics(struct worker_pool *pool);

#endif
