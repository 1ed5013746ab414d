/* plan.c: a job's chunks as the kernels read them, in one array of words. */
#include "plan.h"

#include "b3d-compress/format/tables.h"

enum {
    BLOCK_WORDS = sizeof(struct kernel_block) / sizeof(uint32_t),
    MODEL_WORDS = sizeof(struct kernel_model) / sizeof(uint32_t),
    COUNTED_SAMPLES = 1 << 17 /* of each model: enough for SLOTS */
};

uint32_t b3d_plan_count_every(const struct b3d_job *job, const struct b3d_chunk *chunk)
{
    if (job->method.reach == MOST_REACH)
        return 1;
    /* Odd, so that both rows of a colour mosaic are seen. */
    return chunk->sample_count / chunk->head.model_count / COUNTED_SAMPLES / 2 * 2 + 1;
}

static struct kernel_block *blocks_of(const struct b3d_job *job, const struct b3d_slot *slot)
{
    return (struct kernel_block *)job->plan.host + slot->first_block;
}

void b3d_plan_place_streams(struct b3d_job *job, const struct b3d_slot *slot)
{
    struct kernel_block *blocks = blocks_of(job, slot);
    uint32_t at = slot->record_at + HEAD_BYTES;
    for (uint32_t i = 0; i < slot->chunk.block_count; i++) {
        blocks[i].coded[0] = at;
        at += slot->chunk.is_stored ? 0 : 2 * slot->chunk.stream_halves[i];
        blocks[i].coded[1] = at;
    }
}

/* A CPU decodes two blocks side by side where it can. */
static void pair_blocks(struct kernel_block *blocks, uint32_t count)
{
    for (struct kernel_block *next = blocks + 1; next < blocks + count; next++)
        if (next[-1].together == 1 && next[-1].model == next->model &&
            next[-1].width == next->width && next[-1].rows == next->rows) {
            next[-1].together = 2;
            next->together = 0;
        }
}

/* In the format's order: row groups, their planes, and each plane's blocks like text. */
static void write_blocks(const struct b3d_job *job, const struct b3d_slot *slot)
{
    const struct b3d_chunk *chunk = &slot->chunk;
    struct kernel_block *block = blocks_of(job, slot);
    uint32_t symbols = slot->symbols_at, residuals = slot->residuals_at;
    for (const struct row_group *group = chunk->groups; group < chunk->groups + chunk->group_count;
         group++) {
        const uint32_t stride = group_pixel_bytes(group), word = group_word_bytes(group);
        for (uint32_t plane = 0; plane < group_planes(group); plane++)
            for (uint32_t y = 0; y < group->rows; y += group->block_rows)
                for (uint32_t x = 0; x < group->width; x += BLOCK_WIDTH, block++) {
                    *block = (struct kernel_block){
                        .model = slot->plan_at + chunk->row_count +
                                 chunk->plane_models[group->first_plane + plane] * MODEL_WORDS,
                        .row_starts = slot->plan_at + group->first_row + y,
                        .width = MIN(group->width - x, BLOCK_WIDTH),
                        .rows = MIN(group->rows - y, group->block_rows),
                        .offset = x * stride + plane * word,
                        .stride = stride,
                        .is_wide = word == 2,
                        .is_big_endian = group->is_big_endian,
                        .sign = (uint32_t)group->is_signed << (8 * word - 1),
                        .together = 1,
                        .symbols = symbols,
                        .coded = { residuals, residuals + chunk->sample_count }
                    };
                    symbols += ROUND_UP(block->width, ROW_UNIT) * block->rows + SYMBOL_SLACK;
                    residuals += block->width * block->rows;
                }
    }
}

static size_t map_words(const struct b3d_model *model, enum direction direction)
{
    return model->levels.count && direction == ENCODING ? VALUES : model->levels.count;
}

static size_t slot_words(const struct b3d_job *job, const struct b3d_pass *pass,
                         enum direction direction)
{
    const bool has_slots = direction == DECODING && job->method.coder == CODER_RANS;
    return has_slots ? b3d_tables_slot_count(pass) : 0;
}

static void write_pass(struct kernel_pass *out, const struct b3d_pass *pass, uint32_t tables)
{
    *out = (struct kernel_pass){ .bias = pass->bias,
                                 .mirror = pass->is_mirrored ? UINT32_MAX : 0,
                                 .class_shift = pass->class_shift,
                                 .lowest_class = pass->lowest_class,
                                 .highest_class = pass->highest_class,
                                 .tables = tables };
    for (int term = 0; term < MOST_TERMS; term++)
        out->weights[term] =
            (uint16_t)pass->weights[term][0] | (uint32_t)(uint16_t)pass->weights[term][1] << 16;
}

