/* png_write.c: filters and deflates strips of rows, and joins them into one zlib stream.
 *
 * Rows take the Paeth filter. On photographs it is close to the best choice for each row, and
 * having no choice to make lets the compiler turn it into vector code. A strip's first row looks
 * only to the left, so that it needs nothing from the strip above. */
#include "base/util.h"
#include "image/backend.h"
#include "image/product/overlay.h"
#include "image/strip_queue.h"
#include "png_chunks.h"
#include "png_filter.h"
#include "png_huffman.h"

#include <endian.h>
#include <libdeflate.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    MARGIN = 8,      /* zeros that stand for the pixel before a row's first */
    ZLIB_HEADER = 2, /* bytes */
    TAIL = 8,        /* room for an empty stored block or the checksum */
};

struct png_state {
    bool is_inverted; /* the source's 0 is white */
    uint32_t adler;
    struct strip_queue *strips;
};

static void stage_row(const struct writer *writer, uint8_t *to, const uint8_t *from)
{
    const struct page *page = writer->plan.pages;
    const size_t stride = row_bytes(page), pixel = pixel_bytes(page);
    memcpy(to, from, stride);
    if (BYTE_ORDER == LITTLE_ENDIAN)
        swap_byte_order(to, page->type, stride);
    if (((const struct png_state *)writer->state)->is_inverted)
        for (size_t i = 0; i < stride; i += pixel)
            for (size_t byte = 0; byte < sample_info[page->type].bytes; byte++)
                to[i + byte] ^= UINT8_MAX;
}

/* `staged` is two zeroed rows with their margins. Below zeros, Paeth's filter is Sub. */
static void filter_strip(const struct writer *writer, const struct strip *strip, uint8_t *staged,
                         uint8_t *to)
{
    const size_t stride = row_bytes(writer->plan.pages);
    uint8_t *const pair[] = { staged + MARGIN, staged + MARGIN + stride + FILTER_LANES + MARGIN };
    for (size_t y = 0; y < strip->rows; y++, to += stride) {
        stage_row(writer, pair[y % 2], strip->samples + y * stride);
        *to++ = y > 0 ? PNG_FILTER_VALUE_PAETH : PNG_FILTER_VALUE_SUB;
        png_filter_paeth(to, pair[y % 2], pair[1 - y % 2], stride, pixel_bytes(writer->plan.pages));
    }
}

/* libdeflate always ends its stream. To let another follow, the last block loses its BFINAL bit and
 * an empty stored block fills up the last byte (RFC 1951, 3.2.3 and 3.2.4). Only inflating shows
 * where that block starts and ends. Returns the new length, or 0. */
static size_t leave_open(uint8_t *data, size_t bytes, uint8_t *scratch, size_t scratch_bytes)
{
    enum { UNUSED_BITS = 63, IN_LAST_BLOCK = 64, BETWEEN_BLOCKS = 128 }; /* of data_type */
    z_stream stream = { .next_in = data, .avail_in = bytes };
    stream.next_out = scratch;
    stream.avail_out = scratch_bytes;
    if (inflateInit2(&stream, -MAX_WBITS) != Z_OK)
        return 0;
    size_t start = 0, end = 0; /* in bits */
    while (end == 0 && inflate(&stream, Z_BLOCK) == Z_OK && (stream.data_type & BETWEEN_BLOCKS))
        *(stream.data_type & IN_LAST_BLOCK ? &end : &start) =
            stream.total_in * 8 - (stream.data_type & UNUSED_BITS);
    inflateEnd(&stream);
    if (end == 0)
        return 0;
    static const uint8_t no_bytes[] = { 0, 0, 0xff, 0xff };
    const size_t aligned = DIV_UP(end + 3, 8); /* after a block header of three zeros */
    data[start / 8] &= ~(1U << start % 8);
    data[end / 8] &= (1U << end % 8) - 1;
    data[end / 8 + 1] = 0;
    memcpy(data + aligned, no_bytes, sizeof no_bytes);
    return aligned + sizeof no_bytes;
}

static size_t filtered_bytes(const struct writer *writer, const struct strip *strip)
{
    return strip->rows * (1 + row_bytes(writer->plan.pages));
}

static bool is_last(const struct writer *writer, const struct strip *strip)
{
    return strip->top + strip->rows == (size_t)writer->plan.pages->height;
}

/* Whether matches save more than a hundredth, in two samples of the strip. `scratch` has room for
 * all of it. */
static bool matches_pay(struct libdeflate_compressor *compressor, const uint8_t *filtered,
                        size_t bytes, uint8_t *scratch)
{
    enum { SAMPLE_BYTES = 6 << 10 };
    if (bytes < 8 * SAMPLE_BYTES)
        return true;
    size_t with = 0, without = 0;
    for (size_t quarter = 1; quarter < 4; quarter += 2) {
        const uint8_t *sample = filtered + bytes / 4 * quarter;
        with += libdeflate_deflate_compress(compressor, sample, SAMPLE_BYTES, scratch, bytes);
        without += png_huffman(scratch, sample, SAMPLE_BYTES, true) - PNG_HUFFMAN_EXCESS;
    }
    return with < without - without / 100;
}

