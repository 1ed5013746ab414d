/* pool.c: the workers that take a core's jobs through one device, or several of one kind. */
#include "pool.h"

#include "base/report.h"
#include "base/util.h"

#include <stdlib.h>
#include <string.h>

/* Each of a GPU's compute units takes about so many pixels at once. */
enum { PIXELS_PER_UNIT = 4096 };

/* One call of pool_run(). */
struct dispatch {
    struct worker_pool *pool;
    const struct pool_steps *steps;
    void *data;
};

static int worker_index(const struct worker_pool *pool, const struct queue *queue)
{
    int index = 0;
    while (pool->workers[index] != queue)
        index++;
    return index;
}

/* The workers are dealt out to the devices in turn. */
static int add_worker(struct worker_pool *pool)
{
    const int index = pool->count;
    struct queue *queue = allocate(NULL, 1, pool->spec.worker_size);
    if (!queue)
        return -1;
    pool->workers[pool->count++] = queue;
    if (queue_open(queue, pool->devices[index % pool->device_count]) != 0 ||
        !(pool->own[index].scratch = allocate(NULL, 1, pool->spec.scratch_size)))
        return -1;
    if (index >= pool->device_count)
        return 0;
    pthread_mutex_init(&pool->shared[index].lock, NULL);
    pool->shared[index].scratch = allocate(NULL, 1, pool->spec.scratch_size);
    return pool->shared[index].scratch ? 0 : -1;
}

struct worker_pool *pool_open(const struct pool_spec *spec, struct device *const *devices,
                              int count, int most_workers)
{
    struct worker_pool *pool = allocate(NULL, 1, sizeof *pool);
    if (!pool)
        return NULL;
    pool->spec = *spec;
    for (; pool->device_count < count; pool->device_count++) {
        pool->devices[pool->device_count] = devices[pool->device_count];
        pool->host_sharers += devices[pool->device_count]->shares_host_memory;
    }
    const int each = devices[0]->kind == DEVICE_GPU ? spec->gpu_workers : spec->cpu_workers;
    while (pool->count < MIN(count * each, MIN(MAX(most_workers, count), JOBS_MOST_WORKERS)))
        if (add_worker(pool) != 0) {
            pool_close(pool);
            return NULL;
        }
    return pool;
}

static void empty_scratch(const struct worker_pool *pool, struct queue *queue, void *scratch)
{
    if (scratch && pool->spec.release_scratch) {
        pool->spec.release_scratch(queue, scratch);
        memset(scratch, 0, pool->spec.scratch_size);
    }
}

void pool_release_buffers(struct worker_pool *pool)
{
    for (int i = 0; pool && i < pool->count; i++) {
        if (i < pool->device_count)
            empty_scratch(pool, pool->workers[i], pool->shared[i].scratch);
        empty_scratch(pool, pool->workers[i], pool->own[i].scratch);
        pool->spec.release_worker(pool->workers[i]);
    }
}

void pool_close(struct worker_pool *pool)
{
    pool_release_buffers(pool);
    for (int i = 0; pool && i < pool->count; i++) {
        if (i < pool->device_count)
            free(pool->shared[i].scratch);
        free(pool->own[i].scratch);
        queue_close(pool->workers[i]);
        free(pool->workers[i]);
    }
    free(pool);
}

static int take_job(void *data, int worker)
{
    const struct dispatch *dispatch = data;
    return dispatch->steps->next(dispatch->data, dispatch->pool->workers[worker]);
}

static int run_job(void *data, int worker)
{
    const struct dispatch *dispatch = data;
    return dispatch->steps->run(dispatch->data, dispatch->pool->workers[worker]);
}

static int commit_job(void *data, int worker)
{
    const struct dispatch *dispatch = data;
    dispatch->pool->jobs_done[worker % dispatch->pool->device_count]++;
    return dispatch->steps->commit(dispatch->data, dispatch->pool->workers[worker]);
}

int pool_run(struct worker_pool *pool, const struct pool_steps *steps, void *data, int workers)
{
    static const struct job_steps job_steps = { take_job, run_job, commit_job };
    workers = MIN(workers, pool->count);
    int status = jobs_run(&job_steps, &(struct dispatch){ pool, steps, data }, workers);
    for (int i = 0; i < workers; i++) {
        struct queue *queue = pool->workers[i];
        status |= queue_finish(queue); /* a failed job may have left work behind */
        pool->kernel_seconds += queue->kernel_seconds;
        pool->has_streamed |= queue->has_streamed;
        queue->kernel_seconds = 0;
        queue->has_streamed = false;
    }
    return status;
}

void *pool_borrow_scratch(struct worker_pool *pool, const struct queue *queue, size_t page_pixels)
{
    const struct device *device = queue->device;
    const int index = worker_index(pool, queue);
    pool->own[index].holds_shared = device->schedule != SCHEDULE_GPU ||
                                    page_pixels > (size_t)device->compute_units * PIXELS_PER_UNIT;
    if (!pool->own[index].holds_shared)
        return pool->own[index].scratch;
    pthread_mutex_lock(&pool->shared[index % pool->device_count].lock);
    return pool->shared[index % pool->device_count].scratch;
}

int pool_return_scratch(struct worker_pool *pool, struct queue *queue)
{
    const int index = worker_index(pool, queue);
    if (!pool->own[index].holds_shared)
        return 0;
    const int status = queue_finish(queue);
    pthread_mutex_unlock(&pool->shared[index % pool->device_count].lock);
    return status;
}

size_t pool_scratch_budget(const struct worker_pool *pool, const struct device *device,
                           size_t host_share)
{
    const size_t share =
        device->shares_host_memory ? host_share / MAX(pool->host_sharers, 1) : device->memory / 4;
    return MIN(share, MIN(device->largest_buffer, (size_t)4 << 30));
}

void pool_reset_statistics(struct worker_pool *pool)
{
    pool->kernel_seconds = 0;
    pool->has_streamed = false;
    memset(pool->jobs_done, 0, sizeof pool->jobs_done);
}
