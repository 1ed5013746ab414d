/* job.c: the chunks that go through the device together, and the workers that take them. */
#include "job.h"

#include "parallel.h"
#include "program.h"

#include <stdlib.h>

EMBED(lanes_source, "cl/lanes.h");
EMBED(words_source, "cl/words.h");
EMBED(types_source, "b3d-compress/kernel_types.h");
EMBED(rows_source, "b3d-compress/rows.cl");
EMBED(predictor_source, "b3d-compress/predictor.cl");
EMBED(encode_source, "b3d-compress/encode.cl");
EMBED(decode_source, "b3d-compress/decode.cl");

static const char *const encoder_sources[] = { lanes_source, words_source,     types_source,
                                               rows_source,  predictor_source, encode_source,
                                               NULL };
static const char *const decoder_sources[] = { lanes_source, words_source,     types_source,
                                               rows_source,  predictor_source, decode_source,
                                               NULL };

enum {
    /* Halves of a byte of memory for each byte of a job. The host holds the samples, the records
     * and the samples that verifying restores, with room to spare. The device also holds the
     * symbols, four bytes for each 8-bit sample. Deflate needs two copies of the residuals more. */
    HOST_HALVES = 7,
    DEVICE_HALVES = 16,
    DEFLATE_HALVES = 24,
    /* A GPU is busy only with hundreds of blocks at once. Three workers read, compute and write. */
    GPU_JOB_BYTES = 96 << 20,
    GPU_WORKERS = 3
};

static struct job jobs[JOBS_MOST_WORKERS];

static void size_crew(struct crew *crew, const struct device *device, const struct header *header,
                      size_t memory)
{
    if (header->skeleton_bytes > 0)
        memory -= memory / READER_SHARE;
    const size_t halves = header->method.coder != CODER_RANS ? DEFLATE_HALVES
                          : device->shares_host_memory       ? DEVICE_HALVES
                                                             : HOST_HALVES;
    const size_t budget = MIN(memory / halves * 2, device->memory / DEVICE_HALVES);
    const bool is_gpu = device->schedule == SCHEDULE_GPU;
    const size_t wanted = is_gpu ? GPU_WORKERS : MIN(processor_count() + 1, JOBS_MOST_WORKERS);
    crew->count = (int)MAX(MIN(budget / (CHUNK_BYTES + MODEL_BYTES), wanted), 1);
    const size_t share = MIN(budget / crew->count, device->largest_buffer / DEVICE_HALVES * 2);
    crew->job_bytes = is_gpu ? MIN(share, GPU_JOB_BYTES) : CHUNK_BYTES / 2;
}

int crew_muster(struct crew *crew, struct task *task, const struct header *header, unsigned duties)
{
    struct device *device = task_device(task);
    if (!device)
        return -1;
    char options[64];
    snprintf(options, sizeof options, "-DCODER=%d -DREACH=%d", header->method.coder,
             header->method.reach);
    cl_program encoder = NULL, decoder = NULL;
    if ((duties & CREW_ENCODES && !(encoder = program_get(device, encoder_sources, options))) ||
        (duties & CREW_DECODES && !(decoder = program_get(device, decoder_sources, options))))
        return -1;
    crew->jobs = jobs;
    size_crew(crew, device, header, task->batch->memory);
    crew->count = (int)MIN((uint64_t)crew->count, header->stream_bytes / crew->job_bytes + 1);
    for (struct job *job = jobs; job < jobs + crew->count; job++) {
        if (!job->queue.commands && queue_open(&job->queue, device) != 0)
            return -1;
        job->name = task->name;
        job->header = header;
        job->preset = task->batch->preset;
        job->encoder = encoder;
        job->decoder = decoder;
        job->threads = DIV_UP(processor_count(), MIN(crew->count, 2));
    }
    return 0;
}

int crew_run(const struct crew *crew, struct task *task, const struct job_steps *steps,
             void *context)
{
    int status = jobs_run(steps, context, crew->count);
    for (struct job *job = crew->jobs; job < crew->jobs + crew->count; job++) {
        status |= queue_finish(&job->queue); /* a failed job may have left work behind */
        task->kernel_seconds += job->queue.kernel_seconds;
        job->queue.kernel_seconds = 0;
    }
    return status;
}

static void free_slot(struct slot *slot)
{
    bytes_free(&slot->plain);
    bytes_free(&slot->description);
    bytes_free(&slot->gaps);
    bytes_free(&slot->payload);
    free(slot->chunk.models);
    free(slot);
}

void crew_dismiss(void)
{
    for (struct job *job = jobs; job < jobs + JOBS_MOST_WORKERS && job->queue.commands; job++) {
        struct buffer *buffers[] = {
            &job->samples, &job->records, &job->residuals, &job->plan,
            &job->symbols, &job->counts,  &job->lengths,   &job->restored
        };
        for (size_t i = 0; i < ARRAY_LEN(buffers); i++)
            buffer_release(&job->queue, buffers[i]);
        for (size_t i = 0; i < MOST_JOB_CHUNKS && job->slots[i]; i++)
            free_slot(job->slots[i]);
        queue_close(&job->queue);
        *job = (struct job){ 0 };
    }
}

void job_clear(struct job *job)
{
    job->count = job->load = job->sample_bytes = job->record_bytes = 0;
}

bool job_is_full(const struct job *job, const struct crew *crew)
{
    return job->load >= crew->job_bytes || job->count == MOST_JOB_CHUNKS;
}

struct slot *job_next_slot(struct job *job)
{
    if (!job->slots[job->count])
        job->slots[job->count] = allocate(job->name, 1, sizeof(struct slot));
    return job->slots[job->count];
}

void job_add(struct job *job, size_t load)
{
    struct slot *slot = job->slots[job->count++];
    const struct head *head = &slot->chunk.head;
    slot->samples_at = job->sample_bytes;
    job->sample_bytes += head->span;
    job->load += MAX(MAX(head->span, load), head->model_count * MODEL_BYTES);
}

int job_for_chunks(struct job *job, int (*body)(void *job, size_t i))
{
    return parallel_for(job->count, job->threads, body, job);
}

int job_reserve(struct job *job, struct buffer *buffer, size_t size)
{
    return buffer_reserve_shared(&job->queue, buffer, size > buffer->size ? size + size / 8 : size);
}

struct grid job_grid(const struct job *job, size_t items)
{
    return (struct grid){ { job->block_count },
                          { job->queue.device->schedule == SCHEDULE_GPU ? items : 1 } };
}
