/* png_inflate.c: joins a PNG file's IDAT chunks into their zlib stream, and restores its rows. */
#include "png_inflate.h"

#include "base/util.h"
#include "image/inflater.h"
#include "png_chunks.h"
#include "png_filter.h"

#include <endian.h>
#include <libdeflate.h>
#include <stdlib.h>

struct job {
    struct reader *reader;
    struct png_unfilter *unfilter;
    uint64_t offset, end; /* of the chunks that are unread */
    size_t left;          /* of the current chunk's data */
    uint32_t crc;
};

static int take(struct job *job, void *to, size_t bytes)
{
    job->offset += bytes;
    return file_read_at(&job->reader->file, to, bytes, job->offset - bytes);
}

/* Once a chunk's data has all been taken. */
static int check_crc(struct job *job)
{
    uint32_t stored;
    if (take(job, &stored, sizeof stored) != 0)
        return -1;
    return be32toh(stored) == job->crc ? 0 : file_damaged(&job->reader->file, "IDAT: CRC error");
}

static ssize_t read_stream(void *context, uint8_t *to, size_t room)
{
    struct job *job = context;
    while (job->left == 0 && job->offset < job->end) {
        struct chunk_head head;
        if (take(job, &head, sizeof head) != 0)
            return -1;
        job->left = be32toh(head.length);
        job->crc = libdeflate_crc32(0, head.type, sizeof head.type);
        if (job->left == 0 && check_crc(job) != 0)
            return -1;
    }
    const size_t bytes = MIN(room, job->left);
    if (bytes == 0)
        return 0;
    if (take(job, to, bytes) != 0)
        return -1;
    job->crc = libdeflate_crc32(job->crc, to, bytes);
    job->left -= bytes;
    return job->left > 0 || check_crc(job) == 0 ? (ssize_t)bytes : -1;
}

static int restore_rows(void *context, uint8_t *rows, size_t count)
{
    const struct job *job = context;
    const struct page *page = job->reader->info.pages;
    if (!png_unfilter(job->unfilter, rows, count))
        return file_damaged(&job->reader->file, "a row has an unknown filter");
    if (BYTE_ORDER == LITTLE_ENDIAN)
        swap_byte_order(rows, page->type, count * row_bytes(page));
    return 0;
}

int png_inflate(struct reader *reader, struct extent data)
{
    struct decoded_image *image = reader->state;
    const size_t stride = row_bytes(image->pages), height = image->pages->height;
    if (raster_create(&reader->file, &image->pixels, stride + 1, height,
                      stride * height <= reader->memory) != 0)
        return -1;
    image->pixels.stride = stride;
    struct job job = { .reader = reader, .offset = data.offset, .end = data.offset + data.bytes };
    if (!(job.unfilter = png_unfilter_new(reader->file.name, stride, pixel_bytes(image->pages))))
        return -1;
    const struct inflation inflation = { .file = &reader->file,
                                         .stored_bytes = data.bytes,
                                         .coded_stride = stride + 1,
                                         .rows = height,
                                         .row_unit = UNFILTER_ROWS,
                                         .is_whole = stride * height + data.bytes <= reader->memory,
                                         .read = read_stream,
                                         .restore = restore_rows,
                                         .context = &job };
    ssize_t more = inflate_rows(&inflation, &image->pixels) == 0 ? 1 : -1;
    for (uint8_t rest[1 << 12]; more > 0;) /* what follows the stream has checksums too */
        more = read_stream(&job, rest, sizeof rest);
    free(job.unfilter);
    return (int)more;
}
