/* tiff_tags.c: metadata to and from the tags of a TIFF directory.
 *
 * Which tags libtiff knows, and so whether it passes a count and of what width, differs between
 * its versions. Each call here asks. */
#include "tiff_stream.h"

#include <string.h>

size_t tiff_get_values(TIFF *tiff, uint32_t tag, const void **values)
{
    const TIFFField *field = TIFFFindField(tiff, tag, TIFF_ANY);
    *values = NULL;
    if (!field)
        return 0;
    if (!TIFFFieldPassCount(field)) {
        const bool is_text = TIFFFieldDataType(field) == TIFF_ASCII;
        return is_text && TIFFGetField(tiff, tag, values) && *values ? strlen(*values) + 1 : 0;
    }
    uint16_t short_count = 0;
    uint32_t count = 0;
    if (TIFFFieldSetGetCountSize(field) == sizeof short_count)
        return TIFFGetField(tiff, tag, &short_count, values) && *values ? short_count : 0;
    return TIFFGetField(tiff, tag, &count, values) && *values ? count : 0;
}

static int get_field(struct tiff_stream *stream, struct metadata *metadata, enum field_id id)
{
    const struct field_info *info = &field_info[id];
    const void *values;
    size_t count = info->tiff_tag ? tiff_get_values(stream->tiff, info->tiff_tag, &values) : 0;
    const int width = TIFFDataWidth(info->tiff_type);
    if (count == 0 ||
        TIFFFieldSetGetSize(TIFFFindField(stream->tiff, info->tiff_tag, TIFF_ANY)) != width)
        return 0;
    while (info->tiff_type == TIFF_ASCII && count > 0 && ((const char *)values)[count - 1] == 0)
        count--;
    return count ? metadata_append(stream->file->name, metadata, id, values, count * width) : 0;
}

int tiff_get_metadata(struct tiff_stream *stream, struct metadata *metadata)
{
    float x = 0, y = 0;
    uint16_t unit = RESUNIT_INCH, orientation = 0;
    TIFFGetField(stream->tiff, TIFFTAG_XRESOLUTION, &x);
    TIFFGetField(stream->tiff, TIFFTAG_YRESOLUTION, &y);
    TIFFGetField(stream->tiff, TIFFTAG_RESOLUTIONUNIT, &unit);
    TIFFGetField(stream->tiff, TIFFTAG_ORIENTATION, &orientation);
    metadata->x_resolution = x;
    metadata->y_resolution = y;
    metadata->resolution_unit = unit;
    metadata->orientation = orientation;
    for (enum field_id id = 0; id < FIELDS; id++)
        if (get_field(stream, metadata, id) != 0)
            return -1;
    return 0;
}

static bool set_field(TIFF *tiff, const struct field_info *info, const struct field *field)
{
    static char name[] = "metadata";
    const TIFFFieldInfo definition = { .field_tag = info->tiff_tag,
                                       .field_readcount = TIFF_VARIABLE2,
                                       .field_writecount = TIFF_VARIABLE2,
                                       .field_type = info->tiff_type,
                                       .field_bit = FIELD_CUSTOM,
                                       .field_oktochange = true,
                                       .field_passcount = true,
                                       .field_name = name };
    if (!TIFFFindField(tiff, info->tiff_tag, TIFF_ANY) &&
        TIFFMergeFieldInfo(tiff, &definition, 1) != 0)
        return false;
    if (!TIFFFieldPassCount(TIFFFindField(tiff, info->tiff_tag, TIFF_ANY)))
        return TIFFSetField(tiff, info->tiff_tag, field->data);
    const size_t count =
        field->bytes / TIFFDataWidth(info->tiff_type) + (info->tiff_type == TIFF_ASCII);
    return TIFFSetField(tiff, info->tiff_tag, (uint32_t)count, field->data);
}

bool tiff_set_metadata(struct tiff_stream *stream, const struct metadata *metadata)
{
    TIFF *tiff = stream->tiff;
    if (metadata->x_resolution > 0 && metadata->y_resolution > 0) {
        TIFFSetField(tiff, TIFFTAG_XRESOLUTION, metadata->x_resolution);
        TIFFSetField(tiff, TIFFTAG_YRESOLUTION, metadata->y_resolution);
        TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, metadata->resolution_unit);
    }
    if (metadata->orientation)
        TIFFSetField(tiff, TIFFTAG_ORIENTATION, metadata->orientation);
    for (enum field_id id = 0; id < FIELDS; id++)
        if (metadata->fields[id].data && field_info[id].tiff_tag &&
            !set_field(tiff, &field_info[id], &metadata->fields[id]))
            return false;
    return true;
}
