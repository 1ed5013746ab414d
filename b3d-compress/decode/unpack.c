/* unpack.c: an archive's contents, decoded and checked, chunk by chunk. */
#include "unpack.h"

#include "b3d-compress/core/workers.h"
#include "base/parallel.h"
#include "base/parallel_write.h"
#include "decoder.h"

struct unpacking {
    struct context *context;
    struct b3d_archive *archive;
    struct b3d_head next; /* read, but for its body */
    bool has_next, has_ended;
    chunk_visitor *visit;
    chunk_inspector *inspect;
    void *state;
    int fd; /* with a name, the file to append the bytes to */
    const char *name;
};

/* Room for a job of records like its first. One that does not fit waits for the next job. */
static int reserve_records(const struct unpacking *unpacking, struct b3d_job *job)
{
    const struct b3d_head *head = &unpacking->next;
    const uint64_t stream_bytes = unpacking->archive->header.stream_bytes;
    const uint64_t left = stream_bytes - MIN(head->offset, stream_bytes);
    const uint64_t record = HEAD_BYTES + b3d_body_bytes(head);
    const uint64_t count = MIN(left, job->full_load) / MAX(MAX(head->span, record), 1);
    return b3d_job_reserve(job, &job->records,
                           MIN(count + 1, MOST_JOB_CHUNKS) * record + STREAM_SLACK);
}

static int read_chunks(void *state, void *worker)
{
    struct unpacking *unpacking = state;
    struct b3d_job *job = worker;
    for (b3d_job_clear(job); !unpacking->has_ended && !b3d_job_is_full(job);) {
        const int status =
            unpacking->has_next ? 1 : b3d_archive_next(unpacking->archive, &unpacking->next);
        unpacking->has_next = status > 0;
        unpacking->has_ended = status == 0;
        if (status < 0 || (status > 0 && job->count == 0 && reserve_records(unpacking, job) != 0))
            return -1;
        const size_t end = job->record_bytes + HEAD_BYTES + b3d_body_bytes(&unpacking->next);
        if (status == 0 || end + STREAM_SLACK > job->records.size)
            break;
        uint8_t *body = b3d_job_add_record(job, &unpacking->next, &unpacking->archive->header);
        if (!body || b3d_archive_read_body(unpacking->archive, &unpacking->next, body) != 0)
            return -1;
        unpacking->has_next = false;
    }
    return job->count > 0;
}

struct inspection {
    const struct unpacking *unpacking;
    const struct b3d_job *job;
};

static int inspect_chunk(void *state, size_t i)
{
    const struct inspection *inspection = state;
    const struct b3d_job *job = inspection->job;
    const struct b3d_slot *slot = job->slots[i];
    return inspection->unpacking->inspect(inspection->unpacking->state, &slot->chunk,
                                          restored_of(job, slot), bytes_of(job, slot));
}

static int decode_chunks(void *state, void *worker)
{
    const struct unpacking *unpacking = state;
    struct b3d_job *job = worker;
    if (b3d_decode_job(job) != 0)
        return -1;
    if (!unpacking->inspect)
        return 0;
    if (b3d_job_reserve(job, &job->samples, job->sample_bytes) != 0)
        return -1;
    return parallel_for(job->count, job->threads, inspect_chunk,
                        &(struct inspection){ unpacking, job });
}

static int visit_chunks(void *state, void *worker)
{
    const struct unpacking *unpacking = state;
    const struct b3d_job *job = worker;
    for (size_t i = 0; i < job->count; i++) {
        const struct b3d_slot *slot = job->slots[i];
        const struct b3d_head *head = &slot->chunk.head;
        if (unpacking->visit &&
            unpacking->visit(unpacking->state, &slot->chunk, restored_of(job, slot)))
            return -1;
        if (!unpacking->archive->is_selective)
            context_progress(unpacking->context, (double)(head->offset + head->span) /
                                                     (double)MAX(slot->header->stream_bytes, 1));
    }
    return unpacking->name ? write_in_parallel(unpacking->fd, unpacking->name, job->restored.host,
                                               job->sample_bytes, job->threads)
                           : 0;
}

static int unpack(struct context *context, struct unpacking *unpacking)
{
    static const struct pool_steps steps = { read_chunks, decode_chunks, visit_chunks };
    struct workload workload = { .name = unpacking->archive->name, .directions = JOBS_DECODE };
    unpacking->context = context;
    b3d_workload_add(&workload, &unpacking->archive->header);
    return b3d_run_jobs(context, &workload, &steps, unpacking);
}

int b3d_unpack_chunks(struct context *context, struct b3d_archive *archive, chunk_visitor *visit,
                      void *state)
{
    return unpack(context,
                  &(struct unpacking){ .archive = archive, .visit = visit, .state = state });
}

int b3d_inspect_chunks(struct context *context, struct b3d_archive *archive,
                       chunk_inspector *inspect, void *state)
{
    return unpack(context,
                  &(struct unpacking){ .archive = archive, .inspect = inspect, .state = state });
}

int b3d_unpack_to_file(struct context *context, struct b3d_archive *archive, int fd,
                       const char *name)
{
    return unpack(context, &(struct unpacking){ .archive = archive, .fd = fd, .name = name });
}
