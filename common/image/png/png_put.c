/* png_put.c: writes the chunks of a PNG file.
 *
 * The chunks of a PNG input are copied as they are. Fields that none of them holds make more. */
#include "png_chunks.h"

#include "base/util.h"
#include "image/metadata/exif.h"

#include <endian.h>
#include <jansson.h>
#include <libdeflate.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static int put(struct file *file, const void *data, size_t bytes)
{
    file->bytes += bytes;
    return file_write_at(file, data, bytes, file->bytes - bytes);
}

/* A chunk whose data comes in two parts. */
static int put_chunk(struct file *file, const char *type, const void *prefix, size_t prefix_bytes,
                     const void *data, size_t bytes)
{
    struct chunk_head head = { .length = htobe32(prefix_bytes + bytes) };
    memcpy(head.type, type, sizeof head.type);
    uint32_t crc = libdeflate_crc32(0, type, sizeof head.type);
    crc = htobe32(libdeflate_crc32(libdeflate_crc32(crc, prefix, prefix_bytes), data, bytes));
    if (put(file, &head, sizeof head) != 0 || put(file, prefix, prefix_bytes) != 0 ||
        put(file, data, bytes) != 0)
        return -1;
    return put(file, &crc, sizeof crc);
}

int png_put_chunk(struct file *file, const char *type, const void *data, size_t bytes)
{
    return put_chunk(file, type, "", 0, data, bytes);
}

/* tEXt holds Latin-1, in which any bytes are text; iTXt holds UTF-8, and XMP by convention. */
static int put_text(struct file *file, enum field_id id, const char *text)
{
    enum { LONGEST_KEYWORD = 79, INTERNATIONAL_ZEROS = 5 };
    bool is_ascii = true;
    for (const char *at = text; *at; at++)
        is_ascii &= (unsigned char)*at < 0x80;
    json_t *valid_utf8 = json_string(text);
    const bool is_international = valid_utf8 && (!is_ascii || id == FIELD_XMP);
    json_decref(valid_utf8);

    char prefix[LONGEST_KEYWORD + INTERNATIONAL_ZEROS] = { 0 };
    const size_t length = strlen(png_keywords[id]);
    memcpy(prefix, png_keywords[id], length);
    return put_chunk(file, is_international ? "iTXt" : "tEXt", prefix,
                     length + (is_international ? INTERNATIONAL_ZEROS : 1), text, strlen(text));
}

static int put_profile(struct file *file, const struct field *icc, bool is_colour)
{
    enum { COLOUR_SPACE = 16 };
    static const char title_and_method[] = "ICC profile\0";
    if (icc->bytes < COLOUR_SPACE + 4 ||
        memcmp(icc->data + COLOUR_SPACE, is_colour ? "RGB " : "GRAY", 4) != 0)
        return 0;
    const size_t room = libdeflate_zlib_compress_bound(NULL, icc->bytes);
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(6);
    void *packed = malloc(room);
    const int status =
        compressor && packed
            ? put_chunk(file, "iCCP", title_and_method, sizeof title_and_method, packed,
                        libdeflate_zlib_compress(compressor, icc->data, icc->bytes, packed, room))
            : file_fail(file, "out of memory");
    libdeflate_free_compressor(compressor);
    free(packed);
    return status;
}

static int put_resolution(struct file *file, const struct metadata *metadata)
{
    double x = fraction_value(metadata->resolution[0]), y = fraction_value(metadata->resolution[1]);
    const uint8_t is_metric = metadata->resolution_unit != UNIT_NONE;
    if (!metadata_has_resolution(metadata) || (!is_metric && x == y))
        return 0;
    double scale = metadata->resolution_unit == UNIT_INCH ? 100 / 2.54 : 100;
    if (!is_metric) /* only the ratio has a meaning */
        scale = 1e6 / MAX(x, y);
    x = round(x * scale);
    y = round(y * scale);
    if (MIN(x, y) < 1 || MAX(x, y) > INT32_MAX)
        return 0;
    const uint32_t counts[] = { htobe32((uint32_t)x), htobe32((uint32_t)y) };
    return put_chunk(file, "pHYs", counts, sizeof counts, &is_metric, 1);
}

static int put_exif(struct file *file, const struct metadata *metadata)
{
    const struct field *exif = &metadata->fields[FIELD_EXIF];
    if (exif->data)
        return png_put_chunk(file, "eXIf", exif->data, exif->bytes);
    if (metadata->orientation <= FIRST_ORIENTATION)
        return 0;
    uint8_t block[EXIF_ORIENTATION_BYTES];
    exif_of_orientation(block, metadata->orientation);
    return png_put_chunk(file, "eXIf", block, sizeof block);
}

static bool carries_text(const struct field *chunks, const char *keyword)
{
    for (struct carried_chunk chunk = { 0 }; png_next_carried(chunks, &chunk);)
        if (png_chunk_has_keyword(&chunk, keyword))
            return true;
    return false;
}

int png_put_metadata(struct file *file, const struct metadata *metadata, bool is_colour)
{
    const struct field *chunks = &metadata->fields[FIELD_PNG_CHUNKS];
    if ((chunks->data && put(file, chunks->data, chunks->bytes) != 0) ||
        (!png_find_carried(metadata, "iCCP").data &&
         put_profile(file, &metadata->fields[FIELD_ICC], is_colour) != 0) ||
        (!png_find_carried(metadata, "pHYs").data && put_resolution(file, metadata) != 0) ||
        (!png_find_carried(metadata, "eXIf").data && put_exif(file, metadata) != 0))
        return -1;
    for (enum field_id id = 0; id < FIELDS; id++) {
        const char *text = metadata->fields[id].data, *keyword = png_keywords[id];
        if (text && keyword && (is_provenance(id) || !carries_text(chunks, keyword)) &&
            put_text(file, id, text) != 0)
            return -1;
    }
    return 0;
}
