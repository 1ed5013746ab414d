/* inflater.c: libdeflate, which starts sooner, takes a sound stream that has room as a whole.
 * zlib_decoder.c takes the others in pieces, and names what is wrong with them. */
#include "inflater.h"

#include "base/bytes.h"
#include "base/util.h"
#include "zlib_decoder.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

struct inflater {
    struct inflation job;
    struct zlib_decoder *decoder; /* NULL if libdeflate has inflated all of it */
    size_t given;
    struct bytes piece;
    size_t loaded, passed_on; /* bytes of `input` */
    uint8_t input[];
};

/* What was loaded for libdeflate comes first. */
static ssize_t read_on(void *context, uint8_t *to, size_t room)
{
    struct inflater *inflater = context;
    const size_t bytes = MIN(room, inflater->loaded - inflater->passed_on);
    if (bytes == 0)
        return inflater->job.read(inflater->job.context, to, room);
    memcpy(to, inflater->input + inflater->passed_on, bytes);
    inflater->passed_on += bytes;
    return (ssize_t)bytes;
}

/* Returns 1 if the stream is sound and of the right size, 0 if not, or -1. */
static int inflate_whole(struct inflater *inflater)
{
    const struct inflation *job = &inflater->job;
    for (ssize_t got = 1; got > 0 && inflater->loaded < job->stored_bytes; inflater->loaded += got)
        if ((got = job->read(job->context, inflater->input + inflater->loaded,
                             job->stored_bytes - inflater->loaded)) < 0)
            return -1;
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    const bool is_inflated =
        decompressor &&
        libdeflate_zlib_decompress(decompressor, inflater->input, inflater->loaded, job->whole,
                                   job->bytes, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(decompressor);
    return is_inflated;
}

struct inflater *inflater_open(const struct inflation *job)
{
    const bool loads =
        job->whole &&
        job->stored_bytes <= libdeflate_zlib_compress_bound(NULL, job->bytes) + job->bytes / 8;
    struct inflater *inflater =
        allocate(job->file->name, 1, sizeof *inflater + (loads ? job->stored_bytes : 0));
    if (!inflater)
        return NULL;
    inflater->job = *job;
    const int found = loads ? inflate_whole(inflater) : 0;
    if (found > 0 ||
        (found == 0 && (inflater->decoder = zlib_decoder_open(job->file, read_on, inflater))))
        return inflater;
    free(inflater);
    return NULL;
}

int inflater_read(struct inflater *inflater, uint8_t *to, size_t bytes)
{
    return zlib_decoder_read(inflater->decoder, to, bytes) == (ssize_t)bytes
               ? 0
               : file_damaged(inflater->job.file, "deflated data is too short for its pixels");
}

uint8_t *inflater_next(struct inflater *inflater, size_t bytes)
{
    const struct inflation *job = &inflater->job;
    bytes_clear(&inflater->piece);
    uint8_t *to = job->whole ? job->whole + inflater->given : bytes_extend(&inflater->piece, bytes);
    inflater->given += bytes;
    return to && inflater->decoder && inflater_read(inflater, to, bytes) != 0 ? NULL : to;
}

int inflater_close(struct inflater *inflater, int status)
{
    /* Some programs pad the last strip to full height. The checksum comes after that. */
    ssize_t more = status != 0 ? -1 : inflater->decoder != NULL;
    for (uint8_t rest[1 << 14]; more > 0;)
        more = zlib_decoder_read(inflater->decoder, rest, sizeof rest);
    free(inflater->decoder);
    bytes_free(&inflater->piece);
    free(inflater);
    return (int)more;
}
