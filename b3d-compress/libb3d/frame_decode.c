/* frame_decode.c: a frame back to its array, which is decoded in the caller's buffer. */
#include "b3d-compress/core/host.h"
#include "b3d-compress/decode/decoder.h"
#include "frame.h"

#include <string.h>

/* Checks the header, and that the chunks' heads cover the array and the frame exactly. So a size
 * that is only claimed never leads a caller to allocate it. */
static int check_frame(struct frame_header *header, const uint8_t *frame, size_t size)
{
    const int error = b3d_frame_header_get(header, frame, size);
    if (error)
        return error;
    size_t at = header->size, offset = 0;
    for (struct b3d_head head; at < size; at += HEAD_BYTES + b3d_body_bytes(&head)) {
        if (size - at < HEAD_BYTES || !b3d_head_read(&head, frame + at, at) ||
            head.kind != RECORD_CHUNK || head.offset != offset || head.span == 0)
            return B3D_ERROR_DAMAGED;
        offset += head.span;
    }
    return at == size && offset == header->sample_bytes ? 0 : B3D_ERROR_DAMAGED;
}

int b3d_frame_info(const void *frame, size_t size, struct b3d_array *array)
{
    struct frame_header header;
    const int error = check_frame(&header, frame, size);
    if (!error)
        *array = header.array;
    return error;
}

static int undo_tiles(void *context, size_t i)
{
    struct b3d_job *job = context;
    struct b3d_slot *slot = job->slots[i];
    const struct b3d_chunk *chunk = &slot->chunk;
    for (const struct row_run *run = chunk->runs; run < chunk->runs + chunk->run_count; run++) {
        if (chunk->groups[run->group].width % run_tiles(run) != 0 || run->y > 1) {
            job->is_damaged = true;
            return -1;
        }
        if (run_tiles(run) == 1 && !run_is_upside_down(run))
            continue;
        uint8_t *bytes = restored_of(job, slot) + run->start;
        bytes_clear(&slot->plain);
        put_bytes(&slot->plain, bytes, b3d_run_bytes(chunk, run));
        if (slot->plain.failed)
            return -1;
        b3d_run_tile(chunk, run, OUT_OF_TILES, bytes, slot->plain.data);
    }
    return 0;
}

/* Takes a chunk for each thread, from *at on. */
static int take_records(struct b3d_job *job, const struct b3d_header *header, const uint8_t *frame,
                        size_t size, size_t *at)
{
    struct b3d_head heads[MOST_JOB_CHUNKS];
    size_t count = 0, end = *at;
    for (; end < size && count < (size_t)job->threads; count++) {
        b3d_head_read(&heads[count], frame + end, end);
        end += HEAD_BYTES + b3d_body_bytes(&heads[count]);
    }
    b3d_job_clear(job);
    if (b3d_job_reserve(job, &job->records, end - *at + STREAM_SLACK) != 0)
        return -1;
    memcpy(job->records.host, frame + *at, end - *at);
    *at = end;
    for (size_t i = 0; i < count; i++)
        if (!b3d_job_add_record(job, &heads[i], header))
            return -1;
    return 0;
}

int b3d_frame_decode(const void *frame, size_t size, void *samples, size_t capacity, int threads)
{
    struct frame_header header;
    int error = check_frame(&header, frame, size);
    if (error || header.sample_bytes > capacity)
        return error ? error : B3D_ERROR_SPACE;
    const struct b3d_header one_page = { .method = { CODER_RANS, header.reach }, .page_count = 1 };
    struct b3d_job job;
    b3d_host_job_open(&job);
    job.method = one_page.method;
    job.threads = MIN(MAX(threads, 1), MOST_JOB_CHUNKS);
    int status = 0;
    for (size_t at = header.size, done = 0; at < size && status == 0; done += job.sample_bytes) {
        job.restored = (struct job_buffer){ (uint8_t *)samples + done, header.sample_bytes - done };
        status = take_records(&job, &one_page, frame, size, &at) || b3d_decode_job(&job) ||
                 b3d_job_for_chunks(&job, undo_tiles);
    }
    error = b3d_job_error(&job, status);
    job.restored.host = NULL;
    b3d_host_job_close(&job);
    return error;
}
