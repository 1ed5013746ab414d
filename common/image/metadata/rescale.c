/* rescale.c: metadata for a page whose pixels have changed size within the same outline. */
#include "rescale.h"

#include "base/report.h"
#include "base/util.h"
#include "imagej.h"
#include "xml.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RASTER_TYPE_KEY = 1025, PIXEL_IS_POINT = 2 };

static double *doubles_of(const struct metadata *metadata, enum field_id id, size_t least)
{
    const struct field *field = &metadata->fields[id];
    return field->bytes >= least * sizeof(double) ? (double *)field->data : NULL;
}

/* Raster coordinate i becomes i * factor + shift. */
static void rescale_georeferencing(struct metadata *metadata, int axis, double factor)
{
    enum { TIE_POINT = 6, MATRIX = 16, RPC = 92, RPC_LINE_OFFSET = 2, RPC_LINE_SCALE = 7 };
    const double centre_shift = (factor - 1) / 2,
                 shift = metadata_geo_key(metadata, RASTER_TYPE_KEY) == PIXEL_IS_POINT
                             ? centre_shift
                             : 0;
    double *values;
    if ((values = doubles_of(metadata, FIELD_GEO_SCALE, 2)))
        values[axis] /= factor;
    for (size_t i = 0; (values = doubles_of(metadata, FIELD_GEO_TIE_POINTS, i + TIE_POINT));
         i += TIE_POINT)
        values[i + axis] = values[i + axis] * factor + shift;
    for (int row = 0; row < 3 && (values = doubles_of(metadata, FIELD_GEO_MATRIX, MATRIX)); row++) {
        values[4 * row + axis] /= factor;
        values[4 * row + 3] -= shift * values[4 * row + axis];
    }
    if ((values = doubles_of(metadata, FIELD_GEO_RPC, RPC))) { /* lines come before samples */
        values[RPC_LINE_OFFSET + 1 - axis] =
            values[RPC_LINE_OFFSET + 1 - axis] * factor + centre_shift;
        values[RPC_LINE_SCALE + 1 - axis] *= factor;
    }
}

static int replace_text(const char *name, struct field *field, const char *start, const char *end,
                        const char *text)
{
    const size_t before = start - field->data, after = field->bytes - (end - field->data),
                 length = strlen(text);
    char *data = allocate(name, before + length + after + 1, 1);
    if (!data)
        return -1;
    memcpy(mempcpy(mempcpy(data, field->data, before), text, length), end, after);
    free(field->data);
    *field = (struct field){ data, before + length + after };
    return 0;
}

enum kind { COUNT, PLACE, PIXEL_SIZE };
enum { NUMBER_BYTES = 32 };

/* Rescales the number at `start`. Returns its end, or NULL if there is none. A count, or a
 * fraction's numerator, stays whole. */
static const char *rescale_number(const char *start, enum kind kind, double factor,
                                  char text[NUMBER_BYTES])
{
    char *end;
    const double value = strtod(start, &end) * (kind == PIXEL_SIZE ? 1 / factor : factor);
    snprintf(text, NUMBER_BYTES, "%.15g", kind == COUNT ? round(value) : value);
    return end == start ? NULL : end;
}

/* The numbers that ImageJ, Micro-Manager and FEI's microscopes keep in text, each after a key. */
static int rescale_texts(const char *name, struct metadata *metadata, int axis, double factor)
{
    static const struct {
        enum field_id id;
        enum kind kind;
        const char *keys[2];
    } numbers[] = {
        { FIELD_DESCRIPTION, PLACE, { "\nxorigin=", "\nyorigin=" } },
        { FIELD_SECOND_DESCRIPTION, PLACE, { "\nxorigin=", "\nyorigin=" } },
        { FIELD_MICRO_MANAGER, COUNT, { "\"Width\"", "\"Height\"" } },
        { FIELD_MICRO_MANAGER, PIXEL_SIZE, { "\"PixelSizeUm\"" } },
        { FIELD_FEI_SEM, COUNT, { "\nResolutionX=", "\nResolutionY=" } },
        { FIELD_FEI_SEM, PIXEL_SIZE, { "\nPixelWidth=", "\nPixelHeight=" } },
    };
    for (size_t i = 0; i < ARRAY_LEN(numbers); i++) {
        struct field *field = &metadata->fields[numbers[i].id];
        const char *key = numbers[i].keys[axis];
        const char *start = key && field->data ? strstr(field->data, key) : NULL;
        if (!start)
            continue;
        start += strlen(key);
        start += strspn(start, " \":");
        char text[NUMBER_BYTES];
        const char *end = rescale_number(start, numbers[i].kind, factor, text);
        if (end && replace_text(name, field, start, end, text) != 0)
            return -1;
    }
    return 0;
}

