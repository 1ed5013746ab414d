/* b3d_decode.c: a slow, plain decoder of the format in man/b3d.5. */
#include "b3d_decode.h"

#include <zlib.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) ((condition) ? (void)0 : give_up(#condition))

enum { HEAD = 64, RANS = 0, PAPER = 2, LANES = 64, BLOCK = 256, TOKENS = 62 };

static _Noreturn void give_up(const char *condition)
{
    fprintf(stderr, "b3d_decode: the archive breaks the rule %s\n", condition);
    abort();
}

static void *zeroed(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    REQUIRE(memory);
    return memory;
}

static int clamp(int value, int low, int high)
{
    return value < low ? low : value > high ? high : value;
}

struct input {
    const uint8_t *at, *end;
};

static uint64_t take(struct input *input, int bytes)
{
    REQUIRE(input->end - input->at >= bytes);
    uint64_t value = 0;
    for (int i = 0; i < bytes; i++)
        value |= (uint64_t)*input->at++ << 8 * i;
    return value;
}

static uint64_t number(struct input *input)
{
    const uint64_t byte = take(input, 1);
    return byte < 128 ? byte : byte - 128 + (number(input) << 7);
}

static int unfold(uint64_t folded)
{
    return folded % 2 ? -(int)((folded + 1) / 2) : (int)(folded / 2);
}

static uint8_t *inflated(const uint8_t *packed, size_t size, size_t most, size_t *plain_size)
{
    uint8_t *plain = zeroed(most, 1);
    z_stream stream = { (Bytef *)packed, size, .next_out = plain, .avail_out = most };
    REQUIRE(inflateInit2(&stream, -MAX_WBITS) == Z_OK);
    REQUIRE(size == 0 || (inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_in == 0));
    *plain_size = stream.total_out;
    inflateEnd(&stream);
    return plain;
}

/* A run of a frame. */
struct tiling {
    size_t start, rows, width, pixel_bytes, tiles, is_upside_down;
};

struct record {
    int kind;
    size_t size, payload_size, gaps_size, span, offset, first_page, page_count, model_count;
    uint32_t restored_crc;
    const uint8_t *payload, *gaps;
    uint8_t *description;
    struct input fields;
    struct tiling *tilings; /* if not NULL, gets one for each run */
};

static struct record read_record(const uint8_t *archive, size_t size, size_t position)
{
    struct input head = { archive + position, archive + size };
    struct record record = { 0 };
    REQUIRE(take(&head, 3) == (0x89 | 'B' << 8 | '3' << 16));
    record.kind = (int)take(&head, 1);
    record.payload_size = take(&head, 4);
    const size_t packed_size = take(&head, 4);
    record.gaps_size = take(&head, 4);
    const size_t plain_size = take(&head, 4);
    record.span = take(&head, 4);
    REQUIRE(take(&head, 8) == position);
    record.offset = take(&head, 8);
    record.first_page = take(&head, 4);
    record.page_count = take(&head, 4);
    record.model_count = take(&head, 4);
    record.restored_crc = take(&head, 4);
    const uint32_t body_crc = take(&head, 4);
    REQUIRE(take(&head, 4) == crc32(0, archive + position, HEAD - 4));
    record.size = HEAD + (record.payload_size + packed_size + record.gaps_size + 1) / 2 * 2;
    REQUIRE(record.size <= size - position && crc32(0, head.at, record.size - HEAD) == body_crc);
    record.payload = head.at;
    record.gaps = record.payload + record.payload_size + packed_size;
    size_t got;
    record.description = inflated(record.gaps - packed_size, packed_size, plain_size, &got);
    REQUIRE(got == plain_size);
    record.fields = (struct input){ record.description, record.description + got };
    return record;
}

struct pass {
    int weights[26], is_mirrored, is_coarse, lowest, highest;
    uint32_t bias, frequencies[32][TOKENS];
};

struct model {
    int level_count, levels[65536];
    struct pass passes[4];
};

struct row_group {
    int width, pixel_bytes, word_bytes, is_big_endian, is_signed, block_height, row_count;
    int *models;
    uint8_t **rows;
};

struct decoder {
    int coder, reach;
    struct input payload;     /* rANS: a block's stream */
    const int *next_residual; /* the other coders */
    uint32_t states[LANES];
};

