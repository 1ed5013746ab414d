/* workers.c: how many jobs are under way at once, how large they are, and what runs them. */
#include "workers.h"

#include "base/parallel.h"
#include "host.h"
#include "kernels.h"
#include "opencl/device_choice.h"

#include <string.h>

enum {
    /* Halves of a byte of memory for each byte of a job. The host holds the samples, the records
     * and the samples that verifying restores, with room to spare. The device also holds the
     * symbols, four bytes for each 8-bit sample. Deflate needs two copies of the residuals more. */
    HOST_HALVES = 7,
    DEVICE_HALVES = 16,
    DEFLATE_HALVES = 24,
    /* A GPU is busy only with hundreds of blocks at once. But pinning a job's memory takes as long
     * as several jobs do, so a shorter input has smaller ones. Three workers read, compute and
     * write.
     */
    GPU_JOB_BYTES = 96 << 20,
    LEAST_GPU_JOB_BYTES = 8 << 20,
    FEWEST_GPU_JOBS = 12,
    GPU_WORKERS = 3,
    CPU_JOB_BYTES = CHUNK_BYTES / 2,
    MOST_CPU_WORKERS = 16
};

/* One call of b3d_run_jobs(). */
struct run {
    const struct pool_steps *steps;
    void *state;
    struct b3d_job *host_jobs;
};

void b3d_workload_add(struct workload *workload, const struct b3d_header *header)
{
    workload->method = header->method;
    workload->is_lossy |= header->step > 0;
    workload->is_recoded |= header->skeleton_bytes > 0;
    workload->stream_bytes += header->stream_bytes;
}

/* The bytes of jobs that may be under way at once. */
static size_t host_budget(const struct workload *workload, size_t memory, bool runs_kernels)
{
    const size_t halves = workload->method.coder != CODER_RANS ? DEFLATE_HALVES
                          : runs_kernels                       ? DEVICE_HALVES
                                                               : HOST_HALVES;
    return (workload->is_recoded ? memory - memory / READER_SHARE : memory) / halves * 2;
}

static size_t load_budget(const struct worker_pool *pool, const struct workload *workload,
                          size_t memory)
{
    size_t budget = SIZE_MAX;
    for (int i = 0; i < pool->device_count; i++) {
        const struct device *device = pool->devices[i];
        budget = MIN(budget, MIN(host_budget(workload, memory, device->shares_host_memory),
                                 device->memory / DEVICE_HALVES));
    }
    return budget;
}

static size_t full_load_on(const struct device *device, size_t share)
{
    if (device->schedule != SCHEDULE_GPU)
        return CPU_JOB_BYTES;
    return MIN(MIN(share, device->largest_buffer / DEVICE_HALVES * 2), GPU_JOB_BYTES);
}

static size_t affordable_jobs(size_t budget, int workers)
{
    return MAX(MIN(budget / (CHUNK_BYTES + MODEL_BYTES), (size_t)workers), 1);
}

static void prepare_job(struct b3d_job *job, const struct workload *workload, size_t full_load,
                        int count)
{
    job->name = workload->name;
    job->method = workload->method;
    job->is_lossy = workload->is_lossy;
    job->verifies = workload->directions == (JOBS_ENCODE | JOBS_DECODE);
    job->effort = workload->effort;
    job->full_load = full_load;
    job->threads = DIV_UP(processor_count(), MIN(count, 2));
}

/* Returns how many workers the input needs, or -1. */
static int prepare_workers(struct worker_pool *pool, size_t memory, const struct workload *workload)
{
    const size_t budget = load_budget(pool, workload, memory);
    const size_t affordable = affordable_jobs(budget, pool->count);
    const size_t share = MIN(budget / affordable,
                             MAX(workload->stream_bytes / FEWEST_GPU_JOBS, LEAST_GPU_JOB_BYTES));
    const int count =
        (int)MIN(affordable, workload->stream_bytes / full_load_on(pool->devices[0], share) + 1);
    for (int i = 0; i < count; i++) {
        struct b3d_worker *worker = pool->workers[i];
        prepare_job(&worker->job, workload, full_load_on(worker->queue.device, share), count);
        if (b3d_worker_prepare(worker, workload->directions) != 0)
            return -1;
    }
    return count;
}

