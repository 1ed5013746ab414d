/* chunker.c: divides a source's stream into chunks.
 *
 * A chunk's load is the bytes of its runs, with rows padded as the kernels pad them. Small pages
 * share a chunk, and so its tables. A large page has chunks of its own, of equal load, so that
 * damage to one costs no other page. */
#include "chunker.h"

#include "encoder.h"

#include <string.h>

enum {
    /* A chunk with this many pages and this load is large enough to pay for its tables. */
    ENOUGH_PAGES = 16,
    ENOUGH_LOAD = CHUNK_BYTES / 4,
    ENOUGH_MODELS = 32,
    MODEL_KINDS = 16 /* channels, and words of wide samples, beyond these share models */
};

/* The chunk being cut. */
struct filling {
    struct b3d_slot *slot;
    size_t load, gap_bytes;
    uint32_t pages, planes, last_page;
    uint8_t kinds[MOST_MODELS];
};

static size_t row_load(const struct row_group *group)
{
    return b3d_group_row_samples(group) * group_word_bytes(group);
}

/* MOST_MODELS if there is no room for another. */
static uint32_t find_model(struct filling *filling, uint32_t *count,
                           const struct b3d_levels *levels, uint8_t kind)
{
    uint32_t model = 0;
    while (model < *count &&
           (filling->slot->lossy[model] != levels || filling->kinds[model] != kind))
        model++;
    if (model == *count && model < MOST_MODELS) {
        filling->slot->lossy[model] = levels;
        filling->kinds[model] = kind;
        ++*count;
    }
    return model;
}

/* Returns the index of a row group like this one with the piece's models, or -1 for lack of room.
 */
static int find_group(const struct chunker *chunker, struct filling *filling,
                      const struct b3d_piece *piece, struct row_group group)
{
    struct b3d_chunk *chunk = &filling->slot->chunk;
    const struct page *page = &chunker->source->header.pages[piece->page];
    const uint32_t planes = group_planes(&group), words = planes / group.channels;
    uint8_t *models = chunk->plane_models + filling->planes;
    uint32_t count = chunk->head.model_count;
    for (uint32_t plane = 0; plane < planes; plane++) {
        const uint32_t channel = piece->channel + plane / words;
        const uint32_t kind =
            ((uint32_t)page->c * page->channels + channel) * words + plane % words;
        const uint32_t model =
            find_model(filling, &count, b3d_lossy_levels(chunker->lossy, piece->page, (int)channel),
                       kind % MODEL_KINDS);
        if (model == MOST_MODELS || (count > ENOUGH_MODELS && chunk->run_count > 0))
            return -1;
        models[plane] = (uint8_t)model;
    }
    for (uint32_t i = 0; i < chunk->group_count; i++) {
        const struct row_group *old = &chunk->groups[i];
        if (old->width == group.width && old->channels == group.channels &&
            old->sample_bytes == group.sample_bytes && old->is_signed == group.is_signed &&
            old->is_big_endian == group.is_big_endian &&
            memcmp(chunk->plane_models + old->first_plane, models, planes) == 0)
            return (int)i;
    }
    if (chunk->group_count == MOST_ROW_GROUPS)
        return -1;
    chunk->head.model_count = count;
    group.first_plane = filling->planes;
    filling->planes += planes;
    chunk->groups[chunk->group_count] = group;
    return (int)chunk->group_count++;
}

/* At the start of a page: sets the limit for its chunks, and says whether it may join this one. */
static bool admit_page(struct chunker *chunker, const struct filling *filling,
                       const struct b3d_piece *piece, const struct row_group *group)
{
    const struct page *page = &chunker->source->header.pages[piece->page];
    const uint64_t rows = (uint64_t)page->height * DIV_UP((uint32_t)page->width, group->width) *
                          DIV_UP(page->channels, group->channels);
    const uint64_t chunks = DIV_UP(rows, CHUNK_BYTES / row_load(group));
    if (filling->load > 0 && (filling->load + rows * row_load(group) > CHUNK_BYTES ||
                              (filling->pages >= ENOUGH_PAGES && filling->load >= ENOUGH_LOAD)))
        return false;
    chunker->page_limit = chunks > 1 ? DIV_UP(rows, chunks) * row_load(group) : CHUNK_BYTES;
    return true;
}

static void note_page(struct filling *filling, uint32_t page)
{
    struct b3d_head *head = &filling->slot->chunk.head;
    const bool is_first = filling->pages == 0;
    const uint32_t end = is_first ? page + 1 : MAX(head->first_page + head->page_count, page + 1);
    head->first_page = is_first ? page : MIN(head->first_page, page);
    head->page_count = end - head->first_page;
    filling->pages += is_first || page != filling->last_page;
    filling->last_page = page;
}

