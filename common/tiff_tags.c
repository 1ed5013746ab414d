/* tiff_tags.c: metadata to and from the tags of a TIFF directory.
 *
 * Which tags libtiff knows, and so whether it passes a count and of what width, differs between
 * its versions. Each call here asks. */
#include "tiff_entries.h"
#include "tiff_stream.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const uint32_t resolution_tags[] = { TIFFTAG_XRESOLUTION, TIFFTAG_YRESOLUTION };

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

int tiff_get_field(struct tiff_stream *stream, struct metadata *metadata, enum field_id id)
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

/* Reads or overwrites the two fractions in the file itself, since libtiff holds them as floats,
 * which would change the size of a pixel. Whole numbers need no such care. */
static int move_resolution(struct tiff_stream *stream, uint64_t directory,
                           struct fraction *resolution, bool to_file)
{
    if (resolution[0].denominator <= 1 && resolution[1].denominator <= 1)
        return 0;
    struct tiff_entries entries = { .is_big_endian = TIFFIsBigEndian(stream->tiff),
                                    .is_bigtiff = TIFFIsBigTIFF(stream->tiff) };
    int status = tiff_entries_load(stream->file, directory, &entries);
    for (int axis = 0; axis < 2 && status == 0; axis++) {
        const struct tiff_entry *entry = tiff_entry_find(&entries, resolution_tags[axis]);
        if (!entry || entry->type != TIFF_RATIONAL || entry->count != 1)
            continue;
        struct fraction stored = resolution[axis];
        if (!to_file)
            status = file_read_at(stream->file, &stored, sizeof stored, entry->place);
        if (TIFFIsByteSwapped(stream->tiff))
            swap_byte_order(&stored, SAMPLE_U32, sizeof stored);
        if (to_file)
            status = file_write_at(stream->file, &stored, sizeof stored, entry->place);
        else
            resolution[axis] = stored;
    }
    free(entries.items);
    return status;
}

static struct fraction fraction_near(double value)
{
    uint32_t denominator = 1;
    while (value * denominator != round(value * denominator) && fmax(value, 1) * denominator < 1e8)
        denominator *= 10;
    return (struct fraction){ (uint32_t)fmin(round(value * denominator), UINT32_MAX), denominator };
}

int tiff_get_metadata(struct tiff_stream *stream, struct metadata *metadata)
{
    uint16_t unit = RESUNIT_INCH, orientation = 0;
    TIFFGetField(stream->tiff, TIFFTAG_RESOLUTIONUNIT, &unit);
    TIFFGetField(stream->tiff, TIFFTAG_ORIENTATION, &orientation);
    metadata->resolution_unit = unit;
    metadata->orientation = orientation;
    for (int axis = 0; axis < 2; axis++) {
        float value;
        if (TIFFGetField(stream->tiff, resolution_tags[axis], &value) && value > 0)
            metadata->resolution[axis] = fraction_near(value);
    }
    if (move_resolution(stream, TIFFCurrentDirOffset(stream->tiff), metadata->resolution, false) !=
        0)
        return -1;
    for (enum field_id id = 0; id < FIELDS; id++)
        if (tiff_get_field(stream, metadata, id) != 0)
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

    if (metadata_has_resolution(metadata)) {
        for (int axis = 0; axis < 2; axis++)
            TIFFSetField(tiff, resolution_tags[axis], fraction_value(metadata->resolution[axis]));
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

bool tiff_write_directory(struct tiff_stream *stream, const struct metadata *metadata)
{
    struct fraction resolution[] = { metadata->resolution[0], metadata->resolution[1] };
    const uint64_t directory = stream->end + stream->end % 2;
    return TIFFWriteDirectory(stream->tiff) &&
           move_resolution(stream, directory, resolution, true) == 0;
}
