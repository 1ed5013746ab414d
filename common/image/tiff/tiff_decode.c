/* tiff_decode.c: decodes strips and tiles for the cache, each thread on a libtiff handle of its
 * own. */
#include "image/jpeg/jpeg_tables.h"
#include "ome.h"
#include "tiff_inflate.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SPOOLED_STRIPS = 64,     /* the most that stay in temporary files */
    SPOOLED_AMONG_MANY = 16, /* and for each of many readers */
    SPOOL_BYTES = 1 << 20,
    CHUNK_OVERHEAD = 256,
};

struct job {
    struct tiff_reader *tiff;
    const struct tiff_layout *layout;
    uint32_t index;
    size_t stride, rows;
    bool in_memory;
};

struct tiff_stream *tiff_borrow_stream(struct tiff_reader *tiff, uint64_t directory)
{
    pthread_mutex_lock(&tiff->lock);
    struct tiff_stream *stream = tiff->idle;
    if (stream)
        tiff->idle = stream->next_idle;
    pthread_mutex_unlock(&tiff->lock);
    if (!stream)
        stream = tiff_stream_open(&tiff->reader->file, TIFF_READ_MODE, false);
    if (!stream || tiff_stream_select(stream, directory) == 0)
        return stream;
    tiff_stream_close(stream);
    return NULL;
}

void tiff_return_stream(struct tiff_reader *tiff, struct tiff_stream *stream)
{
    stream->is_decoding = false;
    pthread_mutex_lock(&tiff->lock);
    stream->next_idle = tiff->idle;
    tiff->idle = stream;
    pthread_mutex_unlock(&tiff->lock);
}

/* libtiff keeps the tables in a tag: the first for luma, and the second for both chroma. */
static void find_jpeg_coding(TIFF *tiff, const struct tiff_layout *layout,
                             struct jpeg_coding *coding)
{
    uint16_t photometric = 0, across = 1, down = 1, tables[4][64] = { { 0 } };
    uint32_t bytes = 0;
    const uint8_t *data;
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &photometric);
    const bool is_colour = photometric == PHOTOMETRIC_YCBCR && !layout->is_ycbcr;
    if (layout->compression != COMPRESSION_JPEG || layout->bits != 8 ||
        layout->page.channels != (is_colour ? 3 : 1) ||
        !TIFFGetField(tiff, TIFFTAG_JPEGTABLES, &bytes, &data))
        return;
    if (is_colour)
        TIFFGetFieldDefaulted(tiff, TIFFTAG_YCBCRSUBSAMPLING, &across, &down);
    if (across < 1 || across > 4 || down < 1 || down > 4)
        return;
    jpeg_read_tables(tables, data, bytes);
    *coding = (struct jpeg_coding){ .subsampling = { across, down } };
    for (int i = 0; i < layout->page.channels; i++)
        memcpy(coding->steps[i], tables[i > 0], sizeof *tables);
}

int tiff_page_metadata(struct reader *reader, size_t page, struct metadata *metadata)
{
    struct tiff_reader *tiff = reader->state;
    const struct tiff_layout *layout = &tiff->layouts[page];
    metadata->colours = layout->colours;
    metadata->has_ome_outlines = page == 0 && tiff->ome && tiff->ome->document->has_outlines;

    struct tiff_stream *stream = tiff_borrow_stream(tiff, layout->directory);
    if (!stream)
        return -1;
    const int status = layout->is_implied ? tiff_get_appearance(stream, metadata)
                                          : tiff_get_metadata(stream, metadata);
    find_jpeg_coding(stream->tiff, layout, &metadata->jpeg);
    tiff_return_stream(tiff, stream);
    return status == 0 ? tiff_layout_revise(layout, tiff->reader->file.name, metadata) : -1;
}

/* libtiff undoes chroma subsampling only on its way to 8-bit RGBA. */
static bool decode_ycbcr(struct tiff_stream *stream, const struct job *job, uint8_t *rgb)
{
    char message[1024];
    TIFFRGBAImage image;
    if (!TIFFRGBAImageBegin(&image, stream->tiff, true, message))
        return false;
    const struct region region = chunk_region(job->layout, job->index);
    image.req_orientation = image.orientation;
    image.col_offset = region.x;
    image.row_offset = region.y;
    uint32_t *rgba = calloc((size_t)region.width * region.height, sizeof *rgba);
    const bool is_decoded = rgba && TIFFRGBAImageGet(&image, rgba, region.width, region.height);
    for (size_t y = 0; is_decoded && y < (size_t)region.height; y++)
        for (size_t x = 0; x < (size_t)region.width; x++) {
            const uint32_t pixel = rgba[y * region.width + x];
            const uint8_t colours[] = { TIFFGetR(pixel), TIFFGetG(pixel), TIFFGetB(pixel) };
            memcpy(rgb + y * job->stride + x * sizeof colours, colours, sizeof colours);
        }
    TIFFRGBAImageEnd(&image);
    free(rgba);
    return is_decoded;
}

static int decode_to_memory(const struct job *job, const struct raster *raster)
{
    struct tiff_stream *stream = tiff_borrow_stream(job->tiff, job->layout->directory);
    if (!stream)
        return -1;
    stream->is_decoding = true;
    const tmsize_t bytes = (tmsize_t)(job->stride * job->rows);
    bool is_decoded;
    if (job->layout->is_ycbcr)
        is_decoded = decode_ycbcr(stream, job, raster->memory);
    else if (job->layout->is_tiled)
        is_decoded = TIFFReadEncodedTile(stream->tiff, job->index, raster->memory, bytes) == bytes;
    else
        is_decoded = TIFFReadEncodedStrip(stream->tiff, job->index, raster->memory, bytes) == bytes;
    const int status = is_decoded && !*stream->problem ? 0 : tiff_stream_fail(stream);
    tiff_return_stream(job->tiff, stream);
    return status;
}

