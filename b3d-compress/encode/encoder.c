/* encoder.c: a job's bytes to records. */
#include "encoder.h"

#include "b3d-compress/core/plan.h"
#include "b3d-compress/format/checksum.h"
#include "b3d-compress/format/residuals.h"
#include "b3d-compress/format/tables.h"
#include "plane.h"

#include <stdlib.h>
#include <string.h>

enum { DESCRIPTION_LEVEL = 4 };

void b3d_choose_block_rows(struct row_group *group, const struct b3d_chunk *chunk,
                           const struct b3d_effort *effort)
{
    /* Full chunks mean a large file, where a GPU's speed is that of a block's chain of steps. */
    const bool is_large = chunk->head.span > CHUNK_BYTES / 2;
    const uint32_t wanted = (effort->block_rows << (group->width <= ROW_UNIT)) >> is_large;
    group->block_rows = DIV_UP(group->rows, DIV_UP(group->rows, wanted));
}

static void take_checksum(const struct b3d_job *job, struct b3d_slot *slot)
{
    struct b3d_head *head = &slot->chunk.head;
    head->restored_crc = b3d_checksum(bytes_of(job, slot), head->span);
}

/* Deflate takes longest over bytes that are compressed already, which a sample of them shows.
 * What little they still give, the quickest level finds too. */
static int deflate_gaps(struct b3d_slot *slot, int level)
{
    enum { WINDOW = 4 << 10, SPACING = 64 << 10 };
    const struct bytes *plain = &slot->plain;
    struct bytes *sample = &slot->payload;
    bytes_clear(sample);
    for (size_t end = SPACING; end <= plain->size; end += SPACING)
        put_bytes(sample, plain->data + end - SPACING / 2, WINDOW);
    if (sample->failed || bytes_deflate(&slot->gaps, sample->data, sample->size, level) != 0)
        return -1;
    const double shrunk = (double)slot->gaps.size / (double)MAX(sample->size, 1);
    return bytes_deflate(&slot->gaps, plain->data, plain->size,
                         shrunk > 0.95   ? 0
                         : shrunk > 0.85 ? 1
                                         : level);
}

static int prepare_chunk(void *context, size_t i)
{
    const struct b3d_job *job = context;
    const struct b3d_effort *effort = job->effort;
    struct b3d_slot *slot = job->slots[i];
    struct b3d_chunk *chunk = &slot->chunk;
    if (!job->is_lossy)
        take_checksum(job, slot);
    bytes_clear(&slot->plain);
    if (!bytes_extend(&slot->plain, chunk->head.span - chunk->run_bytes) ||
        b3d_chunk_reserve_models(chunk) != 0)
        return -1;
    b3d_chunk_gather(chunk, GAPS, bytes_of(job, slot), slot->plain.data);
    if (deflate_gaps(slot, chunk->run_count ? effort->metadata_level : effort->bulk_level) != 0)
        return -1;
    for (uint32_t model = 0; model < chunk->head.model_count; model++) {
        if (b3d_fit_model(chunk, model, bytes_of(job, slot), slot->lossy[model], effort->reach,
                          effort->fit) != 0)
            return -1;
        chunk->models[model].passes[PASS_EVEN].class_shift = effort->class_shift;
        chunk->models[model].passes[PASS_ODD].class_shift = effort->class_shift;
    }
    return 0;
}

/* Runs a kernel that reads the samples. In lossy mode it changes them, and they come back. */
static int finish_reading(struct b3d_job *job, const struct job_buffer *result, size_t size)
{
    return job->engine->download(job, result, size) ||
           job->engine->download(job, &job->samples, job->is_lossy ? job->sample_bytes : 0) ||
           job->engine->finish(job);
}

static int make_tables(void *context, size_t i)
{
    const struct b3d_job *job = context;
    struct b3d_slot *slot = job->slots[i];
    for (uint32_t model = 0; model < slot->chunk.head.model_count; model++)
        b3d_tables_from_counts(&slot->chunk.models[model],
                               (uint32_t *)job->counts.host +
                                   (slot->first_model + model) * COUNT_WORDS,
                               b3d_plan_count_every(job, &slot->chunk) == 1);
    return 0;
}

