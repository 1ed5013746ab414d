/* tiff_stream.c: the callbacks that connect libtiff to a file or to memory. */
#include "tiff_stream.h"

#include "base/util.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* libtiff forgives a directory or a tag that the end of the file cuts off; file_read_at() does not.
 */
static tmsize_t on_read(thandle_t handle, void *data, tmsize_t bytes)
{
    struct tiff_stream *stream = handle;
    if (stream->is_to_memory ||
        (data != stream->loaded && file_read_at(stream->file, data, bytes, stream->position) != 0))
        return 0;
    stream->position += bytes;
    return bytes;
}

static tmsize_t on_write(thandle_t handle, void *data, tmsize_t bytes)
{
    struct tiff_stream *stream = handle;
    const uint64_t end = MAX(stream->end, stream->position + bytes);
    if (stream->is_to_memory) {
        uint8_t *longer = realloc(stream->memory, end);
        if (!longer)
            return 0;
        stream->memory = longer;
        memcpy(longer + stream->position, data, bytes);
    } else if (file_write_at(stream->file, data, bytes, stream->position) != 0) {
        return 0;
    }
    stream->position += bytes;
    stream->end = end;
    return bytes;
}

static toff_t on_seek(thandle_t handle, toff_t offset, int whence)
{
    struct tiff_stream *stream = handle;
    if (whence != SEEK_SET)
        offset += whence == SEEK_CUR ? stream->position : stream->end;
    return stream->position = offset;
}

static int on_close(thandle_t handle)
{
    (void)handle;
    return 0;
}

static toff_t on_size(thandle_t handle)
{
    return ((struct tiff_stream *)handle)->end;
}

PRINTF_LIKE(4, 0)
static int on_error(TIFF *tiff, void *handle, const char *module, const char *format,
                    va_list arguments)
{
    (void)tiff;
    (void)module;
    struct tiff_stream *stream = handle;
    if (!*stream->problem) {
        vsnprintf(stream->problem, sizeof stream->problem, format, arguments);
        *strchrnul(stream->problem, '\n') = 0;
    }
    return 1;
}

PRINTF_LIKE(4, 0)
static int on_warning(TIFF *tiff, void *handle, const char *module, const char *format,
                      va_list arguments)
{
    static const char *const harmless[] = { "ld-style", "size exceeds expected", "progressive",
                                            "ubsampling" };
    for (size_t i = 0; i < ARRAY_LEN(harmless); i++)
        if (strstr(format, harmless[i]))
            return 1;
    const struct tiff_stream *stream = handle;
    if (strstr(format, "Out of memory")) /* libtiff would go on without the tag */
        file_fail(stream->file, "out of memory for the metadata");
    return stream->is_decoding ? on_error(tiff, handle, module, format, arguments) : 1;
}

struct tiff_stream *tiff_stream_open(struct file *file, const char *mode, bool to_memory)
{
    struct tiff_stream *stream = allocate(file->name, 1, sizeof *stream);
    if (!stream)
        return NULL;
    stream->file = file;
    stream->end = *mode == 'r' ? file->bytes : 0;
    stream->is_to_memory = to_memory;
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (options) {
        TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, stream);
        TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, stream);
        stream->tiff = TIFFClientOpenExt("TIFF", mode, stream, on_read, on_write, on_seek, on_close,
                                         on_size, NULL, NULL, options);
        TIFFOpenOptionsFree(options);
    }
    if (stream->tiff)
        return stream;
    tiff_stream_fail(stream);
    tiff_stream_close(stream);
    return NULL;
}

uint8_t *tiff_stream_close_to_memory(struct tiff_stream *stream)
{
    if (stream->tiff)
        TIFFClose(stream->tiff);
    uint8_t *memory = stream->memory;
    free(stream);
    return memory;
}

void tiff_stream_close(struct tiff_stream *stream)
{
    if (stream)
        free(tiff_stream_close_to_memory(stream));
}

int tiff_stream_fail(struct tiff_stream *stream)
{
    return file_damaged(stream->file, *stream->problem ? stream->problem : "bad TIFF directory");
}

int tiff_stream_select(struct tiff_stream *stream, uint64_t offset)
{
    TIFF *tiff = stream->tiff;
    if (TIFFCurrentDirOffset(tiff) != offset &&
        (!TIFFSetSubDirectory(tiff, offset) || stream->file->has_failed))
        return tiff_stream_fail(stream);
    uint16_t compression = 0, photometric = 0;
    TIFFGetField(tiff, TIFFTAG_COMPRESSION, &compression);
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &photometric);
    if (compression == COMPRESSION_JPEG && photometric == PHOTOMETRIC_YCBCR)
        TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    /* With libdeflate, libtiff takes a stream that is longer than its strip, as when the last is
     * padded, and leaves the final pixels unwritten. */
    if (compression == COMPRESSION_ADOBE_DEFLATE || compression == COMPRESSION_DEFLATE)
        TIFFSetField(tiff, TIFFTAG_DEFLATE_SUBCODEC, DEFLATE_SUBCODEC_ZLIB);
    *stream->problem = 0;
    return 0;
}
