/* tiff_inflate.c: inflates a chunk, and undoes its predictor and byte order. */
#include "tiff_inflate.h"

#include <endian.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { BUFFER_BYTES = 1 << 18 };

struct job {
    struct image_file *file;
    const struct tiff_layout *layout;
    bool is_swapped;
    size_t stride;
    struct extent unread;
    z_stream stream;
    uint8_t *input, *spare_row;
};

bool tiff_can_inflate(const struct tiff_layout *layout)
{
    const struct sample_info *info = &sample_info[layout->page.type];
    const bool is_whole = layout->bits % 8 == 0 && !info->is_complex;
    return (layout->compression == COMPRESSION_ADOBE_DEFLATE ||
            layout->compression == COMPRESSION_DEFLATE) &&
           !layout->is_ycbcr && !layout->is_reversed &&
           (layout->predictor == PREDICTOR_NONE ||
            (is_whole && layout->predictor == PREDICTOR_HORIZONTAL) ||
            (is_whole && layout->predictor == PREDICTOR_FLOATINGPOINT && !info->is_integer));
}

/* Replaces differences by running sums, in each of `step` interleaved channels. */
#define ACCUMULATE(type, row, bytes, step)                                                         \
    for (size_t first = 0; first < (step); first++) {                                              \
        type sum = 0;                                                                              \
        for (size_t i = first; i < (bytes) / sizeof sum; i += (step))                              \
            ((type *)(row))[i] = sum += ((type *)(row))[i];                                        \
    }

static void accumulate(void *row, size_t bytes, size_t step, int bits)
{
    if (bits == 8) {
        ACCUMULATE(uint8_t, row, bytes, step)
    } else if (bits == 16) {
        ACCUMULATE(uint16_t, row, bytes, step)
    } else if (bits == 32) {
        ACCUMULATE(uint32_t, row, bytes, step)
    } else {
        ACCUMULATE(uint64_t, row, bytes, step)
    }
}

/* The floating-point predictor stores the highest bytes of all samples, then the next highest, and
 * so on, and takes differences of bytes (Adobe's TIFF Technical Note 3). */
static void restore_floats(const struct job *job, uint8_t *row)
{
    const size_t width = job->layout->bits / 8, count = job->stride / width;
    accumulate(row, job->stride, job->layout->samples, 8);
    memcpy(job->spare_row, row, job->stride);
    for (size_t byte = 0; byte < width; byte++)
        copy_channel(row + (BYTE_ORDER == BIG_ENDIAN ? byte : width - 1 - byte), width,
                     job->spare_row + byte * count, 1, SAMPLE_U8, count);
}

static void restore_rows(const struct job *job, uint8_t *row, size_t rows)
{
    const struct tiff_layout *layout = job->layout;
    for (; rows > 0; rows--, row += job->stride) {
        if (layout->predictor == PREDICTOR_FLOATINGPOINT)
            restore_floats(job, row);
        else if (job->is_swapped)
            swap_stored_samples(layout, row, job->stride);
        if (layout->predictor == PREDICTOR_HORIZONTAL)
            accumulate(row, job->stride, layout->samples, layout->bits);
    }
}

/* Returns how many bytes came before the stream's end, or -1. */
static ssize_t inflate_some(struct job *job, uint8_t *to, size_t bytes)
{
    z_stream *stream = &job->stream;
    stream->next_out = to;
    stream->avail_out = bytes;
    for (int result = Z_OK; result != Z_STREAM_END && stream->avail_out > 0;) {
        if (stream->avail_in == 0) {
            stream->next_in = job->input;
            stream->avail_in = MIN(BUFFER_BYTES, job->unread.bytes);
            if (file_read_at(job->file, job->input, stream->avail_in, job->unread.offset) != 0)
                return -1;
            job->unread.offset += stream->avail_in;
            job->unread.bytes -= stream->avail_in;
        }
        result = inflate(stream, Z_NO_FLUSH);
        if (result != Z_OK && result != Z_STREAM_END)
            return file_damaged(job->file, stream->msg ? stream->msg : "deflated data ends early");
    }
    return (ssize_t)(bytes - stream->avail_out);
}

static int inflate_bands(struct job *job, const struct raster *raster, size_t rows, uint8_t *band,
                         size_t band_rows)
{
    for (size_t first = 0; first < rows; first += band_rows) {
        const size_t count = MIN(band_rows, rows - first);
        if (inflate_some(job, band, count * job->stride) != (ssize_t)(count * job->stride))
            return file_damaged(job->file, "a strip or tile is too short for its pixels");
        restore_rows(job, band, count);
        if (raster_put(job->file, raster, first, count, band) != 0)
            return -1;
    }
    /* Some programs pad the last strip to full height. The checksum comes after that. */
    ssize_t more = 1;
    while (more > 0)
        more = inflate_some(job, band, band_rows * job->stride);
    return (int)more;
}

static int inflate_in_pieces(struct job *job, const struct raster *raster, size_t rows)
{
    const size_t band_rows = DIV_UP(BUFFER_BYTES, job->stride);
    uint8_t *band = calloc(band_rows, job->stride);
    job->input = malloc(BUFFER_BYTES);
    const int status = band && job->input && inflateInit(&job->stream) == Z_OK
                           ? inflate_bands(job, raster, rows, band, band_rows)
                           : file_fail(job->file, "out of memory; try a smaller --memory");
    inflateEnd(&job->stream);
    free(job->input);
    free(band);
    return status;
}

/* The fast way, for a sound chunk of the expected size. */
static bool inflate_whole(const struct job *job, uint8_t *to, size_t bytes)
{
    if (job->unread.bytes > libdeflate_zlib_compress_bound(NULL, bytes))
        return false;
    uint8_t *input = malloc(job->unread.bytes);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    const bool is_inflated =
        input && inflater &&
        file_read_at(job->file, input, job->unread.bytes, job->unread.offset) == 0 &&
        libdeflate_zlib_decompress(inflater, input, job->unread.bytes, to, bytes, NULL) ==
            LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    free(input);
    return is_inflated;
}

int tiff_inflate(struct tiff_reader *tiff, const struct tiff_layout *layout, struct extent stored,
                 const struct raster *raster, size_t rows)
{
    struct job job = { .file = &tiff->reader->file,
                       .layout = layout,
                       .is_swapped = tiff->is_swapped,
                       .stride = raster->stride,
                       .unread = stored };
    if (layout->predictor == PREDICTOR_FLOATINGPOINT &&
        !(job.spare_row = allocate(job.file->name, job.stride, 1)))
        return -1;
    int status = 0;
    if (raster->memory && inflate_whole(&job, raster->memory, rows * job.stride))
        restore_rows(&job, raster->memory, rows);
    else
        status = inflate_in_pieces(&job, raster, rows);
    free(job.spare_row);
    return status;
}