static int code_with_rans(struct b3d_job *job)
{
    const size_t count_bytes = job->model_count * COUNT_WORDS * sizeof(uint32_t);
    const size_t length_bytes = job->block_count * sizeof(uint32_t);
    if (job->engine->reserve(job, &job->symbols,
                             ROUND_UP(job->symbol_count * sizeof(uint32_t), MODEL_BYTES), false) ||
        b3d_job_reserve(job, &job->counts, count_bytes) ||
        b3d_job_reserve(job, &job->lengths, length_bytes))
        return -1;
    memset(job->counts.host, 0, count_bytes);
    return job->engine->upload(job, &job->counts, count_bytes) ||
           job->engine->launch(job, FIND_SYMBOLS) ||
           finish_reading(job, &job->counts, count_bytes) || b3d_job_for_chunks(job, make_tables) ||
           job->engine->upload(job, &job->counts, count_bytes) ||
           job->engine->launch(job, ENCODE_SYMBOLS) ||
           job->engine->download(job, &job->lengths, length_bytes) || job->engine->finish(job);
}

static int find_runs(struct b3d_job *job)
{
    const size_t run_bytes = job->symbol_count * sizeof(uint32_t);
    const size_t length_bytes = job->block_count * sizeof(uint32_t);
    return b3d_job_reserve(job, &job->symbols, run_bytes) ||
           b3d_job_reserve(job, &job->lengths, length_bytes) ||
           job->engine->launch(job, FIND_SYMBOLS) ||
           job->engine->download(job, &job->lengths, length_bytes) ||
           finish_reading(job, &job->symbols, run_bytes);
}

static int find_residuals(struct b3d_job *job)
{
    if (job->streams)
        return find_runs(job);
    return b3d_job_reserve(job, &job->residuals, job->residual_bytes) ||
           job->engine->launch(job, FIND_RESIDUALS) ||
           finish_reading(job, &job->residuals, job->residual_bytes);
}

static int check_levels(void *context, size_t i)
{
    const struct b3d_job *job = context;
    const struct b3d_slot *slot = job->slots[i];
    uint32_t *map = allocate(job->name, VALUES, sizeof *map);
    int status = map ? 0 : -1;
    for (uint32_t model = 0; status == 0 && model < slot->chunk.head.model_count; model++) {
        if (slot->lossy[model])
            b3d_levels_fill_map(slot->lossy[model], map);
        if (!b3d_planes_follow_map((struct b3d_plane){ .chunk = &slot->chunk, .model = model },
                                   restored_of(job, slot), bytes_of(job, slot),
                                   slot->lossy[model] ? map : NULL))
            status = fail(job->name, "verifying failed: the device chose wrong levels; "
                                     "keep the original, and try another --device");
    }
    free(map);
    return status;
}

/* A design finds the runs of each block by itself. */
static int pack_runs(const struct b3d_job *job, struct b3d_slot *slot)
{
    struct repeats runs;
    if (b3d_repeats_open(&runs, slot->chunk.sample_count, &slot->plain) != 0)
        return -1;
    for (size_t i = slot->first_block; i < slot->first_block + slot->chunk.block_count; i++) {
        const uint32_t *run =
            (uint32_t *)job->symbols.host + ((struct kernel_block *)job->plan.host)[i].symbols;
        for (const uint32_t *end = run + ((uint32_t *)job->lengths.host)[i]; run < end; run++)
            b3d_repeats_add(&runs, *run & 0xFFFF, (*run >> 16) + 1);
    }
    return b3d_repeats_deflate(&slot->payload, &runs, job->effort->bulk_level);
}

