/* tiff_inflate.c: inflates a chunk, and undoes its predictor and byte order. */
#include "tiff_inflate.h"

#include "image/inflater.h"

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

static int restore_rows(void *context, uint8_t *row, size_t rows)
{
    const struct job *job = context;
    const struct tiff_layout *layout = job->layout;
    for (; rows > 0; rows--, row += job->stride) {
        if (layout->predictor == PREDICTOR_FLOATINGPOINT)
            restore_floats(job, row);
        else if (job->is_swapped)
            swap_stored_samples(layout, row, job->stride);
        if (layout->predictor == PREDICTOR_HORIZONTAL)
            accumulate(row, job->stride, layout->samples, layout->bits);
    }
    return 0;
}

static ssize_t read_stream(void *context, uint8_t *to, size_t room)
{
    struct job *job = context;
    const size_t bytes = MIN(room, job->unread.bytes);
    if (file_read_at(job->file, to, bytes, job->unread.offset) != 0)
        return -1;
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
                                         .coded_stride = job.stride,
                                         .rows = rows,
                                         .row_unit = 1,
                                         .is_whole = raster->memory != NULL,
                                         .read = read_stream,
                                         .restore = restore_rows,
                                         .context = &job };
    const int status = inflate_rows(&inflation, raster);
    free(job.spare_row);
    return status;
}