static void read_pass(struct pass *pass, struct input *fields, const struct decoder *decoder)
{
    for (int i = 0; i < (decoder->reach == 0 ? 8 : decoder->reach == 1 ? 14 : 26); i++)
        pass->weights[i] = unfold(number(fields));
    pass->bias = number(fields);
    pass->is_mirrored = (int)number(fields);
    if (decoder->coder != RANS)
        return;
    pass->is_coarse = (int)number(fields);
    pass->lowest = (int)number(fields);
    pass->highest = (int)number(fields);
    REQUIRE(pass->highest < 32);
    for (int table = pass->lowest; table <= pass->highest; table++)
        for (uint32_t token = 60, sum = 0; sum != 2048; token = (token + 1) % TOKENS)
            sum += pass->frequencies[table][token] = number(fields);
}

static void read_model(struct model *model, struct input *fields, const struct decoder *decoder)
{
    model->level_count = (int)number(fields);
    REQUIRE(model->level_count <= 65536);
    for (int i = 0; i < model->level_count; i++)
        model->levels[i] = (int)number(fields) + (i ? model->levels[i - 1] + 1 : 0);
    for (int i = 0; i < 4 && decoder->coder != PAPER; i++)
        read_pass(&model->passes[i], fields, decoder);
}

struct block {
    int width, height, pairs;
    int (*codes)[BLOCK];
    int residuals[BLOCK], activity[BLOCK / 2], smoothed[BLOCK / 2];
};

static int pair_at(const struct block *block, int pair)
{
    return clamp(pair, 0, block->pairs - 1);
}

static void predict(struct block *block, const struct pass *pass, int x, int y)
{
    static const int ups[26] = { 1, 1, 1, 1, 1, 1, 0, 0, 2, 2, 2, 2, 2,
                                 2, 3, 3, 3, 3, 3, 3, 1, 1, 1, 1, 0, 0 };
    static const int columns[26] = { -2, -1, 0,  1, 2, 3, 0, 2,  -2, -1, 0, 1,  2,
                                     3,  -2, -1, 0, 1, 2, 3, -4, -3, 4,  5, -2, 4 };
    uint32_t p = pass->bias;
    for (int tap = 0; tap < 26; tap++) {
        if (ups[tap] == 0 ? x % 2 == 0 : y == 0)
            continue;
        const int odd = abs(columns[tap]) % 2;
        const int pair = pair_at(block, x / 2 + (columns[tap] - odd) / 2);
        const int code = block->codes[clamp(y - ups[tap], 0, y)][2 * pair + odd];
        p += (uint32_t)(pass->weights[tap] * (code - 32768));
    }
    const int d = unfold(block->residuals[x]) * (pass->is_mirrored && p & 2048 ? -1 : 1);
    block->codes[y][x] = (int)((p / 4096 + d + 32768) % 65536);
}

static const uint32_t *table_for(const struct block *block, const struct pass *pass, int x)
{
    const int i = x / 2, *r = block->residuals, s = block->smoothed[i];
    const int t = x % 2 ? 4 + 3 * s / 4 + 2 * (r[2 * i] + r[2 * pair_at(block, i + 1)]) : 4 + s;
    int k = 2;
    while (t >> (k + 1))
        k++;
    const int level = (2 * k - 4 + (t >> (k - 1) & 1)) >> pass->is_coarse;
    return pass->frequencies[clamp(level, pass->lowest, pass->highest)];
}

static void refill(struct decoder *decoder, uint32_t *x)
{
    if (*x < 32768)
        *x = *x * 65536 + take(&decoder->payload, 2);
}

/* The residuals of the columns first, first + 2... that 64 pairs have. */
static void decode_lanes(struct decoder *decoder, struct block *block, const struct pass *pass,
                         int first)
{
    int tokens[LANES];
    const int count = clamp((block->width - first + 1) / 2, 0, LANES);
    for (int lane = 0; lane < count; lane++) {
        const uint32_t *frequencies = table_for(block, pass, first + 2 * lane);
        uint32_t *x = &decoder->states[lane], start = 0;
        for (tokens[lane] = 0; *x % 2048 >= start + frequencies[tokens[lane]];)
            start += frequencies[tokens[lane]++];
        *x = frequencies[tokens[lane]] * (*x / 2048) + *x % 2048 - start;
        refill(decoder, x);
    }
    for (int lane = 0; lane < count; lane++) {
        const int token = tokens[lane];
        const int lead = token < 8 ? token : token < 60 ? 4 + token % 4 : token - 60;
        const int unit = 1 << (token < 8 ? 0 : token < 60 ? token / 4 - 1 : 15);
        uint32_t *x = &decoder->states[lane];
        block->residuals[first + 2 * lane] = lead * unit + (int)(*x % unit);
        *x /= unit;
        refill(decoder, x);
    }
}

