/* rescale_photo.c: the sizes and resolutions in EXIF blocks and PNG chunks. */
#include "exif.h"
#include "png_carried.h"

#include <libdeflate.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_HEAD = 8, CHUNK_CRC = 4 };

/* Two numbers and a unit, as in pHYs and oFFs. */
static void rescale_pair(uint8_t *data, const struct rescaling *rescaling, double more)
{
    for (size_t axis = 0; axis < 2; axis++) {
        const double value = (int32_t)number_from_bytes(true, data + 4 * axis, 4) *
                             rescaling_factor(rescaling, (int)axis) * more;
        number_to_bytes(true, data + 4 * axis, 4,
                        (uint32_t)(int32_t)fmax(fmin(round(value), INT32_MAX), -INT32_MAX));
    }
}

/* Returns the chunk's new length. `*data` may then point to `spare`. */
static size_t rescale_chunk(const char *type, uint8_t **data, size_t length, char spare[64],
                            const struct rescaling *rescaling)
{
    enum { PAIR = 9 };
    const double factors[] = { rescaling_factor(rescaling, 0), rescaling_factor(rescaling, 1) };
    /* With no unit, pHYs is a ratio of small numbers that rounding would spoil. */
    if (memcmp(type, "pHYs", 4) == 0 && length == PAIR &&
        ((*data)[PAIR - 1] || factors[0] != factors[1]))
        rescale_pair(*data, rescaling,
                     (*data)[PAIR - 1] || number_from_bytes(true, *data, 4) > 1000 ? 1 : 10000);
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

/* Such a chunk is left out, and so is written anew from its field, which has been rescaled. */
static bool has_rescaled_field(const struct metadata *metadata, const struct carried_chunk *chunk)
{
    return (metadata->fields[FIELD_EXIF].data && png_chunk_is(chunk, "eXIf")) ||
           (metadata->fields[FIELD_XMP].data &&
            png_chunk_has_keyword(chunk, png_keywords[FIELD_XMP]));
}

int metadata_rescale_photo(const char *name, struct metadata *metadata,
                           const struct rescaling *rescaling)
{
    const struct field old = metadata->fields[FIELD_PNG_CHUNKS];
    metadata->fields[FIELD_PNG_CHUNKS] = (struct field){ 0 };
    int status = exif_rescale(name, metadata, rescaling);
    for (struct carried_chunk chunk = { 0 }; status == 0 && png_next_carried(&old, &chunk);) {
        if (has_rescaled_field(metadata, &chunk))
            continue;
        uint8_t *head = chunk.data - CHUNK_HEAD, *data = chunk.data, crc[CHUNK_CRC];
        char spare[64];
        const size_t length = rescale_chunk(chunk.type, &data, chunk.length, spare, rescaling);
        number_to_bytes(true, head, 4, length);
        number_to_bytes(true, crc, CHUNK_CRC,
                        libdeflate_crc32(libdeflate_crc32(0, head + 4, 4), data, length));
        if (metadata_append(name, metadata, FIELD_PNG_CHUNKS, head, CHUNK_HEAD) ||
            metadata_append(name, metadata, FIELD_PNG_CHUNKS, data, length) ||
            metadata_append(name, metadata, FIELD_PNG_CHUNKS, crc, CHUNK_CRC))
            status = -1;
    }
    free(old.data);
    return status;
}
