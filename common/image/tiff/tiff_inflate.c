/* tiff_inflate.c: inflates a chunk, and undoes its predictor and byte order. */
#include "tiff_inflate.h"

#include "image/deflate/inflater.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

struct job {
    struct file *file;
    const struct tiff_layout *layout;
    bool is_swapped;
    size_t stride;
    struct extent unread;
    uint8_t *spare_row;
};

bool tiff_can_inflate(const struct tiff_layout *layout)
{
    const bool is_float = tiff_sample_format(layout->page.type) == SAMPLEFORMAT_IEEEFP;
    return (layout->compression == COMPRESSION_ADOBE_DEFLATE ||
            layout->compression == COMPRESSION_DEFLATE) &&
           !layout->is_ycbcr &&
           (layout->predictor == PREDICTOR_NONE ||
            (layout->predictor == PREDICTOR_HORIZONTAL && layout->bits % 8 == 0) ||
            (layout->predictor == PREDICTOR_FLOATINGPOINT && is_float));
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

/* The horizontal predictor takes a complex sample as one number. */
static void restore_integers(const struct job *job, uint8_t *row)
{
    const int bits = job->layout->bits;
    if (job->is_swapped && bits > 8)
        swap_byte_order(row,
                        bits == 16   ? SAMPLE_U16
                        : bits == 32 ? SAMPLE_U32
                                     : SAMPLE_F64,
                        job->stride);
    accumulate(row, job->stride, job->layout->samples, bits);
}

static void restore_row(const struct job *job, uint8_t *row)
{
    if (job->layout->predictor == PREDICTOR_FLOATINGPOINT)
        restore_floats(job, row);
    else if (job->layout->predictor == PREDICTOR_HORIZONTAL)
        restore_integers(job, row);
    else if (job->is_swapped)
        swap_stored_samples(job->layout, row, job->stride);
}

static int restore_rows(const struct job *job, struct inflater *inflater,
                        const struct raster *raster, size_t rows)
{
    const size_t step = DIV_UP(INFLATER_PIECE_BYTES, job->stride);
    for (size_t first = 0; first < rows; first += step) {
        const size_t count = MIN(step, rows - first);
        uint8_t *piece = inflater_next(inflater, count * job->stride);
        if (!piece)
            return -1;
        for (size_t y = 0; y < count; y++)
            restore_row(job, piece + y * job->stride);
        if (!raster->memory && raster_put(job->file, raster, first, count, piece) != 0)
            return -1;
    }
    return 0;
}

static ssize_t read_stream(void *context, uint8_t *to, size_t room)
{
    struct job *job = context;
    const size_t bytes = MIN(room, job->unread.bytes);
    if (file_read_at(job->file, to, bytes, job->unread.offset) != 0)
        return -1;
    if (job->layout->is_reversed)
        TIFFReverseBits(to, (tmsize_t)bytes);
    job->unread.offset += bytes;
    job->unread.bytes -= bytes;
    return (ssize_t)bytes;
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
    const struct inflation inflation = { .file = job.file,
                                         .stored_bytes = stored.bytes,
                                         .bytes = rows * job.stride,
                                         .whole = raster->memory,

                                         .read = read_stream,
                                         .context = &job };
    struct inflater *inflater = inflater_open(&inflation);
    const int status =
        inflater ? inflater_close(inflater, restore_rows(&job, inflater, raster, rows)) : -1;
    free(job.spare_row);
    return status;
}
