/* job.c: the chunks that go through the kernels together. */
#include "job.h"

#include "base/parallel.h"

#include <stdlib.h>
#include <string.h>

enum { MODEL_LOAD = MODEL_BYTES / 2 }; /* bytes of a job that need more memory than a model does */

static void free_slot(struct b3d_slot *slot)
{
    bytes_free(&slot->plain);
    bytes_free(&slot->description);
    bytes_free(&slot->gaps);
    bytes_free(&slot->payload);
    free(slot->chunk.models);
    free(slot);
}

void b3d_job_free_slots(struct b3d_job *job)
{
    for (size_t i = 0; i < MOST_JOB_CHUNKS && job->slots[i]; i++)
        free_slot(job->slots[i]);
}

void b3d_job_clear(struct b3d_job *job)
{
    job->count = job->load = job->sample_bytes = job->record_bytes = 0;
    job->is_damaged = false;
}

bool b3d_job_is_full(const struct b3d_job *job)
{
    return job->load >= job->full_load || job->count == MOST_JOB_CHUNKS;
}

struct b3d_slot *b3d_job_next_slot(struct b3d_job *job)
{
    if (job->slots[job->count])
        return job->slots[job->count];
    /* Clearing the chunk's lists would take as long as decoding a small chunk does. */
    struct b3d_slot *slot = job->slots[job->count] = malloc(sizeof *slot);
    if (slot)
        memset(slot, 0, offsetof(struct b3d_slot, chunk.runs));
    else
        fail(job->name, "out of memory; try a smaller --memory");
    return slot;
}

void b3d_job_add(struct b3d_job *job, size_t load)
{
    struct b3d_slot *slot = job->slots[job->count++];
    const struct b3d_head *head = &slot->chunk.head;
    slot->samples_at = job->sample_bytes;
    job->sample_bytes += head->span;
    job->load += MAX(MAX(head->span, load), head->model_count * MODEL_LOAD);
}

uint8_t *b3d_job_add_record(struct b3d_job *job, const struct b3d_head *head,
                            const struct b3d_header *header)
{
    struct b3d_slot *slot = b3d_job_next_slot(job);
    if (!slot)
        return NULL;
    slot->header = header;
    slot->chunk.head = *head;
    slot->record_at = job->record_bytes;
    job->record_bytes += HEAD_BYTES + b3d_body_bytes(head);
    b3d_job_add(job, 0);
    return body_of(job, slot);
}

int b3d_job_for_chunks(struct b3d_job *job, int (*body)(void *job, size_t i))
{
    return parallel_for(job->count, job->threads, body, job);
}

int b3d_job_reserve(struct b3d_job *job, struct job_buffer *buffer, size_t size)
{
    return job->engine->reserve(job, buffer, size > buffer->size ? size + size / 8 : size, true);
}
