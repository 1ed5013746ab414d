/* tiff_encode.c: turns rows into strips or tiles.
 *
 * A libtiff handle compresses one chunk at a time. So each chunk is written as a little TIFF file
 * of one strip, in memory, and that strip's bytes go to the output. */
#include "base/parallel.h"
#include "base/parallel_write.h"
#include "tiff_writer.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

enum {
    TURN_BYTES = 1 << 19,  /* of plain rows, which stay in a thread's cache */
    SLAB_BYTES = 16 << 20, /* the same for several threads, which must be started */
};

/* The codecs' settings. On noisy samples deflate's level 1 is often as small as 6, and 10 is
 * smaller than any level of zlib. */
struct effort {
    int deflate_level, zstd_level;
};
static const struct effort usual_effort = { DEFLATE_LEVEL, 3 };
static const struct effort rising_efforts[] = { { 1, 3 }, { 4, 9 }, { 10, 16 } };

/* Some rows of an image, from `top` on. */
struct batch {
    struct writer *writer;
    const struct tiff_image *image;
    uint8_t *samples;
    size_t top, rows;
};

static bool must_swap(const struct writer *writer)
{
    return ((const struct tiff_writer *)writer->state)->is_big_endian != (BYTE_ORDER == BIG_ENDIAN);
}

/* Copies a part of the batch, in one plane, to rows of the layout's chunk. */
static void gather(const struct batch *batch, struct region part, size_t plane, uint8_t *to)
{
    const struct tiff_layout *layout = &batch->image->layout;
    const struct page *page = &layout->page;
    for (int y = part.y; y < part.y + part.height; y++, to += chunk_stride(layout)) {
        const uint8_t *from = batch->samples + (y - batch->top) * row_bytes(page) +
                              part.x * pixel_bytes(page) + plane * sample_info[page->type].bytes;
        if (layout->bits == 1)
            for (int x = 0; x < part.width; x++)
                to[x / 8] |= from[x] ? 0x80 >> x % 8 : 0;
        else if (layout->planes > 1)
            copy_channel(to, 1, from, layout->planes, page->type, part.width);
        else
            memcpy(to, from, part.width * pixel_bytes(page));
    }
}

/* One plane of a batch, on its way to the form in the file. */
struct slab {
    struct batch batch;
    size_t plane;
    uint8_t *data;
};

static size_t rows_in(size_t bytes, const struct tiff_layout *layout)
{
    return DIV_UP(bytes, row_bytes(&layout->page));
}

static int arrange_rows(void *context, size_t i)
{
    const struct slab *slab = context;
    const struct batch *batch = &slab->batch;
    const struct tiff_layout *layout = &batch->image->layout;
    const size_t step = rows_in(TURN_BYTES, layout), stride = chunk_stride(layout);
    const size_t first = i * step, rows = MIN(step, batch->rows - first);
    const struct region part = { 0, (int)(batch->top + first), layout->page.width, (int)rows };
    if (layout->planes > 1)
        gather(batch, part, slab->plane, slab->data + first * stride);
    if (must_swap(batch->writer))
        swap_byte_order(slab->data + first * stride, layout->page.type, rows * stride);
    return 0;
}

static int put_slab(struct slab *slab, int threads)
{
    const struct batch *batch = &slab->batch;
    const struct tiff_layout *layout = &batch->image->layout;
    const size_t stride = chunk_stride(layout);
    if (layout->planes > 1 || must_swap(batch->writer))
        parallel_for(DIV_UP(batch->rows, rows_in(TURN_BYTES, layout)), threads, arrange_rows, slab);
    if (((const struct tiff_writer *)batch->writer->state)->is_streamed)
        return file_append(batch->writer->plan.stream, slab->data, batch->rows * stride);
    const uint64_t start = batch->image->chunks[slab->plane * chunks_in_plane(layout)].offset;
    return write_at_in_parallel(&batch->writer->file, slab->data, batch->rows * stride,
                                start + (uint64_t)batch->top * stride, threads);
}

int tiff_put_plain(struct writer *writer, const struct tiff_image *image, uint8_t *samples,
                   size_t top, size_t rows)
{
    const struct tiff_layout *layout = &image->layout;
    const int threads = writer->threads / 2; /* the others compute the next rows */
    const size_t step = MIN(rows_in(threads > 1 ? SLAB_BYTES : TURN_BYTES, layout), rows);
    uint8_t *buffer = NULL;
    if (layout->planes > 1 && !(buffer = allocate(writer->file.name, step, chunk_stride(layout))))
        return -1;
    int status = 0;
    for (size_t first = 0; first < rows; first += step) {
        uint8_t *from = samples + first * row_bytes(&layout->page);
        struct slab slab = { { writer, image, from, top + first, MIN(step, rows - first) },
                             .data = buffer ? buffer : from };
        for (; slab.plane < (size_t)layout->planes && status == 0; slab.plane++)
            status = put_slab(&slab, threads);
    }
    free(buffer);
    return status;
}