static int deflate_strip(void *context, struct strip_piece *piece)
{
    struct writer *writer = context;
    const size_t bytes = filtered_bytes(writer, piece->strip);
    const size_t room =
        MAX(libdeflate_deflate_compress_bound(NULL, bytes), png_huffman_bound(bytes));
    uint8_t *staged = calloc(2, MARGIN + row_bytes(writer->plan.pages) + FILTER_LANES);
    uint8_t *filtered = malloc(bytes + FILTER_LANES);
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(DEFLATE_LEVEL);
    size_t length = 0;
    piece->memory = malloc(ZLIB_HEADER + room + TAIL);
    if (staged && filtered && compressor && piece->memory) {
        uint8_t *blocks = piece->memory + ZLIB_HEADER;
        filter_strip(writer, piece->strip, staged, filtered);
        piece->checksum = libdeflate_adler32(1, filtered, bytes);
        const bool has_matches = matches_pay(compressor, filtered, bytes, blocks);
        length = has_matches
                     ? libdeflate_deflate_compress(compressor, filtered, bytes, blocks, room)
                     : png_huffman(blocks, filtered, bytes, is_last(writer, piece->strip));
        if (has_matches && !is_last(writer, piece->strip))
            length = leave_open(blocks, length, filtered, bytes + FILTER_LANES);
    }
    libdeflate_free_compressor(compressor);
    free(filtered);
    free(staged);
    piece->coded = (struct extent){ ZLIB_HEADER, length };
    return length > 0 ? 0 : file_fail(&writer->file, "out of memory; try a smaller --memory");
}

static int store_strip(void *context, const struct strip_piece *piece)
{
    static const uint8_t header[ZLIB_HEADER] = { 0x78, 0x5e }; /* deflate, 32 KiB window, fast */
    struct writer *writer = context;
    struct png_state *state = writer->state;
    const struct strip *strip = piece->strip;
    state->adler =
        adler32_combine(state->adler, piece->checksum, (z_off_t)filtered_bytes(writer, strip));
    const uint32_t checksum = htobe32(state->adler);
    uint8_t *start = piece->memory + piece->coded.offset, *end = start + piece->coded.bytes;
    if (strip->top == 0)
        start = memcpy(start - sizeof header, header, sizeof header);
    if (is_last(writer, strip))
        end = mempcpy(end, &checksum, sizeof checksum);
    return png_put_chunk(&writer->file, "IDAT", start, end - start);
}

static const char *find_obstacle(const struct writer *writer, const struct metadata *metadata)
{
    const struct writer_plan *plan = &writer->plan;
    const struct page *page = plan->pages;
    if (plan->page_count > 1)
        return "more than one page";
    if (metadata_is_georeferenced(metadata))
        return "georeferencing";
    const struct overlay *overlay = writer->has_sidecars ? plan->source->overlay : NULL;
    if ((page->has_nodata && !(overlay && overlay->has_nodata_beside)) ||
        (page->has_mask && !writer->has_mask_beside))
        return "a nodata value or mask";
    if (page->type != SAMPLE_U8 && page->type != SAMPLE_U16)
        return "samples other than u8 and u16";
    if (metadata->colours == COLOURS_CMYK)
        return "CMYK";
    if (page->channels > 4 || page->alpha != (page->channels % 2 ? -1 : page->channels - 1) ||
        (metadata->colours == COLOURS_INVERTED && page->channels > 2))
        return "channels other than grey or RGB, and alpha";
    if (page->is_premultiplied)
        return "premultiplied alpha";
    return NULL;
}

static int start_file(struct writer *writer, const struct metadata *metadata)
{
    const struct page *page = writer->plan.pages;
    const char *obstacle = find_obstacle(writer, metadata);
    if (obstacle)
        return file_fail(&writer->file, "PNG cannot hold %s; write a TIFF file", obstacle);
    struct png_state *state = allocate(writer->file.name, 1, sizeof *state);
    if (!(writer->state = state))
        return -1;
    state->is_inverted = metadata->colours == COLOURS_INVERTED;
    state->adler = 1;
    static const struct strip_coder coder = { deflate_strip, store_strip };
    state->strips =
        strip_queue_open(writer->file.name, &coder, writer, writer->threads, writer->plan.memory);
    if (!state->strips)
        return -1;

    const bool is_colour = page->channels >= 3;
    uint8_t header[13] = {
        [8] = 8 * sample_info[page->type].bytes,
        [9] =
            (is_colour ? PNG_COLOR_MASK_COLOR : 0) | (page->alpha >= 0 ? PNG_COLOR_MASK_ALPHA : 0),
    };
    png_save_uint_32(header, page->width);
    png_save_uint_32(header + 4, page->height);
    static const char signature[] = "\x89PNG\r\n\x1a\n";
    writer->file.bytes = strlen(signature);
    if (file_write_at(&writer->file, signature, strlen(signature), 0) != 0 ||
        png_put_chunk(&writer->file, "IHDR", header, sizeof header) != 0)
        return -1;
    return png_put_metadata(&writer->file, metadata, is_colour);
}

static int open_png(struct writer *writer)
{
    struct metadata metadata;
    const int status = writer_source_metadata(writer, 0, &metadata) == 0 &&
                               writer_revise_metadata(writer, 0, &metadata) == 0
                           ? start_file(writer, &metadata)
                           : -1;
    metadata_free(&metadata);
    return status;
}

static int append(struct writer *writer, uint8_t *samples, size_t rows)
{
    const struct png_state *state = writer->state;
    const struct page *page = writer->plan.pages;
    const struct strip_layout layout = { NULL, page, DIV_UP(STRIP_BYTES, row_bytes(page)), 1 };
    return strip_queue_append(state->strips, &layout, samples, writer->row, rows);
}

static int finish(struct writer *writer)
{
    const struct png_state *state = writer->state;
    return strip_queue_drain(state->strips) == 0 ? png_put_chunk(&writer->file, "IEND", "", 0) : -1;
}

static void close_png(void *state)
{
    strip_queue_close(((struct png_state *)state)->strips);
    free(state);
}

const struct writer_backend png_writer_backend = { open_png, append, finish, close_png };