static void decode_row(struct decoder *decoder, struct block *block, const struct model *model,
                       int y)
{
    int *a = block->activity, *r = block->residuals;
    for (int i = 0; i < block->pairs; i++)
        block->smoothed[i] = (a[pair_at(block, i - 1)] + 2 * a[i] + a[pair_at(block, i + 1)]) / 4;
    for (int odd = 0; odd < 2; odd++) {
        const struct pass *pass = &model->passes[(y == 0 ? 2 : 0) + odd];
        for (int x = odd; x < block->width && decoder->coder == RANS; x += 2 * LANES)
            decode_lanes(decoder, block, pass, x);
        for (int x = odd; x < block->width; x += 2)
            predict(block, pass, x, y);
    }
    if (block->width % 2) {
        block->codes[y][block->width] = block->codes[y][block->width - 1];
        r[block->width] = r[block->width - 1];
    }
    for (int i = 0; i < block->pairs; i++)
        a[i] = y == 0 ? 16 * r[2 * i + 1] : block->smoothed[i] / 2 + 4 * (r[2 * i] + r[2 * i + 1]);
}

static void decode_row_as_paper(struct block *block, int y)
{
    for (int x = 0; x < block->width; x++) {
        const int left = x ? block->codes[y][x - 1] : 0, above = y ? block->codes[y - 1][x] : 0;
        const int p = x && y ? (left + above) / 2 : left + above;
        block->codes[y][x] = (p + unfold(block->residuals[x]) + 65536) % 65536;
    }
}

static void decode_block(struct decoder *decoder, struct block *block, const struct model *model)
{
    const int lanes = decoder->coder == RANS ? clamp(block->pairs, 0, LANES) : 0;
    for (int lane = 0; lane < lanes; lane++)
        decoder->states[lane] = take(&decoder->payload, 2) * 65536;
    for (int lane = 0; lane < lanes; lane++)
        decoder->states[lane] += take(&decoder->payload, 2);
    for (int y = 0; y < block->height; y++) {
        for (int x = 0; x < block->width && decoder->next_residual; x++)
            block->residuals[x] = *decoder->next_residual++;
        if (decoder->coder == PAPER)
            decode_row_as_paper(block, y);
        else
            decode_row(decoder, block, model, y);
    }
    for (int lane = 0; lane < lanes; lane++)
        REQUIRE(decoder->states[lane] == 32768);
    REQUIRE(decoder->payload.at == decoder->payload.end);
}

static void put_word(uint8_t *word, const struct row_group *group, const struct model *model,
                     int code)
{
    int value = model->level_count ? model->levels[clamp(code, 0, model->level_count - 1)] : code;
    value ^= group->is_signed << (8 * group->word_bytes - 1);
    word[group->is_big_endian] = (uint8_t)value;
    if (group->word_bytes == 2)
        word[!group->is_big_endian] = (uint8_t)(value >> 8);
}

static void decode_plane(struct decoder *decoder, struct input *fields,
                         const struct row_group *group, int plane, const struct model *model)
{
    for (int top = 0; top < group->row_count; top += group->block_height)
        for (int left = 0; left < group->width; left += BLOCK) {
            struct block block = { .width = clamp(group->width - left, 1, BLOCK),
                                   .height =
                                       clamp(group->row_count - top, 1, group->block_height) };
            block.pairs = (block.width + 1) / 2;
            block.codes = zeroed(block.height, sizeof *block.codes);
            if (decoder->coder == RANS)
                decoder->payload.end += 2 * number(fields);
            decode_block(decoder, &block, model);
            for (int y = 0; y < block.height; y++)
                for (int x = 0; x < block.width; x++)
                    put_word(group->rows[top + y] + (left + x) * group->pixel_bytes +
                                 plane * group->word_bytes,
                             group, model, block.codes[y][x]);
            free(block.codes);
        }
}

static int *read_residuals(const struct record *record, int coder)
{
    size_t size, count = 0;
    uint8_t *planes = inflated(record->payload, record->payload_size, 3 * record->span, &size);
    int *residuals = zeroed(record->span, sizeof *residuals);
    const size_t entries = size / (coder == PAPER ? 3 : 2);
    for (size_t i = 0; i < entries; i++)
        for (int repeat = coder == PAPER ? planes[2 * entries + i] : 0; repeat >= 0; repeat--) {
            REQUIRE(count < record->span);
            residuals[count++] = planes[i] + 256 * planes[entries + i];
        }
    free(planes);
    return residuals;
}

