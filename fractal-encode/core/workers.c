/* workers.c: the two kinds of pool, and how much of one a file may use. The range coder runs on the
 * host, so a GPU has a worker for every processor that can keep it fed. */
#include "workers.h"

#include "base/parallel.h"

enum { SMALL_NEED = 256 << 20 }; /* enough for any tile, and granted whatever the budget */

static void release_encoder(void *own)
{
    struct encoding_worker *worker = own;
    for (int i = 0; i < MOST_LANES; i++)
        attempt_release(&worker->analyser.canvas.queue, &worker->attempts[i]);
    analyser_release(&worker->analyser);
    learning_free(&worker->learning);
    bytes_free(&worker->records);
    bytes_free(&worker->alpha);
    frame_store_free(&worker->frames);
}

static void release_decoder(void *own)
{
    struct decoding_worker *worker = own;
    for (int i = 0; i < MOST_LANES; i++)
        sheet_release(&worker->canvas.queue, &worker->sheets[i]);
    zoom_release(&worker->zoom, &worker->canvas.queue);
    canvas_release(&worker->canvas);
    free(worker->syntax);
    bytes_free(&worker->bodies);
    bytes_free(&worker->ends);
    frame_store_free(&worker->frames);
}

const struct pool_spec encoding_pool_spec = { .cpu_workers = 6,
                                              .gpu_workers = JOBS_MOST_WORKERS,
                                              .worker_size = sizeof(struct encoding_worker),
                                              .release_worker = release_encoder };

const struct pool_spec decoding_pool_spec = { .cpu_workers = 6,
                                              .gpu_workers = JOBS_MOST_WORKERS,
                                              .worker_size = sizeof(struct decoding_worker),
                                              .release_worker = release_decoder };

int affordable_lanes(const struct task *task, struct shape frame)
{
    const bool fits =
        (size_t)picture_samples(frame) * ENCODER_SAMPLE_BYTES <= task->context->memory / 4;
    return fits ? MIN(processor_count(), MOST_LANES) : 1;
}

int affordable_workers(const struct task *task, const struct worker_pool *pool, int lanes,
                       size_t bytes, size_t device_bytes)
{
    const struct device *device = pool->devices[0];
    const size_t need = bytes + (device->shares_host_memory ? device_bytes : device_bytes / 4);
    if (need > MAX(task->batch->total_memory, SMALL_NEED)) {
        fail(task->name, "its pictures do not fit the budget; give --memory %zuM",
             DIV_UP(need, 1 << 20));
        return 0;
    }
    const int processors = processor_count();
    const size_t useful =
        (size_t)MAX(DIV_UP(processors, lanes) + (processors > 1), pool->device_count);
    const size_t on_device = device->memory / 2 / MAX(device_bytes, 1);
    return (int)MAX(
        MIN(MIN(task->context->memory / need, on_device), MIN(useful, (size_t)pool->count)), 1);
}