static int measure_payload(const struct b3d_job *job, struct b3d_slot *slot)
{
    struct b3d_chunk *chunk = &slot->chunk;
    const int coder = job->method.coder;
    if (coder != CODER_RANS) {
        const int status =
            job->streams ? pack_runs(job, slot)
                         : b3d_residuals_pack(
                               &slot->payload, (uint8_t *)job->residuals.host + slot->residuals_at,
                               chunk->sample_count, coder, job->effort->bulk_level, &slot->plain);
        chunk->head.payload_bytes = slot->payload.size;
        return status;
    }
    chunk->head.payload_bytes = 0;
    for (uint32_t i = 0; i < chunk->block_count; i++) {
        chunk->stream_halves[i] = ((uint32_t *)job->lengths.host)[slot->first_block + i];
        chunk->head.payload_bytes += 2 * chunk->stream_halves[i];
    }
    return 0;
}

static int describe(const struct b3d_job *job, struct b3d_slot *slot)
{
    struct b3d_head *head = &slot->chunk.head;
    bytes_clear(&slot->plain);
    b3d_chunk_put(&slot->plain, &slot->chunk, job->method);
    if (slot->plain.failed || bytes_deflate(&slot->description, slot->plain.data, slot->plain.size,
                                            DESCRIPTION_LEVEL) != 0)
        return -1;
    head->plain_description_bytes = slot->plain.size;
    head->description_bytes = slot->description.size;
    head->gaps_bytes = slot->gaps.size;
    return 0;
}

/* Settles the size of a chunk's record. Runs that coding would not shrink are stored. */
static int measure_chunk(void *context, size_t i)
{
    const struct b3d_job *job = context;
    struct b3d_slot *slot = job->slots[i];
    struct b3d_chunk *chunk = &slot->chunk;
    if (job->is_lossy)
        take_checksum(job, slot);
    if (!chunk->is_stored) {
        if (measure_payload(job, slot) != 0 || describe(job, slot) != 0)
            return -1;
        if (chunk->head.payload_bytes + chunk->head.description_bytes < chunk->run_bytes)
            return 0;
    }
    chunk->is_stored = true;
    chunk->head.model_count = 0;
    chunk->head.payload_bytes = chunk->run_bytes;
    return describe(job, slot);
}

static int pack_streams(struct b3d_job *job)
{
    for (size_t i = 0; i < job->count; i++)
        b3d_plan_place_streams(job, job->slots[i]);
    return job->engine->upload(job, &job->plan, job->block_count * sizeof(struct kernel_block)) ||
           job->engine->launch(job, PACK_STREAMS) ||
           job->engine->download(job, &job->records, job->record_bytes);
}

static int assemble_record(void *context, size_t i)
{
    const struct b3d_job *job = context;
    struct b3d_slot *slot = job->slots[i];
    uint8_t *body = body_of(job, slot);
    if (slot->chunk.is_stored)
        b3d_chunk_gather(&slot->chunk, RUNS, bytes_of(job, slot), body);
    else if (job->method.coder != CODER_RANS)
        memcpy(body, slot->payload.data, slot->payload.size);
    b3d_body_write(&slot->chunk.head, body, &slot->description, &slot->gaps);
    return 0;
}

int b3d_encode_job(struct b3d_job *job, bool checks_levels)
{
    if (b3d_job_for_chunks(job, prepare_chunk) != 0 || b3d_plan_send(job, ENCODING) != 0)
        return -1;
    const bool has_streams = job->block_count > 0 && job->method.coder == CODER_RANS;
    if (job->block_count > 0 && (job->engine->upload(job, &job->samples, job->sample_bytes) ||
                                 (has_streams ? code_with_rans : find_residuals)(job)))
        return -1;
    if ((checks_levels && b3d_job_for_chunks(job, check_levels) != 0) ||
        b3d_job_for_chunks(job, measure_chunk) != 0)
        return -1;
    for (size_t i = 0; i < job->count; i++) {
        job->slots[i]->record_at = job->record_bytes;
        job->record_bytes += HEAD_BYTES + b3d_body_bytes(&job->slots[i]->chunk.head);
    }
    if (b3d_job_reserve(job, &job->records, job->record_bytes + STREAM_SLACK) != 0 ||
        (has_streams && pack_streams(job)) || job->engine->finish(job) != 0)
        return -1;
    return b3d_job_for_chunks(job, assemble_record);
}
