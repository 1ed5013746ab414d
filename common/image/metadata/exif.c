/* exif.c: reads and edits an EXIF block, any part of which may be false or missing.
 *
 * Its x and y are those of the stored rows, whatever the orientation, and so are ours. */
#include "exif.h"

#include "base/bytes.h"
#include "base/util.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* An entry is a tag, a type, a count, and four bytes of values or their offset. */
enum { HEADER = 8, ENTRY = 12, TYPE = 2, COUNT = 4, VALUE = 8, WORD = 4 };

enum { SHORT = 3, LONG = 4, RATIONAL = 5, SIGNED_RATIONAL = 10 };

/* Where there is one for x, the next number is that for y. */
enum {
    TAG_WIDTH = 256,
    TAG_ORIENTATION = 274,
    TAG_X_RESOLUTION = 282,
    TAG_RESOLUTION_UNIT = 296,
    TAG_CAMERA_DIRECTORY = 34665,
    TAG_SUBJECT_AREA = 37396,
    TAG_PIXEL_X_DIMENSION = 40962,
    TAG_FOCAL_PLANE_X_RESOLUTION = 41486,
    TAG_SUBJECT_LOCATION = 41492,
};

static int type_bytes(uint32_t type)
{
    return type == SHORT ? 2 : type == LONG ? WORD : 2 * WORD;
}

struct exif {
    const uint8_t *data;
    size_t bytes;
    bool is_big_endian;
};

static struct exif exif_of(const struct field *field)
{
    return (struct exif){ (const uint8_t *)field->data, field->bytes,
                          field->bytes > 0 && *field->data == 'M' };
}

/* Zero past the end. */
static uint32_t number_at(const struct exif *exif, uint64_t at, int bytes)
{
    return at + bytes <= exif->bytes
               ? number_from_bytes(exif->is_big_endian, exif->data + at, bytes)
               : 0;
}

/* The offset of the tag's entry in the directory that the word at `pointer` names, or 0. */
static uint64_t find_entry(const struct exif *exif, uint64_t pointer, uint16_t tag)
{
    const uint64_t directory = number_at(exif, pointer, WORD);
    uint32_t count = directory >= HEADER ? number_at(exif, directory, 2) : 0;
    for (uint64_t at = directory + 2; count > 0 && at + ENTRY <= exif->bytes; count--, at += ENTRY)
        if (number_at(exif, at, 2) == tag)
            return at;
    return 0;
}

/* Looks in the image's directory, and then in the camera's. The thumbnail's is left alone. */
static uint64_t find_tag(const struct exif *exif, uint16_t tag)
{
    const uint64_t entry = find_entry(exif, HEADER - WORD, tag),
                   camera = find_entry(exif, HEADER - WORD, TAG_CAMERA_DIRECTORY);
    return entry || !camera ? entry : find_entry(exif, camera + VALUE, tag);
}

/* Value `index` of an entry of integers or fractions. Its denominator is 0 if there is none. */
static struct fraction value_of(const struct exif *exif, uint64_t entry, uint32_t index)
{
    const uint32_t type = number_at(exif, entry + TYPE, 2),
                   count = number_at(exif, entry + COUNT, WORD);
    const bool is_integer = type == SHORT || type == LONG;
    if (!entry || index >= count || !(is_integer || type == RATIONAL || type == SIGNED_RATIONAL))
        return (struct fraction){ 0 };
    const uint64_t width = type_bytes(type);
    const uint64_t at =
        (count * width <= WORD ? entry + VALUE : number_at(exif, entry + VALUE, WORD)) +
        index * width;
    if (at < HEADER || at + width > exif->bytes)
        return (struct fraction){ 0 };
    return is_integer
               ? (struct fraction){ number_at(exif, at, (int)width), 1 }
               : (struct fraction){ number_at(exif, at, WORD), number_at(exif, at + WORD, WORD) };
}

static struct fraction tag_value(const struct exif *exif, uint16_t tag)
{
    return value_of(exif, find_tag(exif, tag), 0);
}

int exif_keep(struct file *file, struct metadata *metadata, const uint8_t *block, size_t bytes)
{
    static const char title[] = "Exif\0"; /* JPEG's, which some programs copy into PNG */
    if (bytes >= sizeof title && memcmp(block, title, sizeof title - 1) == 0) {
        block += sizeof title;
        bytes -= sizeof title;
    }
    if (metadata->fields[FIELD_EXIF].data)
        return 0;
    if (bytes >= HEADER && (memcmp(block, "II*\0", WORD) == 0 || memcmp(block, "MM\0*", WORD) == 0))
        return metadata_append(file->name, metadata, FIELD_EXIF, block, bytes);
    file_warn(file, "its EXIF block is damaged, so any orientation and resolution in it are lost");
    return 0;
}

/* With no unit, a file's resolution is only the pixels' aspect, and 1:1 is written by default. */
static bool prefers_exif(const struct metadata *metadata, double x, double y)
{
    if (!metadata_has_resolution(metadata))
        return true;
    const double aspect =
        fraction_value(metadata->resolution[0]) / fraction_value(metadata->resolution[1]);
    return metadata->resolution_unit == UNIT_NONE &&
           (aspect == 1 || fabs(aspect * y / x - 1) < 1e-3);
}