/* Takes the gap and as many of the piece's rows as fit, or a part of a row that alone is too
 * long. Returns whether it took anything. */
static bool add_run(struct chunker *chunker, struct filling *filling, const struct b3d_piece *piece,
                    uint64_t gap)
{
    struct b3d_chunk *chunk = &filling->slot->chunk;
    const uint32_t widest =
        CHUNK_BYTES / (piece->channels * piece->sample_bytes) / ROW_UNIT * ROW_UNIT;
    const struct row_group group = { .width = MIN(piece->width - chunker->x, widest),
                                     .channels = piece->channels,
                                     .sample_bytes = piece->sample_bytes,
                                     .is_big_endian = piece->is_big_endian,
                                     .is_signed = piece->is_signed };
    struct row_run run = { .start = (uint32_t)(chunker->offset + gap - chunk->head.offset),
                           .page = piece->page,
                           .x = piece->x + chunker->x,
                           .y = piece->y + chunker->row,
                           .channel = piece->channel };
    if (run.x == 0 && run.y == 0 && run.channel == 0 &&
        !admit_page(chunker, filling, piece, &group))
        return false;
    const size_t limit =
        MAX(chunker->page_limit ? chunker->page_limit : CHUNK_BYTES, row_load(&group));
    const size_t room = limit > filling->load ? (limit - filling->load) / row_load(&group) : 0;
    run.rows = MIN(room, group.width < piece->width ? 1 : piece->rows - chunker->row);
    const int index = run.rows ? find_group(chunker, filling, piece, group) : -1;
    if (index < 0)
        return false;
    run.group = index;
    chunk->runs[chunk->run_count++] = run;
    note_page(filling, run.page);
    filling->load += run.rows * row_load(&group);
    filling->gap_bytes += gap;
    chunker->offset += gap + b3d_run_bytes(chunk, &run);
    chunker->x = (chunker->x + group.width) % piece->width;
    chunker->row = (chunker->row + (chunker->x ? 0 : run.rows)) % piece->rows;
    chunker->piece += chunker->x == 0 && chunker->row == 0;
    return true;
}

static void fill_chunk(struct chunker *chunker, struct filling *filling)
{
    const struct b3d_source *source = chunker->source;
    const struct b3d_piece *pieces = (const struct b3d_piece *)source->pieces.data;
    for (;;) {
        const bool has_piece = chunker->piece < source->pieces.size / sizeof *pieces;
        const uint64_t next =
            has_piece ? pieces[chunker->piece].offset : source->header.stream_bytes;
        const uint64_t gap = next > chunker->offset ? next - chunker->offset : 0;
        if (filling->gap_bytes + gap > CHUNK_BYTES) {
            chunker->offset += filling->load ? 0 : CHUNK_BYTES;
            return;
        }
        if (!has_piece) {
            chunker->offset += gap;
            return;
        }
        if (!add_run(chunker, filling, &pieces[chunker->piece], gap))
            return;
    }
}

int b3d_chunker_next(struct chunker *chunker, struct b3d_job *job)
{
    if (chunker->offset == chunker->source->header.stream_bytes)
        return 0;
    struct filling filling = { .slot = b3d_job_next_slot(job) };
    if (!filling.slot)
        return -1;
    filling.slot->header = &chunker->source->header;
    struct b3d_chunk *chunk = &filling.slot->chunk;
    chunk->head = (struct b3d_head){ .kind = RECORD_CHUNK, .offset = chunker->offset };
    chunk->group_count = chunk->run_count = 0;
    fill_chunk(chunker, &filling);
    chunk->head.span = (uint32_t)(chunker->offset - chunk->head.offset);
    if (chunk->head.span == 0)
        return fail(job->name,
                    "a pixel's channels have over %d different camera models; "
                    "give one for all of them, or compress losslessly",
                    MOST_MODELS);
    chunk->is_stored = chunk->run_count == 0;
    for (uint32_t i = 0; i < chunk->run_count; i++)
        chunk->groups[chunk->runs[i].group].rows += chunk->runs[i].rows;
    for (uint32_t i = 0; i < chunk->group_count; i++)
        b3d_choose_block_rows(&chunk->groups[i], chunk, job->effort);
    b3d_chunk_lay_out(chunk);
    b3d_job_add(job, filling.load);
    return 1;
}
