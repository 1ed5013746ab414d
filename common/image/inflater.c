/* inflater.c: libdeflate takes a stream that is sound and fits in memory. zlib takes the others in
 * pieces, and names what is wrong with them. */
#include "inflater.h"

#include "base/util.h"

#include <libdeflate.h>
#include <limits.h>
#include <stdlib.h>
#include <zlib.h>

enum { PIECE_BYTES = 1 << 18 };

struct inflater {
    const struct inflation *job;
    z_stream stream;
    uint8_t *input;
    size_t input_bytes;
};

static int fill_input(struct inflater *inflater)
{
    const struct inflation *job = inflater->job;
    size_t filled = 0;
    for (ssize_t got = 1; got > 0 && filled < inflater->input_bytes; filled += got)
        if ((got = job->read(job->context, inflater->input + filled,
                             inflater->input_bytes - filled)) < 0)
            return -1;
    inflater->stream.next_in = inflater->input;
    inflater->stream.avail_in = filled;
    return 0;
}

/* Returns how many bytes came before the stream's end, or -1. */
static ssize_t inflate_some(struct inflater *inflater, uint8_t *to, size_t bytes)
{
    z_stream *stream = &inflater->stream;
    stream->next_out = to;
    stream->avail_out = bytes;
    for (int result = Z_OK; result != Z_STREAM_END && stream->avail_out > 0;) {
        if (stream->avail_in == 0 && fill_input(inflater) != 0)
            return -1;
        result = inflate(stream, Z_NO_FLUSH);
        if (result != Z_OK && result != Z_STREAM_END)
            return file_damaged(inflater->job->file,
                                stream->msg ? stream->msg : "deflated data ends early");
    }
    return (ssize_t)(bytes - stream->avail_out);
}

static int inflate_bands(struct inflater *inflater, const struct raster *raster, uint8_t *band,
                         size_t band_rows)
{
    const struct inflation *job = inflater->job;
    for (size_t first = 0; first < job->rows; first += band_rows) {
        const size_t count = MIN(band_rows, job->rows - first), bytes = count * job->coded_stride;
        if (inflate_some(inflater, band, bytes) != (ssize_t)bytes)
            return file_damaged(job->file, "deflated data is too short for its pixels");
        if (job->restore(job->context, band, count) != 0 ||
            raster_put(job->file, raster, first, count, band) != 0)
            return -1;
    }
    /* Some programs pad the last strip to full height. The checksum comes after that. */
    ssize_t more = 1;
    while (more > 0)
        more = inflate_some(inflater, band, band_rows * job->coded_stride);
    return (int)more;
}

static int inflate_in_pieces(struct inflater *inflater, const struct raster *raster)
{
    const struct inflation *job = inflater->job;
    const size_t band_rows = ROUND_UP(DIV_UP(PIECE_BYTES, job->coded_stride), job->row_unit);
    uint8_t *band = calloc(band_rows, job->coded_stride);
    const int status = band && inflateInit(&inflater->stream) == Z_OK
                           ? inflate_bands(inflater, raster, band, band_rows)
                           : file_fail(job->file, "out of memory; try a smaller --memory");
    inflateEnd(&inflater->stream);
    free(band);
    return status;
}

static bool inflate_whole(const struct inflater *inflater, uint8_t *to, size_t bytes)
{
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    const bool is_inflated =
        decompressor &&
        libdeflate_zlib_decompress(decompressor, inflater->input, inflater->stream.avail_in, to,
                                   bytes, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(decompressor);
    return is_inflated;
}

int inflate_rows(const struct inflation *job, const struct raster *raster)
{
    const size_t bytes = job->rows * job->coded_stride;
    const bool is_whole =
        job->is_whole &&
        job->stored_bytes <= MIN(UINT_MAX, libdeflate_zlib_compress_bound(NULL, bytes) + bytes / 8);
    struct inflater inflater = { .job = job,
                                 .input_bytes = is_whole ? job->stored_bytes : PIECE_BYTES };
    inflater.input = allocate(job->file->name, inflater.input_bytes, 1);
    int status = inflater.input ? fill_input(&inflater) : -1;
    if (status == 0)
        status = is_whole && inflate_whole(&inflater, raster->memory, bytes)
                     ? job->restore(job->context, raster->memory, job->rows)
                     : inflate_in_pieces(&inflater, raster);
    free(inflater.input);
    return status;
}
