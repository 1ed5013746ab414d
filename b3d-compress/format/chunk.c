/* chunk.c: a stretch of the stream that is coded on its own. */
#include "chunk.h"

#include "base/report.h"
#include "base/util.h"

#include <stdlib.h>
#include <string.h>

uint64_t b3d_group_row_samples(const struct row_group *group)
{
    return (uint64_t)group_planes(group) * ROUND_UP(group->width, ROW_UNIT);
}

uint32_t b3d_run_bytes(const struct b3d_chunk *chunk, const struct row_run *run)
{
    const struct row_group *group = &chunk->groups[run->group];
    return run->rows * group->width * group_pixel_bytes(group);
}

int b3d_chunk_reserve_models(struct b3d_chunk *chunk)
{
    if (chunk->head.model_count <= chunk->model_capacity)
        return 0;
    free(chunk->models);
    chunk->models = allocate(NULL, chunk->head.model_count, sizeof *chunk->models);
    chunk->model_capacity = chunk->models ? chunk->head.model_count : 0;
    return chunk->models ? 0 : -1;
}

void b3d_chunk_lay_out(struct b3d_chunk *chunk)
{
    uint32_t next_row[MOST_ROW_GROUPS] = { 0 };
    chunk->row_count = chunk->block_count = chunk->sample_count = chunk->run_bytes = 0;
    for (uint32_t i = 0; i < chunk->group_count; i++)
        chunk->groups[i].rows = 0;
    for (uint32_t i = 0; i < chunk->run_count; i++)
        chunk->groups[chunk->runs[i].group].rows += chunk->runs[i].rows;
    for (uint32_t i = 0; i < chunk->group_count; i++) {
        struct row_group *group = &chunk->groups[i];
        next_row[i] = group->first_row = chunk->row_count;
        chunk->row_count += group->rows;
        chunk->block_count += group_planes(group) * DIV_UP(group->width, BLOCK_WIDTH) *
                              DIV_UP(group->rows, group->block_rows);
        chunk->sample_count += group_planes(group) * group->width * group->rows;
    }
    for (const struct row_run *run = chunk->runs; run < chunk->runs + chunk->run_count; run++) {
        const uint32_t bytes = b3d_run_bytes(chunk, run), row_bytes = bytes / run->rows;
        for (uint32_t row = 0; row < run->rows; row++)
            chunk->row_starts[next_row[run->group]++] = run->start + row * row_bytes;
        chunk->run_bytes += bytes;
    }
}

static void put_numbers(struct bytes *bytes, const uint32_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        put_number(bytes, numbers[i]);
}

void b3d_chunk_put(struct bytes *bytes, const struct b3d_chunk *chunk, struct b3d_method method)
{
    const uint32_t counts[] = { chunk->is_stored, chunk->group_count, chunk->run_count };
    put_numbers(bytes, counts, ARRAY_LEN(counts));
    for (const struct row_group *group = chunk->groups; group < chunk->groups + chunk->group_count;
         group++) {
        const uint32_t fields[] = { group->width,         group->channels,  group->sample_bytes,
                                    group->is_big_endian, group->is_signed, group->block_rows };
        put_numbers(bytes, fields, ARRAY_LEN(fields));
        for (uint32_t plane = 0; plane < group_planes(group) && !chunk->is_stored; plane++)
            put_number(bytes, chunk->plane_models[group->first_plane + plane]);
    }
    uint32_t end = 0, page = chunk->head.first_page;
    for (const struct row_run *run = chunk->runs; run < chunk->runs + chunk->run_count; run++) {
        const uint32_t fields[] = { run->start - end, run->group, run->rows,
                                    run->x,           run->y,     run->channel };
        put_numbers(bytes, fields, ARRAY_LEN(fields));
        put_signed(bytes, (int64_t)run->page - page);
        end = run->start + b3d_run_bytes(chunk, run);
        page = run->page;
    }
    for (uint32_t i = 0; i < chunk->head.model_count; i++)
        b3d_model_put(bytes, &chunk->models[i], method);
    if (!chunk->is_stored && method.coder == CODER_RANS)
        put_numbers(bytes, chunk->stream_halves, chunk->block_count);
}

static void get_groups(struct b3d_chunk *chunk, struct cursor *cursor)
{
    uint32_t planes = 0;
    for (struct row_group *group = chunk->groups; group < chunk->groups + chunk->group_count;
         group++) {
        group->width = get_number(cursor, 1, MOST_SAMPLES);
        group->channels = get_number(cursor, 1, MOST_ROWS);
        group->sample_bytes = get_number(cursor, 1, 8);
        group->is_big_endian = get_number(cursor, 0, group->sample_bytes > 1);
        group->is_signed = get_number(cursor, 0, group->sample_bytes <= 2);
        group->block_rows = get_number(cursor, 1, MOST_ROWS);
        group->first_plane = planes;
        planes += group_planes(group);
        if (!expect(cursor, powerof2(group->sample_bytes) && planes <= MOST_ROWS))
            return;
        for (uint32_t plane = group->first_plane; plane < planes && !chunk->is_stored; plane++)
            chunk->plane_models[plane] = get_number(cursor, 0, chunk->head.model_count - 1);
    }
}