bool tiff_set_coding(TIFF *tiff, const struct tiff_layout *layout)
{
    const int format = tiff_sample_format(layout->page.type);
    return TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, layout->bits) &&
           (format == SAMPLEFORMAT_UINT || TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, format)) &&
           TIFFSetField(tiff, TIFFTAG_COMPRESSION, layout->compression) &&
           (layout->predictor == PREDICTOR_NONE ||
            TIFFSetField(tiff, TIFFTAG_PREDICTOR, layout->predictor));
}

static int compress(const struct batch *batch, uint8_t *data, size_t rows, struct effort effort,
                    struct strip_piece *piece)
{
    const struct tiff_layout *layout = &batch->image->layout;
    struct file *file = &batch->writer->file;
    /* The floating-point predictor orders bytes by itself, yet libtiff 4.5 would swap them first.
     */
    const bool swaps = must_swap(batch->writer) && layout->predictor != PREDICTOR_FLOATINGPOINT;
    const char *mode = swaps != (BYTE_ORDER == BIG_ENDIAN) ? "wb" : "wl";
    struct tiff_stream *stream = tiff_stream_open(file, mode, true);
    if (!stream)
        return -1;
    TIFF *tiff = stream->tiff;
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, layout->chunk_width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, (uint32_t)rows);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, layout->samples);
    const bool is_set = tiff_set_coding(tiff, layout);
    if (layout->compression == COMPRESSION_ADOBE_DEFLATE)
        TIFFSetField(tiff, TIFFTAG_ZIPQUALITY, effort.deflate_level);
    if (layout->compression == COMPRESSION_ZSTD)
        TIFFSetField(tiff, TIFFTAG_ZSTD_LEVEL, effort.zstd_level);
    int status = 0;
    if (is_set &&
        TIFFWriteEncodedStrip(tiff, 0, data, (tmsize_t)(rows * chunk_stride(layout))) >= 0)
        piece->coded =
            (struct extent){ TIFFGetStrileOffset(tiff, 0), TIFFGetStrileByteCount(tiff, 0) };
    else
        status = file_fail(file, "cannot compress: %s; try --compress none", stream->problem);
    free(piece->memory);
    piece->memory = tiff_stream_close_to_memory(stream);
    if (status == 0 && layout->is_reversed)
        TIFFReverseBits(piece->memory + piece->coded.offset, (tmsize_t)piece->coded.bytes);
    return status;
}

int tiff_queue_rows(struct writer *writer, struct tiff_image *image, const uint8_t *samples,
                    size_t top, size_t rows)
{
    const struct tiff_layout *layout = &image->layout;
    const struct strip_layout strips = { image, &layout->page, layout->chunk_height,
                                         chunks_across(layout) * layout->planes };
    return strip_queue_append(((struct tiff_writer *)writer->state)->strips, &strips, samples, top,
                              rows);
}

/* In a strip, the planes of a place follow each other. */
size_t tiff_chunk_index(const struct tiff_layout *layout, const struct strip_piece *piece)
{
    return piece->index % layout->planes * chunks_in_plane(layout) +
           piece->strip->top / layout->chunk_height * chunks_across(layout) +
           piece->index / layout->planes;
}

/* libtiff may change the samples. They are copied first, unless this is the last use of them. */
static int compress_piece(struct writer *writer, struct strip_piece *piece, struct effort effort,
                          bool is_last_try)
{
    struct strip *strip = piece->strip;
    const struct batch batch = { writer, strip->layout.image, strip->samples, strip->top,
                                 strip->rows };
    const struct tiff_layout *layout = &batch.image->layout;
    const size_t index = tiff_chunk_index(layout, piece), rows = chunk_rows(layout, index);
    if (!layout->is_tiled && layout->planes == 1 && layout->bits > 1 && is_last_try)
        return compress(&batch, strip->samples, rows, effort, piece);
    uint8_t *data = allocate(writer->file.name, rows, chunk_stride(layout));
    if (!data)
        return -1;
    gather(&batch, chunk_region(layout, index), piece->index % layout->planes, data);
    const int status = compress(&batch, data, rows, effort, piece);
    free(data);
    return status;
}

int tiff_compress_chunk(void *context, struct strip_piece *piece)
{
    return compress_piece(context, piece, usual_effort, true);
}

int tiff_compress_within(struct writer *writer, struct strip_piece *piece, uint64_t room)
{
    const uint16_t codec =
        ((const struct tiff_image *)piece->strip->layout.image)->layout.compression;
    const bool has_levels = codec == COMPRESSION_ADOBE_DEFLATE || codec == COMPRESSION_ZSTD;
    const size_t tries = has_levels && room < UINT64_MAX ? ARRAY_LEN(rising_efforts) : 1;
    for (size_t i = 0; i < tries && (i == 0 || piece->coded.bytes > room); i++)
        if (compress_piece(writer, piece, rising_efforts[i], i + 1 == tries) != 0)
            return -1;
    return 0;
}

int tiff_store_chunk(void *context, const struct strip_piece *piece)
{
    struct file *file = &((struct writer *)context)->file;
    struct tiff_image *image = piece->strip->layout.image;
    const struct extent place = { file->bytes, piece->coded.bytes };
    image->chunks[tiff_chunk_index(&image->layout, piece)] = place;
    file->bytes += place.bytes;
    return file_write_at(file, piece->memory + piece->coded.offset, place.bytes, place.offset);
}
