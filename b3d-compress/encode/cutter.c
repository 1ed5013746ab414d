/* cutter.c: divides a source's stream into chunks.
 *
 * A chunk's load is the bytes of its runs, with rows padded as the kernels pad them. Small pages
 * share a chunk, and so its tables. A large page has chunks of its own, of equal load, so that
 * damage to one costs no other page. */
#include "cutter.h"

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
struct draft {
    struct slot *slot;
    size_t load, gap_bytes;
    uint32_t pages, planes, last_page;
    uint8_t kinds[MOST_MODELS];
};

static size_t row_load(const struct sheet *sheet)
{
    return sheet_row_samples(sheet) * sheet_word_bytes(sheet);
}

/* MOST_MODELS if there is no room for another. */
static uint32_t find_model(struct draft *draft, uint32_t *count, const struct levels *levels,
                           uint8_t kind)
{
    uint32_t model = 0;
    while (model < *count && (draft->slot->lossy[model] != levels || draft->kinds[model] != kind))
        model++;
    if (model == *count && model < MOST_MODELS) {
        draft->slot->lossy[model] = levels;
        draft->kinds[model] = kind;
        ++*count;
    }
    return model;
}

/* Returns the index of a sheet like this one with the piece's models, or -1 for lack of room. */
static int find_sheet(const struct cutter *cutter, struct draft *draft, const struct piece *piece,
                      struct sheet sheet)
{
    struct chunk *chunk = &draft->slot->chunk;
    const struct page *page = &cutter->source->header.pages[piece->page];
    const uint32_t planes = sheet_planes(&sheet), words = planes / sheet.channels;
    uint8_t *models = chunk->plane_models + draft->planes;
    uint32_t count = chunk->head.model_count;
    for (uint32_t plane = 0; plane < planes; plane++) {
        const uint32_t channel = piece->channel + plane / words;
        const uint32_t kind =
            ((uint32_t)page->c * page->channels + channel) * words + plane % words;
        const uint32_t model =
            find_model(draft, &count, lossy_levels(cutter->lossy, piece->page, (int)channel),
                       kind % MODEL_KINDS);
        if (model == MOST_MODELS || (count > ENOUGH_MODELS && chunk->run_count > 0))
            return -1;
        models[plane] = (uint8_t)model;
    }
    for (uint32_t i = 0; i < chunk->sheet_count; i++) {
        const struct sheet *old = &chunk->sheets[i];
        if (old->width == sheet.width && old->channels == sheet.channels &&
            old->sample_bytes == sheet.sample_bytes && old->is_signed == sheet.is_signed &&
            old->is_big_endian == sheet.is_big_endian &&
            memcmp(chunk->plane_models + old->first_plane, models, planes) == 0)
            return (int)i;
    }
    if (chunk->sheet_count == MOST_SHEETS)
        return -1;
    chunk->head.model_count = count;
    sheet.first_plane = draft->planes;
    draft->planes += planes;
    chunk->sheets[chunk->sheet_count] = sheet;
    return (int)chunk->sheet_count++;
}

/* At the start of a page: sets the limit for its chunks, and says whether it may join this one. */
static bool admit_page(struct cutter *cutter, const struct draft *draft, const struct piece *piece,
                       const struct sheet *sheet)
{
    const struct page *page = &cutter->source->header.pages[piece->page];
    const uint64_t rows = (uint64_t)page->height * DIV_UP((uint32_t)page->width, sheet->width) *
                          DIV_UP(page->channels, sheet->channels);
    const uint64_t chunks = DIV_UP(rows, CHUNK_BYTES / row_load(sheet));
    if (draft->load > 0 && (draft->load + rows * row_load(sheet) > CHUNK_BYTES ||
                            (draft->pages >= ENOUGH_PAGES && draft->load >= ENOUGH_LOAD)))
        return false;
    cutter->page_limit = chunks > 1 ? DIV_UP(rows, chunks) * row_load(sheet) : CHUNK_BYTES;
    return true;
}

static void note_page(struct draft *draft, uint32_t page)
{
    struct head *head = &draft->slot->chunk.head;
    const bool is_first = draft->pages == 0;
    const uint32_t end = is_first ? page + 1 : MAX(head->first_page + head->page_count, page + 1);
    head->first_page = is_first ? page : MIN(head->first_page, page);
    head->page_count = end - head->first_page;
    draft->pages += is_first || page != draft->last_page;
    draft->last_page = page;
}

