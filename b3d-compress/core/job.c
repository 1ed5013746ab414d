/* job.c: the chunks that go through the device together, and the workers that take them. */
#include "job.h"

#include "base/parallel.h"
#include "kernels.h"

#include <stdlib.h>

enum {
    /* Halves of a byte of memory for each byte of a job. The host holds the samples, the records
     * and the samples that verifying restores, with room to spare. The device also holds the
     * symbols, four bytes for each 8-bit sample. Deflate needs two copies of the residuals more. */
    HOST_HALVES = 7,
    DEVICE_HALVES = 16,
    DEFLATE_HALVES = 24,
    MODEL_LOAD = MODEL_BYTES / 2, /* bytes of a job that need more memory than a model does */
    /* A GPU is busy only with hundreds of blocks at once. But pinning a job's memory takes as long
     * as several jobs do, so a shorter input has smaller ones. Three workers read, compute and
     * write.
     */
    GPU_JOB_BYTES = 96 << 20,
    LEAST_GPU_JOB_BYTES = 8 << 20,
    FEWEST_GPU_JOBS = 12,
    GPU_WORKERS = 3,
    MOST_CPU_WORKERS = 16
};

static void free_slot(struct b3d_slot *slot)
{
    bytes_free(&slot->plain);
    bytes_free(&slot->description);
    bytes_free(&slot->gaps);
    bytes_free(&slot->payload);
    free(slot->chunk.models);
    free(slot);
}

static void release_job(void *worker)
{
    struct b3d_job *job = worker;
    struct buffer *buffers[] = { &job->samples, &job->records, &job->residuals, &job->plan,
                                 &job->symbols, &job->counts,  &job->lengths,   &job->restored };
    for (size_t i = 0; i < ARRAY_LEN(buffers); i++)
        buffer_release(&job->queue, buffers[i]);
    for (size_t i = 0; i < MOST_JOB_CHUNKS && job->slots[i]; i++)
        free_slot(job->slots[i]);
}

void b3d_workload_add(struct workload *workload, const struct b3d_header *header)
{
    workload->method = header->method;
    workload->is_lossy |= header->step > 0;
    workload->is_recoded |= header->skeleton_bytes > 0;
    workload->stream_bytes += header->stream_bytes;
}

/* The bytes of jobs that may be under way at once. */
static size_t load_budget(const struct worker_pool *pool, const struct workload *workload,
                          size_t memory)
{
    if (workload->is_recoded)
        memory -= memory / READER_SHARE;
    size_t budget = SIZE_MAX;
    for (int i = 0; i < pool->device_count; i++) {
        const struct device *device = pool->devices[i];
        const size_t halves = workload->method.coder != CODER_RANS ? DEFLATE_HALVES
                              : device->shares_host_memory         ? DEVICE_HALVES
                                                                   : HOST_HALVES;
        budget = MIN(budget, MIN(memory / halves * 2, device->memory / DEVICE_HALVES));
    }
    return budget;
}

static size_t full_load_on(const struct device *device, size_t share)
{
    if (device->schedule != SCHEDULE_GPU)
        return CHUNK_BYTES / 2;
    return MIN(MIN(share, device->largest_buffer / DEVICE_HALVES * 2), GPU_JOB_BYTES);
}

/* Returns how many workers the input needs, or -1. */
static int prepare_workers(struct worker_pool *pool, size_t memory, const struct workload *workload)
{
    const size_t budget = load_budget(pool, workload, memory);
    const size_t affordable =
        MAX(MIN(budget / (CHUNK_BYTES + MODEL_BYTES), (size_t)pool->count), 1);
    const size_t share = MIN(budget / affordable,
                             MAX(workload->stream_bytes / FEWEST_GPU_JOBS, LEAST_GPU_JOB_BYTES));
    const int count =
        (int)MIN(affordable, workload->stream_bytes / full_load_on(pool->devices[0], share) + 1);
    for (int i = 0; i < count; i++) {
        struct b3d_job *job = pool->workers[i];
        struct device *device = job->queue.device;
        job->name = workload->name;
        job->method = workload->method;
        job->is_lossy = workload->is_lossy;
        job->preset = workload->preset;
        job->full_load = full_load_on(device, share);
        job->threads = DIV_UP(processor_count(), MIN(count, 2));
        if (b3d_kernels_find(job, workload->directions) != 0)
            return -1;
    }
    return count;
}

int b3d_run_jobs(struct context *context, const struct workload *workload,
                 const struct pool_steps *steps, void *state)
{
    const struct pool_spec spec = { .cpu_workers = MIN(processor_count() + 1, MOST_CPU_WORKERS),
                                    .gpu_workers = GPU_WORKERS,
                                    .worker_size = sizeof(struct b3d_job),
                                    .release_worker = release_job };
    struct worker_pool *pool = context_pool(context, &spec);
    const int count = pool ? prepare_workers(pool, context->memory, workload) : -1;
    return count < 0 ? -1 : pool_run(pool, steps, state, count);
}

void b3d_job_clear(struct b3d_job *job)
{
    job->count = job->load = job->sample_bytes = job->record_bytes = 0;
}

bool b3d_job_is_full(const struct b3d_job *job)
{
    return job->load >= job->full_load || job->count == MOST_JOB_CHUNKS;
}

struct b3d_slot *b3d_job_next_slot(struct b3d_job *job)
{
    if (!job->slots[job->count])
        job->slots[job->count] = allocate(job->name, 1, sizeof(struct b3d_slot));
    return job->slots[job->count];
}

void b3d_job_add(struct b3d_job *job, size_t load)
{
    struct b3d_slot *slot = job->slots[job->count++];
    const struct b3d_head *head = &slot->chunk.head;
    slot->samples_at = job->sample_bytes;
    job->sample_bytes += head->span;
    job->load += MAX(MAX(head->span, load), head->model_count * MODEL_LOAD);
}

int b3d_job_for_chunks(struct b3d_job *job, int (*body)(void *job, size_t i))
{
    return parallel_for(job->count, job->threads, body, job);
}

int b3d_job_reserve(struct b3d_job *job, struct buffer *buffer, size_t size)
{
    return buffer_reserve_shared(&job->queue, buffer, size > buffer->size ? size + size / 8 : size);
}

struct grid b3d_job_grid(const struct b3d_job *job, size_t items)
{
    return (struct grid){ { job->block_count },
                          { job->queue.device->schedule == SCHEDULE_GPU ? items : 1 } };
}