/* XMP has these as attributes or as elements, and MetaMorph as <prop id="..." value="..."/>. */
static const struct xml_number {
    const char *key;
    enum kind kind;
    int axis;
} xml_numbers[] = {
    { "tiff:XResolution", COUNT, 0 },
    { "tiff:YResolution", COUNT, 1 },
    { "tiff:ImageWidth", COUNT, 0 },
    { "tiff:ImageLength", COUNT, 1 },
    { "exif:PixelXDimension", COUNT, 0 },
    { "exif:PixelYDimension", COUNT, 1 },
    { "pixel-size-x", COUNT, 0 },
    { "pixel-size-y", COUNT, 1 },
    { "spatial-calibration-x", PIXEL_SIZE, 0 },
    { "spatial-calibration-y", PIXEL_SIZE, 1 },
};

struct xml_rescaling {
    const struct rescaling *rescaling;
    char values[ARRAY_LEN(xml_numbers)][2 * NUMBER_BYTES];
};

/* The new value of number `i`, or NULL if `old` is no number or fraction. */
static const char *rescale_value(struct xml_rescaling *state, size_t i, const char *old)
{
    const struct xml_number *number = &xml_numbers[i];
    const double factor = rescaling_factor(state->rescaling, number->axis);
    const char *rest = rescale_number(old, number->kind, factor, state->values[i]);
    if (!rest || strlen(rest) > NUMBER_BYTES)
        return NULL;
    memcpy(strchr(state->values[i], 0), rest, strlen(rest) + 1);
    return state->values[i];
}

static void rescale_attributes(void *context, struct xml *xml, const struct xml_element *element)
{
    for (size_t i = 0; i < ARRAY_LEN(xml_numbers); i++) {
        const char *key = xml_numbers[i].key;
        const char *attribute = strcmp(xml_attribute(element, "id", ""), key) == 0 ? "value" : key;
        const char *value = rescale_value(context, i, xml_attribute(element, attribute, ""));
        if (value)
            xml_set(xml, attribute, value);
    }
}

static void rescale_content(void *context, struct xml *xml, const struct xml_element *element)
{
    for (size_t i = 0; i < ARRAY_LEN(xml_numbers); i++) {
        const char *value = strcmp(element->name, xml_numbers[i].key) == 0
                                ? rescale_value(context, i, element->text)
                                : NULL;
        if (value) {
            xml_drop_text(xml);
            xml_put_text(xml, value);
        }
    }
}

/* No reader gets past damage in XML, so the numbers behind it may stay. */
static int rescale_xml(const char *name, struct field *field, const struct rescaling *rescaling)
{
    struct xml_rescaling state = { .rescaling = rescaling };
    const struct xml_handlers handlers = { rescale_attributes, rescale_content, &state };
    return description_is_ome(field->data) || xml_edit_field(name, field, handlers) >= 0 ? 0 : -1;
}

/* tifffile reshapes the samples to {"shape": [..., height, width, ...]}. */
static int rescale_tifffile(const char *name, struct metadata *metadata,
                            const struct rescaling *rescaling)
{
    struct field *field = &metadata->fields[FIELD_DESCRIPTION];
    const char *shape =
        field->data && *field->data == '{' ? strstr(field->data, "\"shape\": [") : NULL;
    if (!shape)
        return 0;
    char old[32], new[32];
    const int length = snprintf(old, sizeof old, "%d, %d", rescaling->from[1], rescaling->from[0]);
    snprintf(new, sizeof new, "%d, %d", rescaling->to[1], rescaling->to[0]);
    /* The last such pair, unless its second number counts the samples. */
    const char *found = NULL, *end = strchrnul(shape, ']');
    for (const char *at = shape; (at = strstr(at + 1, old)) && at < end;)
        if (strchr("[ ", at[-1]) && strchr(",]", at[length]) &&
            !(found && rescaling->is_rgb && at + length == end))
            found = at;
    if (found)
        return replace_text(name, field, found, found + length, new);
    metadata_drop(metadata, FIELD_DESCRIPTION);
    return 0;
}

