/* inflater.c: libdeflate takes a stream that is sound and fits in memory. zlib takes the others in
 * pieces, and names what is wrong with them. */
#include "inflater.h"

#include "base/bytes.h"
#include "base/util.h"

#include <libdeflate.h>
#include <limits.h>
#include <stdlib.h>
#include <zlib.h>

struct inflater {
    struct inflation job;
    z_stream stream;
    bool is_inflated; /* all of it, by libdeflate */
    size_t given;
    struct bytes piece;
    size_t input_bytes;
    uint8_t input[];
};

static int fill_input(struct inflater *inflater)
{
    const struct inflation *job = &inflater->job;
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
            return file_damaged(inflater->job.file,
                                stream->msg ? stream->msg : "deflated data ends early");
    }
    return (ssize_t)(bytes - stream->avail_out);
}

static bool inflate_whole(const struct inflater *inflater)
{
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    const bool is_inflated =
        decompressor && libdeflate_zlib_decompress(decompressor, inflater->input,
                                                   inflater->stream.avail_in, inflater->job.whole,
                                                   inflater->job.bytes, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(decompressor);
    return is_inflated;
}

struct inflater *inflater_open(const struct inflation *job)
{
    const bool loads =
        job->whole && job->may_load &&
        job->stored_bytes <=
            MIN(UINT_MAX, libdeflate_zlib_compress_bound(NULL, job->bytes) + job->bytes / 8);
    const size_t input_bytes = loads ? job->stored_bytes : INFLATER_PIECE_BYTES;
    struct inflater *inflater = allocate(job->file->name, 1, sizeof *inflater + input_bytes);
    if (!inflater)
        return NULL;
    inflater->job = *job;
    inflater->input_bytes = input_bytes;
    if (fill_input(inflater) == 0) {
        inflater->is_inflated = loads && inflate_whole(inflater);
        if (inflater->is_inflated || inflateInit(&inflater->stream) == Z_OK)
            return inflater;
        file_fail(job->file, "out of memory; try a smaller --memory");
    }
    free(inflater);
    return NULL;
}

uint8_t *inflater_next(struct inflater *inflater, size_t bytes)
{
    const struct inflation *job = &inflater->job;
    bytes_clear(&inflater->piece);
    uint8_t *to = job->whole ? job->whole + inflater->given : bytes_extend(&inflater->piece, bytes);
    inflater->given += bytes;
    if (!to || inflater->is_inflated || inflate_some(inflater, to, bytes) == (ssize_t)bytes)
        return to;
    file_damaged(job->file, "deflated data is too short for its pixels");
    return NULL;
}

int inflater_close(struct inflater *inflater, int status)
{
    /* Some programs pad the last strip to full height. The checksum comes after that. */
    ssize_t more = status != 0 ? -1 : !inflater->is_inflated;
    for (uint8_t rest[1 << 14]; more > 0;)
        more = inflate_some(inflater, rest, sizeof rest);
    inflateEnd(&inflater->stream);
    bytes_free(&inflater->piece);
    free(inflater);
    return (int)more;
}
