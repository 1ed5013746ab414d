/* rescale_photo.c: the sizes and resolutions in EXIF blocks and PNG chunks. */
#include "rescale.h"
#include "tiff_entries.h"
#include "util.h"

#include <libdeflate.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tiff.h>

enum { EXIF_HEADER = 8, EXIF_ENTRY = 12, CHUNK_HEAD = 8, CHUNK_CRC = 4 };

static int axis_of_tag(uint64_t tag)
{
    static const uint16_t tags[][2] = { { TIFFTAG_IMAGEWIDTH, TIFFTAG_IMAGELENGTH },
                                        { TIFFTAG_XRESOLUTION, TIFFTAG_YRESOLUTION },
                                        { EXIFTAG_PIXELXDIMENSION, EXIFTAG_PIXELYDIMENSION },
                                        { EXIFTAG_FOCALPLANEXRESOLUTION,
                                          EXIFTAG_FOCALPLANEYRESOLUTION } };
    for (size_t i = 0; i < 2 * ARRAY_LEN(tags); i++)
        if (tags[i / 2][i % 2] == tag)
            return (int)(i % 2);
    return -1;
}

/* Edits one directory in place. Returns the offset of the EXIF directory that it names, or 0. */
static size_t rescale_directory(uint8_t *exif, size_t bytes, size_t directory,
                                const struct rescaling *rescaling)
{
    const bool is_big = exif[0] == 'M';
    size_t next = 0, entries = directory >= EXIF_HEADER && directory + 2 <= bytes
                                   ? tiff_get_number(is_big, exif + directory, 2)
                                   : 0;
    for (size_t at = directory + 2; entries > 0 && at + EXIF_ENTRY <= bytes;
         entries--, at += EXIF_ENTRY) {
        const uint64_t tag = tiff_get_number(is_big, exif + at, 2),
                       type = tiff_get_number(is_big, exif + at + 2, 2);
        const size_t value = tiff_get_number(is_big, exif + at + 8, 4);
        const int axis = axis_of_tag(tag);
        if (tag == TIFFTAG_EXIFIFD)
            next = value;
        if (axis >= 0 && (type == TIFF_SHORT || type == TIFF_LONG)) {
            tiff_put_number(is_big, exif + at + 2, 2, TIFF_LONG);
            tiff_put_number(is_big, exif + at + 8, 4, rescaling->to[axis]);
        } else if (axis >= 0 && type == TIFF_RATIONAL && value + 8 <= bytes) {
            const struct fraction old = { tiff_get_number(is_big, exif + value, 4),
                                          tiff_get_number(is_big, exif + value + 4, 4) };
            const struct fraction new =
                fraction_times(old, rescaling->to[axis], rescaling->from[axis]);
            tiff_put_number(is_big, exif + value, 4, new.numerator);
            tiff_put_number(is_big, exif + value + 4, 4, new.denominator);
        }
    }
    return next;
}

static void rescale_exif(uint8_t *exif, size_t bytes, const struct rescaling *rescaling)
{
    if (bytes >= EXIF_HEADER)
        rescale_directory(
            exif, bytes,
            rescale_directory(exif, bytes, tiff_get_number(exif[0] == 'M', exif + 4, 4), rescaling),
            rescaling);
}

/* Two numbers and a unit, as in pHYs and oFFs. */
static void rescale_pair(uint8_t *data, const struct rescaling *rescaling, double more)
{
    for (size_t axis = 0; axis < 2; axis++) {
        const double value = (int32_t)tiff_get_number(true, data + 4 * axis, 4) *
                             rescaling_factor(rescaling, (int)axis) * more;
        tiff_put_number(true, data + 4 * axis, 4,
                        (uint32_t)(int32_t)fmax(fmin(round(value), INT32_MAX), -INT32_MAX));
    }
}

/* Returns the chunk's new length. `*data` may then point to `spare`. */
static size_t rescale_chunk(const char *type, uint8_t **data, size_t length, char spare[64],
                            const struct rescaling *rescaling)
{
    enum { PAIR = 9 };
    const double factors[] = { rescaling_factor(rescaling, 0), rescaling_factor(rescaling, 1) };
    if (memcmp(type, "eXIf", 4) == 0)
        rescale_exif(*data, length, rescaling);
    /* With no unit, pHYs is a ratio of small numbers that rounding would spoil. */
    if (memcmp(type, "pHYs", 4) == 0 && length == PAIR &&
        ((*data)[PAIR - 1] || factors[0] != factors[1]))
        rescale_pair(*data, rescaling,
                     (*data)[PAIR - 1] || tiff_get_number(true, *data, 4) > 1000 ? 1 : 10000);
    if (memcmp(type, "oFFs", 4) == 0 && length == PAIR && (*data)[PAIR - 1] == 0)
        rescale_pair(*data, rescaling, 1);
    if (memcmp(type, "sCAL", 4) != 0 || length < 4 || length > 60 ||
        !memchr(*data + 1, 0, length - 1))
        return length;
    memcpy(spare, *data, length); /* a unit, then a pixel's width and height as text */
    spare[length] = 0;
    const double width = strtod(spare + 1, NULL), height = strtod(strchr(spare + 1, 0) + 1, NULL);
    *data = (uint8_t *)spare;
    return 1 + snprintf(spare + 1, 63, "%.15g%c%.15g", width / factors[0], 0, height / factors[1]);
}

int photo_rescale(const char *name, struct metadata *metadata, const struct rescaling *rescaling)
{
    rescale_exif((uint8_t *)metadata->fields[FIELD_EXIF].data, metadata->fields[FIELD_EXIF].bytes,
                 rescaling);
    const struct field old = metadata->fields[FIELD_PNG_CHUNKS];
    metadata->fields[FIELD_PNG_CHUNKS] = (struct field){ 0 };
    int status = 0;
    for (size_t at = 0; at < old.bytes && status == 0;) {
        uint8_t *head = (uint8_t *)old.data + at, *data = head + CHUNK_HEAD, crc[CHUNK_CRC];
        char spare[64];
        size_t length = tiff_get_number(true, head, 4);
        at += CHUNK_HEAD + length + CHUNK_CRC;
        length = rescale_chunk((const char *)head + 4, &data, length, spare, rescaling);
        tiff_put_number(true, head, 4, length);
        tiff_put_number(true, crc, CHUNK_CRC,
                        libdeflate_crc32(libdeflate_crc32(0, head + 4, 4), data, length));
        if (metadata_append(name, metadata, FIELD_PNG_CHUNKS, head, CHUNK_HEAD) ||
            metadata_append(name, metadata, FIELD_PNG_CHUNKS, data, length) ||
            metadata_append(name, metadata, FIELD_PNG_CHUNKS, crc, CHUNK_CRC))
            status = -1;
    }
    free(old.data);
    return status;
}