static int next_on_device(void *data, void *worker)
{
    const struct run *run = data;
    return run->steps->next(run->state, &((struct b3d_worker *)worker)->job);
}

static int run_on_device(void *data, void *worker)
{
    const struct run *run = data;
    return run->steps->run(run->state, &((struct b3d_worker *)worker)->job);
}

static int commit_on_device(void *data, void *worker)
{
    const struct run *run = data;
    return run->steps->commit(run->state, &((struct b3d_worker *)worker)->job);
}

static int next_on_host(void *data, int worker)
{
    const struct run *run = data;
    return run->steps->next(run->state, &run->host_jobs[worker]);
}

static int run_on_host(void *data, int worker)
{
    const struct run *run = data;
    return run->steps->run(run->state, &run->host_jobs[worker]);
}

static int commit_on_host(void *data, int worker)
{
    const struct run *run = data;
    return run->steps->commit(run->state, &run->host_jobs[worker]);
}

static int run_without_device(struct run run, const struct workload *workload, size_t memory,
                              int workers)
{
    static const struct job_steps steps = { next_on_host, run_on_host, commit_on_host };
    const int count = (int)MIN(affordable_jobs(host_budget(workload, memory, true), workers),
                               workload->stream_bytes / CPU_JOB_BYTES + 1);
    struct b3d_job jobs[MOST_CPU_WORKERS];
    for (int i = 0; i < count; i++) {
        b3d_host_job_open(&jobs[i]);
        prepare_job(&jobs[i], workload, CPU_JOB_BYTES, count);
        jobs[i].threads = DIV_UP(processor_count(), count);
    }
    run.host_jobs = jobs;
    explain(workload->name, "there is no OpenCL device, so libb3d decodes it");
    const int status = jobs_run(&steps, &run, count);
    for (int i = 0; i < count; i++)
        b3d_host_job_close(&jobs[i]);
    return status;
}

/* Whether the machine has no device, and the user's choice admits a CPU. */
static bool is_left_to_host(const struct device_set *set, double *seconds)
{
    if (set->count > 0 || set->fpga_binary ||
        (strcmp(set->choice, "auto") != 0 && strcmp(set->choice, "all") != 0 &&
         strcmp(set->choice, "cpu") != 0))
        return false;
    struct found_devices found;
    struct report_hold hold;
    report_hold(&hold);
    const double start = seconds_now();
    const bool has_none = devices_find(&found) != 0;
    *seconds = seconds_now() - start;
    report_release(&hold);
    return has_none;
}

int b3d_run_jobs(struct context *context, const struct workload *workload,
                 const struct pool_steps *steps, void *state)
{
    static const struct pool_steps device_steps = { next_on_device, run_on_device,
                                                    commit_on_device };
    const struct pool_spec spec = { .cpu_workers = MIN(processor_count() + 1, MOST_CPU_WORKERS),
                                    .gpu_workers = GPU_WORKERS,
                                    .worker_size = sizeof(struct b3d_worker),
                                    .release_worker = b3d_worker_release };
    struct run run = { .steps = steps, .state = state };
    double search_seconds = 0;
    if (workload->directions == JOBS_DECODE && is_left_to_host(context->devices, &search_seconds))
        return run_without_device(run, workload, context->memory, spec.cpu_workers);
    struct worker_pool *pool = context_pool(context, &spec);
    if (search_seconds > 0) /* loading the drivers counts as start-up */
        context->devices->open_seconds += search_seconds;
    const int count = pool ? prepare_workers(pool, context->memory, workload) : -1;
    return count < 0 ? -1 : pool_run(pool, &device_steps, &run, count);
}