static int spool_rows(struct tiff_stream *stream, const struct job *job,
                      const struct raster *raster, uint8_t *buffer, size_t rows_at_once,
                      struct iovec strip)
{
    const size_t top = chunk_region(job->layout, job->index).y;
    const uint16_t plane = job->index / chunks_in_plane(job->layout);
    stream->loaded = strip.iov_base;
    if (TIFFScanlineSize64(stream->tiff) != job->stride ||
        !TIFFReadBufferSetup(stream->tiff, strip.iov_base, (tmsize_t)strip.iov_len))
        return tiff_stream_fail(stream);
    stream->is_decoding = true;
    for (size_t first = 0; first < job->rows; first += rows_at_once) {
        const size_t rows = MIN(rows_at_once, job->rows - first);
        for (size_t y = 0; y < rows; y++)
            if (TIFFReadScanline(stream->tiff, buffer + y * job->stride, top + first + y, plane) <
                    0 ||
                *stream->problem)
                return tiff_stream_fail(stream);
        if (raster_put(stream->file, raster, first, rows, buffer) != 0)
            return -1;
        madvise(strip.iov_base, strip.iov_len, MADV_DONTNEED);
    }
    return 0;
}

/* A mapping of the input itself would raise SIGBUS if the file were cut short meanwhile. libtiff
 * writes to it if the bits are in reverse order. */
static void *map_copy(struct file *file, struct extent stored)
{
    struct file copy = { .fd = file_open_scratch(file->name), .name = SCRATCH_NAME };
    if (copy.fd < 0)
        return MAP_FAILED;
    void *map = MAP_FAILED;
    if (file_copy_at(&copy, 0, file, stored.offset, stored.bytes) == 0 &&
        (map = mmap(NULL, stored.bytes, PROT_READ | PROT_WRITE, MAP_SHARED, copy.fd, 0)) ==
            MAP_FAILED)
        file_fail(file, "cannot map a strip: %s; save the file in smaller strips", strerror(errno));
    close(copy.fd);
    return map;
}

/* libtiff wants all of a compressed strip in memory, even to give one row. A mapping serves, whose
 * pages are given back as the rows go by. */
static int decode_to_file(const struct job *job, struct extent stored, const struct raster *raster)
{
    struct file *file = &job->tiff->reader->file;
    const struct iovec strip = { map_copy(file, stored), stored.bytes };
    if (strip.iov_base == MAP_FAILED)
        return -1;
    const size_t rows_at_once = DIV_UP(SPOOL_BYTES, job->stride);
    uint8_t *buffer = allocate(file->name, rows_at_once, job->stride);
    struct tiff_stream *stream = buffer ? tiff_stream_open(file, TIFF_READ_MODE, false) : NULL;
    int status = -1;
    if (stream && tiff_stream_select(stream, job->layout->directory) == 0)
        status = spool_rows(stream, job, raster, buffer, rows_at_once, strip);
    tiff_stream_close(stream);
    free(buffer);
    munmap(strip.iov_base, strip.iov_len);
    return status;
}

static int decode(void *context, struct raster *raster)
{
    const struct job *job = context;
    if (raster_create(&job->tiff->reader->file, raster, job->stride, job->rows, job->in_memory) !=
        0)
        return -1;
    const bool inflates = tiff_can_inflate(job->layout);
    if (!inflates && job->in_memory)
        return decode_to_memory(job, raster);
    struct tiff_stream *stream = tiff_borrow_stream(job->tiff, job->layout->directory);
    if (!stream)
        return -1;
    const struct extent stored = { TIFFGetStrileOffset(stream->tiff, job->index),
                                   TIFFGetStrileByteCount(stream->tiff, job->index) };
    tiff_return_stream(job->tiff, stream);
    return inflates ? tiff_inflate(job->tiff, job->layout, stored, raster, job->rows)
                    : decode_to_file(job, stored, raster);
}

const struct raster *tiff_decode(struct tiff_reader *tiff, const struct tiff_layout *layout,
                                 size_t index)
{
    struct job job = { tiff, layout, index, chunk_stride(layout), chunk_rows(layout, index), true };
    /* YCbCr passes through 3 stored bytes a pixel and 4 of RGBA on its way to 3. */
    const size_t bytes = job.stride * job.rows * (layout->is_ycbcr ? 3 : 1);
    const size_t budget = tiff->reader->memory / 2;
    const bool comes_in_rows =
        !layout->is_tiled && !layout->is_ycbcr && layout->compression != COMPRESSION_JBIG;
    if (comes_in_rows) {
        job.in_memory = bytes * layout->planes <= budget / 2;
    } else if (bytes > budget) {
        file_too_large(&tiff->reader->file, "a tile or strip", 2 * bytes);
        return NULL;
    }
    const size_t spooled = tiff->reader->is_one_of_many ? SPOOLED_AMONG_MANY : SPOOLED_STRIPS;
    const size_t cost = job.in_memory ? bytes + CHUNK_OVERHEAD : budget / spooled + 1;
    return chunk_cache_get(tiff->cache,
                           &(struct chunk_request){ layout->directory, index, cost, decode, &job });
}
