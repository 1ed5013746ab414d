/* view_png.c: a recoded PNG with its pixels uncompressed.
 *
 * The rows, each with a zero for its filter, are cut into deflate's stored blocks. Each block has
 * an IDAT chunk to itself, so any byte needs only the rows near it. Zlib's header and its checksum
 * have chunks of their own. */
#include "view.h"

#include "base/util.h"

#include <libdeflate.h>

#include <string.h>

enum {
    SIGNATURE_BYTES = 8,
    CHUNK_HEAD = 8, /* its length and its type */
    CHUNK_FRAME = CHUNK_HEAD + 4,
    HEADER_BYTES = 13,
    BLOCK_HEAD = 5,
    BLOCK_BYTES = 1 << 14,
    FULL_CHUNK = CHUNK_FRAME + BLOCK_HEAD + BLOCK_BYTES,
    SUM_CHUNK = CHUNK_FRAME + 4
};

/* Puts the rest of a chunk around its data, and returns its size. */
static size_t frame_chunk(uint8_t *chunk, const char *type, size_t size)
{
    memcpy(number_to_bytes(true, chunk, 4, size), type, 4);
    number_to_bytes(true, chunk + CHUNK_HEAD + size, 4, libdeflate_crc32(0, chunk + 4, 4 + size));
    return CHUNK_FRAME + size;
}

static uint64_t filtered_bytes(const struct page *page)
{
    return (row_bytes(page) + 1) * page->height;
}

static int read_block(struct b3d_stream *stream, const struct part *part, uint8_t *bytes,
                      size_t size, uint64_t at, int threads)
{
    const uint64_t row = row_bytes(part->page);
    int error = 0;
    for (size_t done = 0, count; done < size && !error; done += count) {
        const uint64_t y = (at + done) / (row + 1), x = (at + done) % (row + 1);
        count = x == 0 ? 1 : MIN(size - done, row + 1 - x);
        if (x == 0)
            bytes[done] = 0;
        else
            error = b3d_read_samples(stream, part, bytes + done, &count, y * row + x - 1, threads);
    }
    return error;
}

int b3d_read_png_data(struct b3d_stream *stream, const struct part *part, uint8_t *bytes,
                      size_t *size, uint64_t at, int threads)
{
    const uint64_t total = filtered_bytes(part->page);
    const bool is_sum = at >= part->size - SUM_CHUNK;
    const uint64_t start = is_sum ? part->size - SUM_CHUNK : at / FULL_CHUNK * FULL_CHUNK;
    const uint64_t first = is_sum ? 0 : at / FULL_CHUNK * BLOCK_BYTES;
    uint8_t chunk[FULL_CHUNK], *data = chunk + CHUNK_HEAD;
    uint32_t sum = 1;
    size_t count = 0;
    for (uint64_t done = first; done < (is_sum ? total : first + 1); done += count) {
        count = MIN(total - done, BLOCK_BYTES);
        const int error = read_block(stream, part, data + BLOCK_HEAD, count, done, threads);
        if (error)
            return error;
        sum = libdeflate_adler32(sum, data + BLOCK_HEAD, count);
    }
    data[0] = first + count == total;
    number_to_bytes(false, data + 1, 4, count | ~count << 16);
    if (is_sum)
        number_to_bytes(true, data, 4, sum);
    const size_t length = frame_chunk(chunk, "IDAT", is_sum ? 4 : BLOCK_HEAD + count);
    *size = MIN(*size, length - (at - start));
    memcpy(bytes, chunk + (at - start), *size);
    return 0;
}

static void add_data(struct b3d_view *view)
{
    const struct b3d_header *header = &view->stream->archive.header;
    const uint64_t total = filtered_bytes(header->pages);
    uint8_t zlib_header[CHUNK_FRAME + 2] = { [CHUNK_HEAD] = 0x78, 0x01 };
    b3d_view_add_bytes(view, zlib_header, frame_chunk(zlib_header, "IDAT", 2));
    b3d_view_add(view,
                 (struct part){ .kind = PART_PNG_DATA,
                                .size = total + SUM_CHUNK +
                                        DIV_UP(total, BLOCK_BYTES) * (FULL_CHUNK - BLOCK_BYTES),
                                .from = header->skeleton_bytes,
                                .page = header->pages,
                                .is_big_endian = true });
}

/* Version 1 of the format may hold an interlaced PNG, or samples as they were read and not as they
 * were stored. Returns whether their depth or colour type has changed. */
static bool add_header(struct b3d_view *view, uint8_t *chunk, const struct page *page)
{
    enum { DEPTH = CHUNK_HEAD + 8, COLOUR_TYPE, INTERLACE = COLOUR_TYPE + 3 };
    static const uint8_t colour_types[] = { 0, 4, 2, 6 };
    const uint8_t form[] = { 8 * sample_info[page->type].bytes, colour_types[page->channels - 1] };
    const bool has_changed = memcmp(chunk + DEPTH, form, sizeof form) != 0;
    memcpy(chunk + DEPTH, form, sizeof form);
    chunk[INTERLACE] = 0;
    b3d_view_add_bytes(view, chunk, frame_chunk(chunk, "IHDR", HEADER_BYTES));
    return has_changed;
}

static bool is_among(const uint8_t *head, const char *types)
{
    for (; *types; types += 4)
        if (memcmp(head + 4, types, 4) == 0)
            return true;
    return false;
}

int b3d_view_png(struct b3d_view *view, const struct b3d_view *old)
{
    const struct b3d_header *header = &view->stream->archive.header;
    uint8_t chunk[CHUNK_FRAME + HEADER_BYTES];
    int error = b3d_view_read(old, chunk, sizeof chunk, SIGNATURE_BYTES, NULL, 1);
    if (error || header->page_count != 1 || header->pages->channels > 4)
        return error ? error : B3D_ERROR_DAMAGED;
    b3d_view_add_copy(view, old, 0, SIGNATURE_BYTES);
    const bool has_changed = add_header(view, chunk, header->pages);
    bool has_data = false;
    uint64_t at = SIGNATURE_BYTES + sizeof chunk;
    for (uint64_t left = header->skeleton_bytes / CHUNK_FRAME; left > 0; left--) {
        if ((error = b3d_view_read(old, chunk, CHUNK_HEAD, at, NULL, 1)) || is_among(chunk, "IEND"))
            break;
        const uint64_t size = CHUNK_FRAME + number_from_bytes(true, chunk, 4);
        if (!is_among(chunk, has_changed ? "IDATPLTEtRNSbKGDsBIThIST" : "IDAT"))
            b3d_view_add_copy(view, old, at, size);
        else if (is_among(chunk, "IDAT") && !has_data)
            add_data(view);
        has_data |= is_among(chunk, "IDAT");
        at += size;
    }
    b3d_view_add_copy(view, old, at, old->size);
    return error ? error : has_data && is_among(chunk, "IEND") ? 0 : B3D_ERROR_DAMAGED;
}