static void write_chunk(struct b3d_job *job, const struct b3d_slot *slot, enum direction direction)
{
    const struct b3d_chunk *chunk = &slot->chunk;
    uint32_t *plan = job->plan.host;
    size_t at = slot->plan_at;
    write_blocks(job, slot);
    for (uint32_t row = 0; row < chunk->row_count; row++)
        plan[at++] = slot->samples_at + chunk->row_starts[row];
    struct kernel_model *out = (struct kernel_model *)(plan + at);
    at += chunk->head.model_count * MODEL_WORDS;
    for (uint32_t i = 0; i < chunk->head.model_count; i++, out++) {
        const struct b3d_model *model = &chunk->models[i];
        *out = (struct kernel_model){ .level_count = model->levels.count,
                                      .map = at,
                                      .counts = (slot->first_model + i) * COUNT_WORDS,
                                      .count_every = b3d_plan_count_every(job, chunk),
                                      .is_lossy = slot->lossy[i] != NULL };
        if (direction == ENCODING)
            b3d_levels_fill_map(&model->levels, plan + at);
        else
            for (uint32_t code = 0; code < model->levels.count; code++)
                plan[at + code] = model->levels.values[code];
        at += map_words(model, direction);
        for (int pass = 0; pass < PASSES; pass++) {
            const size_t words = slot_words(job, &model->passes[pass], direction);
            write_pass(&out->passes[pass], &model->passes[pass], at);
            if (words)
                b3d_tables_fill_slots(&model->passes[pass], plan + at);
            at += words;
        }
    }
}

static int write_for_encoder(void *context, size_t i)
{
    struct b3d_job *job = context;
    if (!job->slots[i]->chunk.is_stored)
        write_chunk(job, job->slots[i], ENCODING);
    return 0;
}

static int write_for_decoder(void *context, size_t i)
{
    struct b3d_job *job = context;
    if (job->slots[i]->chunk.is_stored)
        return 0;
    write_chunk(job, job->slots[i], DECODING);
    pair_blocks(blocks_of(job, job->slots[i]), job->slots[i]->chunk.block_count);
    if (job->method.coder == CODER_RANS)
        b3d_plan_place_streams(job, job->slots[i]);
    return 0;
}

/* Gives a chunk its places, and returns the words that it needs in the plan. */
static size_t place(struct b3d_job *job, struct b3d_slot *slot, enum direction direction)
{
    const struct b3d_chunk *chunk = &slot->chunk;
    slot->first_block = job->block_count;
    slot->first_model = job->model_count;
    slot->symbols_at = job->symbol_count;
    slot->residuals_at = job->residual_bytes;
    if (chunk->is_stored)
        return 0;
    job->block_count += chunk->block_count;
    job->model_count += chunk->head.model_count;
    job->residual_bytes += 2 * (size_t)chunk->sample_count;
    job->symbol_count += (size_t)chunk->block_count * SYMBOL_SLACK;
    for (uint32_t i = 0; i < chunk->group_count; i++)
        job->symbol_count += chunk->groups[i].rows * b3d_group_row_samples(&chunk->groups[i]);
    size_t words = chunk->row_count;
    for (uint32_t i = 0; i < chunk->head.model_count; i++) {
        words += MODEL_WORDS + map_words(&chunk->models[i], direction);
        for (int pass = 0; pass < PASSES; pass++)
            words += slot_words(job, &chunk->models[i].passes[pass], direction);
    }
    return words;
}

int b3d_plan_send(struct b3d_job *job, enum direction direction)
{
    size_t words[MOST_JOB_CHUNKS];
    job->block_count = job->model_count = job->symbol_count = job->residual_bytes = 0;
    for (size_t i = 0; i < job->count; i++)
        words[i] = place(job, job->slots[i], direction);
    size_t at = job->block_count * BLOCK_WORDS;
    for (size_t i = 0; i < job->count; at += words[i++])
        job->slots[i]->plan_at = at;
    if (b3d_job_reserve(job, &job->plan, at * sizeof(uint32_t)) != 0 ||
        b3d_job_for_chunks(job, direction == ENCODING ? write_for_encoder : write_for_decoder) != 0)
        return -1;
    return job->engine->upload(job, &job->plan, at * sizeof(uint32_t));
}