static void read_group(struct row_group *group, struct input *fields, bool is_stored)
{
    group->width = (int)number(fields);
    const int samples = (int)number(fields), sample_bytes = (int)number(fields);
    group->pixel_bytes = samples * sample_bytes;
    group->word_bytes = sample_bytes == 1 ? 1 : 2;
    group->is_big_endian = (int)number(fields);
    group->is_signed = (int)number(fields);
    group->block_height = (int)number(fields);
    group->models = zeroed(group->pixel_bytes, sizeof *group->models);
    group->rows = zeroed(1 << 15, sizeof *group->rows);
    for (int plane = 0; plane < group->pixel_bytes / group->word_bytes && !is_stored; plane++)
        group->models[plane] = (int)number(fields);
}

/* Notes where each row group's rows go, and fills in the gaps and any stored runs. */
static void read_runs(struct record *record, size_t count, struct row_group *groups,
                      size_t group_count, uint8_t *bytes)
{
    size_t gaps_size, at = 0, page = record->first_page;
    uint8_t *gaps = inflated(record->gaps, record->gaps_size, record->span, &gaps_size);
    const uint8_t *gap = gaps, *stored = record->payload;
    for (size_t run = 0; run < count; run++) {
        const size_t gap_size = number(&record->fields), index = number(&record->fields);
        REQUIRE(index < group_count);
        struct row_group *group = &groups[index];
        const size_t rows = number(&record->fields),
                     row = (size_t)group->width * group->pixel_bytes;
        const size_t column = number(&record->fields), first_row = number(&record->fields);
        number(&record->fields); /* the channel */
        page += unfold(number(&record->fields));
        REQUIRE(page - record->first_page < record->page_count);
        REQUIRE(at + gap_size + rows * row <= record->span);
        memcpy(bytes + at, gap, gap_size);
        gap += gap_size;
        at += gap_size;
        if (record->tilings)
            record->tilings[run] = (struct tiling){ at,           rows,
                                                    group->width, group->pixel_bytes,
                                                    column + 1,   first_row };
        if (record->model_count == 0) {
            memcpy(bytes + at, stored, rows * row);
            stored += rows * row;
        }
        for (size_t y = 0; y < rows; y++, at += row)
            group->rows[group->row_count++] = bytes + at;
    }
    REQUIRE(gap + record->span - at == gaps + gaps_size);
    memcpy(bytes + at, gap, record->span - at);
    free(gaps);
}

static void decode_chunk(struct record *record, struct decoder decoder, uint8_t *bytes)
{
    struct input *fields = &record->fields;
    const bool is_stored = number(fields);
    const size_t group_count = number(fields), run_count = number(fields);
    REQUIRE(is_stored == (record->model_count == 0));
    struct row_group *groups = zeroed(group_count, sizeof *groups);
    for (size_t i = 0; i < group_count; i++)
        read_group(&groups[i], fields, is_stored);
    read_runs(record, run_count, groups, group_count, bytes);
    struct model *models = zeroed(record->model_count, sizeof *models);
    for (size_t i = 0; i < record->model_count; i++)
        read_model(&models[i], fields, &decoder);

    int *residuals =
        is_stored || decoder.coder == RANS ? NULL : read_residuals(record, decoder.coder);
    decoder.next_residual = residuals;
    decoder.payload = (struct input){ record->payload, record->payload };
    for (struct row_group *group = groups; group < groups + group_count; group++) {
        for (int plane = 0; plane < group->pixel_bytes / group->word_bytes && !is_stored; plane++)
            decode_plane(&decoder, fields, group, plane, &models[group->models[plane]]);
        free(group->models);
        free(group->rows);
    }
    REQUIRE(fields->at == fields->end && crc32(0, bytes, record->span) == record->restored_crc);
    free(residuals);
    free(models);
    free(groups);
}

/* Returns the size of the stream. */
static size_t read_header(struct input *fields, struct decoder *decoder)
{
    const size_t version = number(fields);
    REQUIRE(version == 1 || version == 2);
    decoder->coder = (int)number(fields);
    decoder->reach = (int)number(fields);
    number(fields); /* the original's size */
    const size_t stream_size = number(fields);
    number(fields); /* the skeleton's size */
    number(fields); /* whether the runs hold the pages */
    for (size_t pages = number(fields); pages > 0;) {
        pages -= number(fields);
        for (int field = 0; field < 6; field++)
            number(fields);
    }
    number(fields); /* the step */
    for (size_t reals = 3 * number(fields); reals > 0; reals--)
        number(fields);
    return stream_size;
}

