/* decoder.c: a job's records to the bytes that they restore, checked. */
#include "decoder.h"

#include "b3d-compress/core/plan.h"
#include "b3d-compress/format/archive.h"
#include "b3d-compress/format/checksum.h"
#include "b3d-compress/format/residuals.h"

/* Passes on a status of 0 or -1, and reports one of 1. */
static int judge(struct b3d_job *job, const struct b3d_slot *slot, int status, const char *fault)
{
    if (status <= 0)
        return status;
    job->is_damaged = true;
    if (job->verifies)
        return fail(job->name,
                    "verifying failed: a new chunk %s; keep the original, and try another --device",
                    fault);
    return b3d_fail_chunk(job->name, &slot->chunk.head, fault);
}

static int parse_chunk(void *context, size_t i)
{
    struct b3d_job *job = context;
    struct b3d_slot *slot = job->slots[i];
    struct b3d_chunk *chunk = &slot->chunk;
    const struct b3d_head *head = &chunk->head;
    const uint8_t *body = body_of(job, slot);
    if (judge(job, slot, b3d_body_read(head, body, &slot->plain), "fails its checksum") != 0 ||
        judge(job, slot, b3d_chunk_get(chunk, &slot->plain, slot->header), "is malformed") != 0)
        return -1;
    const size_t gap_bytes = head->span - chunk->run_bytes;
    return judge(job, slot,
                 bytes_inflate(&slot->gaps, body + head->payload_bytes + head->description_bytes,
                               head->gaps_bytes, gap_bytes, gap_bytes),
                 "is malformed");
}

static int unpack_residuals(void *context, size_t i)
{
    struct b3d_job *job = context;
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
    const bool is_rans = job->method.coder == CODER_RANS;
    const struct job_buffer *coded = is_rans ? &job->records : &job->residuals;
    if (!is_rans && (b3d_job_reserve(job, &job->residuals, job->residual_bytes) != 0 ||
                     b3d_job_for_chunks(job, unpack_residuals) != 0))
        return -1;
    return job->engine->upload(job, coded, is_rans ? job->record_bytes : job->residual_bytes) ||
                   job->engine->launch(job, DECODE_BLOCKS) ||
                   job->engine->download(job, &job->restored, job->sample_bytes) ||
                   job->engine->finish(job)
               ? -1
               : 0;
}

static int complete_chunk(void *context, size_t i)
{
    struct b3d_job *job = context;
    struct b3d_slot *slot = job->slots[i];
    const struct b3d_chunk *chunk = &slot->chunk;
    const struct b3d_head *head = &chunk->head;
    uint8_t *bytes = restored_of(job, slot);
    b3d_chunk_scatter(chunk, GAPS, bytes, slot->gaps.data);
    if (chunk->is_stored)
        b3d_chunk_scatter(chunk, RUNS, bytes, body_of(job, slot));
    return judge(job, slot, b3d_checksum(bytes, head->span) != head->restored_crc,
                 "does not restore its samples");
}

int b3d_parse_job(struct b3d_job *job)
{
    return b3d_job_for_chunks(job, parse_chunk);
}

int b3d_decode_job(struct b3d_job *job)
{
    return b3d_parse_job(job) == 0 ? b3d_decode_parsed_job(job) : -1;
}

int b3d_decode_parsed_job(struct b3d_job *job)
{
    if (b3d_job_reserve(job, &job->restored, job->sample_bytes) != 0 ||
        b3d_plan_send(job, DECODING) != 0 || (job->block_count > 0 && decode_blocks(job) != 0))
        return -1;
    return b3d_job_for_chunks(job, complete_chunk);
}