/* Takes the gap and as many of the piece's rows as fit, or a part of a row that alone is too
 * long. Returns whether it took anything. */
static bool add_run(struct cutter *cutter, struct draft *draft, const struct piece *piece,
                    uint64_t gap)
{
    struct chunk *chunk = &draft->slot->chunk;
    const uint32_t widest =
        CHUNK_BYTES / (piece->channels * piece->sample_bytes) / ROW_UNIT * ROW_UNIT;
    const struct sheet sheet = { .width = MIN(piece->width - cutter->x, widest),
                                 .channels = piece->channels,
                                 .sample_bytes = piece->sample_bytes,
                                 .is_big_endian = piece->is_big_endian,
                                 .is_signed = piece->is_signed };
    struct run run = { .start = (uint32_t)(cutter->offset + gap - chunk->head.offset),
                       .page = piece->page,
                       .x = piece->x + cutter->x,
                       .y = piece->y + cutter->row,
                       .channel = piece->channel };
    if (run.x == 0 && run.y == 0 && run.channel == 0 && !admit_page(cutter, draft, piece, &sheet))
        return false;
    const size_t limit =
        MAX(cutter->page_limit ? cutter->page_limit : CHUNK_BYTES, row_load(&sheet));
    const size_t room = limit > draft->load ? (limit - draft->load) / row_load(&sheet) : 0;
    run.rows = MIN(room, sheet.width < piece->width ? 1 : piece->rows - cutter->row);
    const int index = run.rows ? find_sheet(cutter, draft, piece, sheet) : -1;
    if (index < 0)
        return false;
    run.sheet = index;
    chunk->runs[chunk->run_count++] = run;
    note_page(draft, run.page);
    draft->load += run.rows * row_load(&sheet);
    draft->gap_bytes += gap;
    cutter->offset += gap + run_bytes(chunk, &run);
    cutter->x = (cutter->x + sheet.width) % piece->width;
    cutter->row = (cutter->row + (cutter->x ? 0 : run.rows)) % piece->rows;
    cutter->piece += cutter->x == 0 && cutter->row == 0;
    return true;
}

static void fill_draft(struct cutter *cutter, struct draft *draft)
{
    const struct source *source = cutter->source;
    const struct piece *pieces = (const struct piece *)source->pieces.data;
    for (;;) {
        const bool has_piece = cutter->piece < source->pieces.size / sizeof *pieces;
        const uint64_t next =
            has_piece ? pieces[cutter->piece].offset : source->header.stream_bytes;
        const uint64_t gap = next > cutter->offset ? next - cutter->offset : 0;
        if (draft->gap_bytes + gap > CHUNK_BYTES) {
            cutter->offset += draft->load ? 0 : CHUNK_BYTES;
            return;
        }
        if (!has_piece) {
            cutter->offset += gap;
            return;
        }
        if (!add_run(cutter, draft, &pieces[cutter->piece], gap))
            return;
    }
}

int cut_chunk(struct cutter *cutter, struct job *job)
{
    if (cutter->offset == cutter->source->header.stream_bytes)
        return 0;
    struct draft draft = { .slot = job_next_slot(job) };
    if (!draft.slot)
        return -1;
    draft.slot->header = &cutter->source->header;
    struct chunk *chunk = &draft.slot->chunk;
    chunk->head = (struct head){ .kind = RECORD_CHUNK, .offset = cutter->offset };
    chunk->sheet_count = chunk->run_count = 0;
    fill_draft(cutter, &draft);
    chunk->head.span = (uint32_t)(cutter->offset - chunk->head.offset);
    if (chunk->head.span == 0)
        return fail(job->name,
                    "a pixel's channels have over %d different camera models; "
                    "give one for all of them, or compress losslessly",
                    MOST_MODELS);
    chunk->is_stored = chunk->run_count == 0;
    for (uint32_t i = 0; i < chunk->run_count; i++)
        chunk->sheets[chunk->runs[i].sheet].rows += chunk->runs[i].rows;
    for (uint32_t i = 0; i < chunk->sheet_count; i++)
        choose_block_rows(&chunk->sheets[i], chunk, cutter->preset);
    chunk_lay_out(chunk);
    job_add(job, draft.load);
    return 1;
}