/* A tile may reach past the edges of its page, so only depth and channels can be wrong. */
static bool fits_page(const struct row_run *run, const struct row_group *group,
                      const struct page *page)
{
    return run->channel + group->channels <= (uint32_t)page->channels &&
           group->sample_bytes == sample_info[page->type].bytes;
}

static void get_runs(struct b3d_chunk *chunk, struct cursor *cursor,
                     const struct b3d_header *header)
{
    const struct b3d_head *head = &chunk->head;
    uint64_t samples = 0;
    uint32_t end = 0;
    int64_t page = head->first_page;
    for (struct row_run *run = chunk->runs; run < chunk->runs + chunk->run_count; run++) {
        run->start = end + get_number(cursor, 0, head->span - end);
        run->group = get_number(cursor, 0, chunk->group_count - 1);
        run->rows = get_number(cursor, 1, MOST_ROWS);
        run->x = get_number(cursor, 0, INT32_MAX);
        run->y = get_number(cursor, 0, INT32_MAX);
        run->channel = get_number(cursor, 0, UINT16_MAX);
        page += get_signed(cursor, head->first_page - page,
                           (int64_t)head->first_page + head->page_count - 1 - page);
        run->page = (uint32_t)page;
        const struct row_group *group = &chunk->groups[run->group];
        samples += run->rows * b3d_group_row_samples(group);
        if (!expect(cursor, samples <= MOST_SAMPLES && (size_t)page < header->page_count))
            return;
        end = run->start + b3d_run_bytes(chunk, run);
        if (!expect(cursor, end <= head->span && (!header->runs_hold_pages ||
                                                  fits_page(run, group, &header->pages[page]))))
            return;
    }
}

int b3d_chunk_get(struct b3d_chunk *chunk, const struct bytes *bytes,
                  const struct b3d_header *header)
{
    struct cursor cursor = cursor_on(bytes);
    const struct b3d_head *head = &chunk->head;
    chunk->is_stored = get_number(&cursor, head->model_count == 0, head->model_count == 0);
    chunk->group_count = get_number(&cursor, !chunk->is_stored, MOST_ROW_GROUPS);
    chunk->run_count = get_number(&cursor, chunk->group_count, chunk->group_count ? MOST_ROWS : 0);
    get_groups(chunk, &cursor);
    if (!cursor.failed)
        get_runs(chunk, &cursor, header);
    if (cursor.failed)
        return 1;
    b3d_chunk_lay_out(chunk);
    if (b3d_chunk_reserve_models(chunk) != 0)
        return -1;
    for (uint32_t i = 0; i < head->model_count; i++)
        b3d_model_get(&chunk->models[i], &cursor, header->method);
    if (chunk->is_stored) {
        expect(&cursor, head->payload_bytes == chunk->run_bytes);
    } else if (header->method.coder == CODER_RANS) {
        uint32_t left = head->payload_bytes;
        for (uint32_t i = 0; i < chunk->block_count; i++) {
            chunk->stream_halves[i] = get_number(&cursor, 0, left / 2);
            left -= 2 * chunk->stream_halves[i];
        }
        expect(&cursor, left == 0);
    }
    return !expect(&cursor, cursor.at == cursor.end);
}

uint32_t b3d_chunk_find_part(const struct b3d_chunk *chunk, enum chunk_part part, uint32_t i,
                             uint32_t *start)
{
    const struct row_run *run = &chunk->runs[i];
    const bool is_last = i == chunk->run_count;
    if (part == RUNS) {
        *start = is_last ? 0 : run->start;
        return is_last ? 0 : b3d_run_bytes(chunk, run);
    }
    *start = i ? run[-1].start + b3d_run_bytes(chunk, run - 1) : 0;
    return (is_last ? chunk->head.span : run->start) - *start;
}

void b3d_chunk_gather(const struct b3d_chunk *chunk, enum chunk_part part, const uint8_t *bytes,
                      uint8_t *joined)
{
    for (uint32_t i = 0, start; i <= chunk->run_count; i++) {
        const uint32_t size = b3d_chunk_find_part(chunk, part, i, &start);
        joined = mempcpy(joined, bytes + start, size);
    }
}

void b3d_chunk_scatter(const struct b3d_chunk *chunk, enum chunk_part part, uint8_t *bytes,
                       const uint8_t *joined)
{
    for (uint32_t i = 0, start; i <= chunk->run_count; i++) {
        const uint32_t size = b3d_chunk_find_part(chunk, part, i, &start);
        memcpy(bytes + start, joined, size);
        joined += size;
    }
}