uint8_t *b3d_decode(const uint8_t *archive, size_t size, size_t *stream_size)
{
    REQUIRE(size >= HEAD);
    struct record header = read_record(archive, size, 0);
    struct record end = read_record(archive, size, size - HEAD);
    struct record index = read_record(archive, size, end.offset);
    REQUIRE(header.kind == 'D' && index.kind == 'I' && end.kind == 'E');
    struct decoder decoder = { 0 };
    *stream_size = read_header(&header.fields, &decoder);
    const size_t header_size = header.fields.end - header.description;
    REQUIRE(header.fields.at == header.fields.end);
    REQUIRE(read_header(&index.fields, &decoder) == *stream_size);
    REQUIRE(memcmp(index.description, header.description, header_size) == 0);

    uint8_t *stream = zeroed(*stream_size, 1);
    size_t offset = 0;
    for (size_t position = header.size; position != end.offset;) {
        struct record chunk = read_record(archive, size, position);
        REQUIRE(chunk.kind == 'C' && chunk.offset == offset && chunk.span <= *stream_size - offset);
        REQUIRE(number(&index.fields) == chunk.size && number(&index.fields) == chunk.first_page);
        REQUIRE(number(&index.fields) == chunk.page_count);
        REQUIRE(number(&index.fields) == chunk.restored_crc);
        decode_chunk(&chunk, decoder, stream + offset);
        offset += chunk.span;
        position += chunk.size;
        free(chunk.description);
    }
    REQUIRE(offset == *stream_size && index.fields.at == index.fields.end);
    free(header.description);
    free(index.description);
    free(end.description);
    return stream;
}

static void undo_tiles(const struct tiling *run, uint8_t *to, const uint8_t *from)
{
    REQUIRE(run->width % run->tiles == 0 && run->is_upside_down <= 1);
    const size_t width = run->width / run->tiles;
    for (size_t i = 0; i < run->width * run->rows; i++) {
        const size_t tile = i / width / run->rows, y = i / width % run->rows, x = i % width;
        const size_t row = run->is_upside_down ? run->rows - 1 - y : y;
        const size_t column = tile * width + (tile % 2 ? width - 1 - x : x);
        memcpy(to + run->start + i * run->pixel_bytes,
               from + run->start + (row * run->width + column) * run->pixel_bytes,
               run->pixel_bytes);
    }
}

uint8_t *b3d_decode_frame(const uint8_t *frame, size_t size, size_t *sample_bytes)
{
    static const size_t type_bytes[] = { 1, 1, 2, 2, 4, 4, 2, 4, 8 };
    struct input fields = { frame, frame + size };
    REQUIRE(take(&fields, 4) == (0x89 | 'B' << 8 | '3' << 16 | 'F' << 24) && number(&fields) == 1);
    const struct decoder decoder = { RANS, .reach = (int)number(&fields) };
    const size_t type = number(&fields);
    REQUIRE(type < sizeof type_bytes / sizeof *type_bytes);
    *sample_bytes = type_bytes[type];
    for (size_t dimensions = number(&fields); dimensions > 0; dimensions--)
        *sample_bytes *= number(&fields);
    for (int reals = number(&fields) ? 3 : 0; reals > 0; reals--)
        number(&fields); /* after the step, the camera */
    const uint32_t crc = crc32(0, frame, fields.at - frame);
    REQUIRE(take(&fields, 4) == crc);

    uint8_t *samples = zeroed(*sample_bytes, 1);
    size_t offset = 0;
    for (size_t position = fields.at - frame; position != size;) {
        struct record chunk = read_record(frame, size, position);
        REQUIRE(chunk.kind == 'C' && chunk.offset == offset &&
                chunk.span <= *sample_bytes - offset);
        uint8_t *tiled = zeroed(chunk.span, 1);
        chunk.tilings = zeroed(1 << 15, sizeof *chunk.tilings);
        decode_chunk(&chunk, decoder, tiled);
        memcpy(samples + offset, tiled, chunk.span);
        for (const struct tiling *run = chunk.tilings; run->rows > 0; run++)
            undo_tiles(run, samples + offset, tiled);
        offset += chunk.span;
        position += chunk.size;
        free(chunk.tilings);
        free(chunk.description);
        free(tiled);
    }
    REQUIRE(offset == *sample_bytes);
    return samples;
}