void exif_take_appearance(struct metadata *metadata)
{
    const struct exif exif = exif_of(&metadata->fields[FIELD_EXIF]);
    const double orientation = fraction_value(tag_value(&exif, TAG_ORIENTATION));
    if (orientation >= FIRST_ORIENTATION && orientation <= LAST_ORIENTATION)
        metadata->orientation = (int)orientation;
    const struct fraction x = tag_value(&exif, TAG_X_RESOLUTION),
                          y = tag_value(&exif, TAG_X_RESOLUTION + 1);
    const double unit = find_tag(&exif, TAG_RESOLUTION_UNIT)
                            ? fraction_value(tag_value(&exif, TAG_RESOLUTION_UNIT))
                            : UNIT_INCH;
    if (unit < UNIT_NONE || unit > UNIT_CENTIMETRE || fraction_value(x) == 0 ||
        fraction_value(y) == 0 || !prefers_exif(metadata, fraction_value(x), fraction_value(y)))
        return;
    metadata->resolution[0] = x;
    metadata->resolution[1] = y;
    metadata->resolution_unit = (int)unit;
}

void exif_of_orientation(uint8_t block[EXIF_ORIENTATION_BYTES], int orientation)
{
    /* A big-endian header, and a directory with one entry and no successor. */
    const uint16_t words[EXIF_ORIENTATION_BYTES / 2] = {
        0x4d4d, 42, 0, HEADER, 1, TAG_ORIENTATION, SHORT, 0, 1, orientation
    };
    for (size_t i = 0; i < ARRAY_LEN(words); i++)
        block = number_to_bytes(true, block, 2, words[i]);
}

/* Values that do not fit in their entry go at the block's end, since their old place may be shared:
 * XResolution and YResolution often are one fraction. */
static void put_values(struct bytes *block, const struct exif *exif, uint64_t entry, uint32_t type,
                       const uint32_t *numbers, size_t count)
{
    const bool is_big = exif->is_big_endian;
    const int width = type == SHORT ? 2 : WORD;
    const size_t bytes = count * width;
    const size_t place = bytes <= WORD ? entry + VALUE : ROUND_UP(block->size, 2);
    if (bytes > WORD)
        put_bytes(block, (const uint8_t[1 + 2 * WORD]){ 0 }, place + bytes - block->size);
    if (block->failed)
        return;
    number_to_bytes(is_big, block->data + entry + TYPE, 2, type);
    number_to_bytes(is_big, block->data + entry + COUNT, WORD, bytes / type_bytes(type));
    number_to_bytes(is_big, block->data + entry + VALUE, WORD, place);
    for (size_t i = 0; i < count; i++)
        number_to_bytes(is_big, block->data + place + i * width, width, numbers[i]);
}

static void rescale_axis(struct bytes *block, const struct exif *exif,
                         const struct rescaling *rescaling, int axis)
{
    static const uint16_t sizes[] = { TAG_WIDTH, TAG_PIXEL_X_DIMENSION };
    static const uint16_t resolutions[] = { TAG_X_RESOLUTION, TAG_FOCAL_PLANE_X_RESOLUTION };
    for (size_t i = 0; i < ARRAY_LEN(sizes); i++) {
        const uint64_t entry = find_tag(exif, sizes[i] + axis);
        if (entry)
            put_values(block, exif, entry, LONG, &(uint32_t){ rescaling->to[axis] }, 1);
    }
    for (size_t i = 0; i < ARRAY_LEN(resolutions); i++) {
        const uint64_t entry = find_tag(exif, resolutions[i] + axis);
        const struct fraction value =
            fraction_times(value_of(exif, entry, 0), rescaling->to[axis], rescaling->from[axis]);
        if (entry) /* one that cannot be read becomes 0/0, which is unknown */
            put_values(block, exif, entry, RATIONAL,
                       (const uint32_t[]){ value.numerator, value.denominator }, 2);
    }
}

/* A subject is x and y, and then perhaps a diameter, or a width and a height. */
static void rescale_subject(struct bytes *block, const struct exif *exif,
                            const struct rescaling *rescaling, uint16_t tag)
{
    const uint64_t entry = find_tag(exif, tag);
    uint32_t numbers[4], count = 0;
    for (; count < ARRAY_LEN(numbers) && value_of(exif, entry, count).denominator; count++)
        numbers[count] = (uint32_t)fmin(round(fraction_value(value_of(exif, entry, count)) *
                                              rescaling_factor(rescaling, (int)count % 2)),
                                        UINT16_MAX);
    if (count >= 2)
        put_values(block, exif, entry, SHORT, numbers, count);
}

int exif_rescale(const char *name, struct metadata *metadata, const struct rescaling *rescaling)
{
    const struct exif exif = exif_of(&metadata->fields[FIELD_EXIF]);
    if (exif.bytes == 0)
        return 0;
    struct bytes block = { 0 };
    put_bytes(&block, exif.data, exif.bytes);
    for (int axis = 0; axis < 2; axis++)
        rescale_axis(&block, &exif, rescaling, axis);
    rescale_subject(&block, &exif, rescaling, TAG_SUBJECT_AREA);
    rescale_subject(&block, &exif, rescaling, TAG_SUBJECT_LOCATION);
    metadata_drop(metadata, FIELD_EXIF);
    const int status =
        block.failed ? -1 : metadata_append(name, metadata, FIELD_EXIF, block.data, block.size);
    bytes_free(&block);
    return status;
}