/* ImageJ's first block lists a type and a count for each run of the others. */
static bool drop_imagej_outlines(struct metadata *metadata)
{
    struct field *sizes = &metadata->fields[FIELD_IMAGEJ_SIZES],
                 *blocks = &metadata->fields[FIELD_IMAGEJ_BLOCKS];
    uint32_t *size = (uint32_t *)sizes->data;
    const size_t count = sizes->bytes / sizeof *size;
    if (count == 0 || size[0] < 4 || size[0] > blocks->bytes)
        return false;
    const bool is_big_endian = *blocks->data == 'I';
    bool has_dropped = false;
    for (size_t entry = 4, block = 1, at = size[0]; entry + 8 <= size[0];) {
        const uint64_t type = number_from_bytes(is_big_endian, (uint8_t *)blocks->data + entry, 4);
        const uint64_t run =
            number_from_bytes(is_big_endian, (uint8_t *)blocks->data + entry + 4, 4);
        if (block + run > sizes->bytes / sizeof *size)
            break;
        size_t bytes = 0;
        for (size_t i = 0; i < run; i++)
            bytes += size[block + i];
        if (at + bytes > blocks->bytes)
            break;
        if (type != 0x726f6920 && type != 0x6f766572) { /* "roi " and "over" */
            entry += 8;
            block += run;
            at += bytes;
            continue;
        }
        memmove(blocks->data + at, blocks->data + at + bytes, blocks->bytes - at - bytes);
        memmove(blocks->data + entry, blocks->data + entry + 8, blocks->bytes - bytes - entry - 8);
        sizes->bytes -= run * sizeof *size;
        memmove(size + block, size + block + run, sizes->bytes - block * sizeof *size);
        blocks->bytes -= bytes + 8;
        size[0] -= 8;
        at -= 8;
        has_dropped = true;
    }
    if (has_dropped && size[0] < 12) {
        metadata_drop(metadata, FIELD_IMAGEJ_SIZES);
        metadata_drop(metadata, FIELD_IMAGEJ_BLOCKS);
    }
    return has_dropped;
}

int metadata_rescale(const char *name, struct metadata *metadata, const struct rescaling *rescaling,
                     const char **dropped)
{
    const char *description = metadata->fields[FIELD_DESCRIPTION].data;
    if (imagej_recognises(description) && strstr(description, "\nunit=") &&
        !metadata_has_resolution(metadata)) {
        metadata->resolution[0] = metadata->resolution[1] = (struct fraction){ 1, 1 }; /* implied */
        metadata->resolution_unit = UNIT_NONE;
    }
    for (int axis = 0; axis < 2; axis++) {
        const double factor = rescaling_factor(rescaling, axis);
        metadata->resolution[axis] =
            fraction_times(metadata->resolution[axis], rescaling->to[axis], rescaling->from[axis]);
        rescale_georeferencing(metadata, axis, factor);
        if (rescale_texts(name, metadata, axis, factor))
            return -1;
    }
    if (rescale_xml(name, &metadata->fields[FIELD_XMP], rescaling) != 0 ||
        rescale_xml(name, &metadata->fields[FIELD_DESCRIPTION], rescaling) != 0)
        return -1;
    if (drop_imagej_outlines(metadata))
        *dropped = "ImageJ's selection and overlay";
    if (metadata->fields[FIELD_ZEISS_SEM].data)
        *dropped = "the Zeiss settings";
    metadata_drop(metadata, FIELD_ZEISS_SEM);
    if (metadata->fields[FIELD_DIMAP].data)
        *dropped = "SNAP's metadata";
    metadata_drop(metadata, FIELD_DIMAP);
    if (metadata->has_ome_outlines)
        *dropped = "the OME regions of interest";
    return rescale_tifffile(name, metadata, rescaling)
               ? -1
               : metadata_rescale_photo(name, metadata, rescaling);
}
