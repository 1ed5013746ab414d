/* decoder.c: a job's records to the bytes that they restore, checked. */
#include "decoder.h"

#include "b3d-compress/core/plan.h"
#include "b3d-compress/format/archive.h"
#include "b3d-compress/format/residuals.h"

#include <libdeflate.h>

/* Passes on a status of 0 or -1, and reports one of 1. */
static int judge(const struct b3d_job *job, const struct b3d_slot *slot, int status,
                 const char *fault)
{
    if (status <= 0)
        return status;
    if (job->encoder)
        return fail(job->name,
                    "verifying failed: a new chunk %s; keep the original, and try another --device",
                    fault);
    return b3d_fail_chunk(job->name, &slot->chunk.head, fault);
}

static int parse_chunk(void *context, size_t i)
{
    const struct b3d_job *job = context;
    struct b3d_slot *slot = job->slots[i];
    if (judge(job, slot, b3d_body_read(&slot->chunk.head, body_of(job, slot), &slot->plain),
              "fails its checksum") != 0)
        return -1;
    return judge(job, slot, b3d_chunk_get(&slot->chunk, &slot->plain, slot->header),
                 "is malformed");
}

static int unpack_residuals(void *context, size_t i)
{
    const struct b3d_job *job = context;
    struct b3d_slot *slot = job->slots[i];
    const struct b3d_chunk *chunk = &slot->chunk;
    if (chunk->is_stored)
        return 0;
    return judge(job, slot,
                 b3d_residuals_unpack((uint8_t *)job->residuals.host + slot->residuals_at,
                                      chunk->sample_count, body_of(job, slot),
                                      chunk->head.payload_bytes, job->method.coder, &slot->plain),
                 "is malformed");
}

static int decode_blocks(struct b3d_job *job)
{
    struct queue *queue = &job->queue;
    const bool is_rans = job->method.coder == CODER_RANS;
    const struct buffer *coded = is_rans ? &job->records : &job->residuals;
    if (!is_rans && (b3d_job_reserve(job, &job->residuals, job->residual_bytes) != 0 ||
                     b3d_job_for_chunks(job, unpack_residuals) != 0))
        return -1;
    return buffer_upload(queue, coded, is_rans ? job->record_bytes : job->residual_bytes) ||
                   LAUNCH(queue, job->decoder, "decode_blocks", b3d_job_grid(job, CODER_ITEMS),
                          ARG(job->plan.memory), ARG(coded->memory), ARG(job->restored.memory)) ||
                   buffer_download(queue, &job->restored, job->sample_bytes) || queue_finish(queue)
               ? -1
               : 0;
}

static int complete_chunk(void *context, size_t i)
{
    const struct b3d_job *job = context;
    struct b3d_slot *slot = job->slots[i];
    const struct b3d_chunk *chunk = &slot->chunk;
    const struct b3d_head *head = &chunk->head;
    const uint8_t *body = body_of(job, slot);
    uint8_t *bytes = restored_of(job, slot);
    const size_t gap_bytes = head->span - chunk->run_bytes;
    if (judge(job, slot,
              bytes_inflate(&slot->plain, body + head->payload_bytes + head->description_bytes,
                            head->gaps_bytes, gap_bytes, gap_bytes),
              "is malformed") != 0)
        return -1;
    b3d_chunk_scatter(chunk, GAPS, bytes, slot->plain.data);
    if (chunk->is_stored)
        b3d_chunk_scatter(chunk, RUNS, bytes, body);
    return judge(job, slot, libdeflate_crc32(0, bytes, head->span) != head->restored_crc,
                 "does not restore its samples");
}

int b3d_decode_job(struct b3d_job *job)
{
    if (b3d_job_for_chunks(job, parse_chunk) != 0 ||
        b3d_job_reserve(job, &job->restored, job->sample_bytes) != 0 ||
        b3d_plan_send(job, DECODING) != 0 || (job->block_count > 0 && decode_blocks(job) != 0))
        return -1;
    return b3d_job_for_chunks(job, complete_chunk);
}
