/* tiff_tags.c: metadata to and from the tags of a TIFF directory.
 *
 * Which tags libtiff knows, and so whether it passes a count and of what width, differs between
 * its versions. Each call here asks.
 *
 * Three things pass libtiff by, in the directory's own entries. It would round the resolution to a
 * float, ignore a second description, and refuse ImageJ's table of 256 colours for 16-bit data. The
 * last two are written under stand-in tags, which are then renumbered. */
#include "base/util.h"
#include "image/png/png_chunks.h"
#include "tiff_stream.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_STAND_IN = 65000, LOOKUP_VALUES = 3 * 256 };

static const uint32_t resolution_tags[] = { TIFFTAG_XRESOLUTION, TIFFTAG_YRESOLUTION };

static bool has_stand_in(enum field_id id)
{
    return id == FIELD_SECOND_DESCRIPTION || id == FIELD_LOOKUP_TABLE;
}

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

int tiff_get_entries(struct tiff_stream *stream, uint64_t directory, struct tiff_entries *entries)
{
    *entries = (struct tiff_entries){ .is_big_endian = TIFFIsBigEndian(stream->tiff),
                                      .is_bigtiff = TIFFIsBigTIFF(stream->tiff) };
    return tiff_entries_load(stream->file, directory, entries);
}

static int take_entry(struct tiff_stream *stream, struct metadata *metadata, enum field_id id,
                      const struct tiff_entry *entry)
{
    struct field *field = &metadata->fields[id];
    if (field->data || entry->type != field_info[id].tiff_type || entry->bytes > stream->end)
        return 0;
    if (!(field->data = allocate(stream->file->name, entry->bytes + 1, 1)) ||
        file_read_at(stream->file, field->data, entry->bytes, entry->place) != 0)
        return -1;
    field->bytes = entry->type == TIFF_ASCII ? strlen(field->data) : entry->bytes;
    if (entry->type == TIFF_SHORT && TIFFIsByteSwapped(stream->tiff))
        swap_byte_order(field->data, SAMPLE_U16, field->bytes);
    return 0;
}

static struct tiff_entry *find_resolution(const struct tiff_entries *entries, int axis)
{
    struct tiff_entry *entry = tiff_entry_find(entries, resolution_tags[axis]);
    return entry && entry->type == TIFF_RATIONAL && entry->count == 1 ? entry : NULL;
}

static int get_resolution(struct tiff_stream *stream, const struct tiff_entries *entries, int axis,
                          struct fraction *resolution)
{
    const struct tiff_entry *entry = find_resolution(entries, axis);
    float value;
    if (entry) {
        if (file_read_at(stream->file, resolution, sizeof *resolution, entry->place) != 0)
            return -1;
        if (TIFFIsByteSwapped(stream->tiff))
            swap_byte_order(resolution, SAMPLE_U32, sizeof *resolution);
    } else if (TIFFGetField(stream->tiff, resolution_tags[axis], &value) && value > 0 &&
               value < 1e9) {
        const double scale = floor(1e9 / MAX(value, 1)); /* the tag has a type that it should not */
        *resolution = (struct fraction){ (uint32_t)round(value * scale), (uint32_t)scale };
    }
    return 0;
}

int tiff_get_appearance(struct tiff_stream *stream, struct metadata *metadata)
{
    uint16_t unit = RESUNIT_INCH, orientation = 0;
    TIFFGetField(stream->tiff, TIFFTAG_RESOLUTIONUNIT, &unit);
    TIFFGetField(stream->tiff, TIFFTAG_ORIENTATION, &orientation);
    metadata->resolution_unit = unit;
    metadata->orientation = orientation;
    struct tiff_entries entries;
    int status = tiff_get_entries(stream, TIFFCurrentDirOffset(stream->tiff), &entries);
    for (int axis = 0; axis < 2 && status == 0; axis++)
        status = get_resolution(stream, &entries, axis, &metadata->resolution[axis]);
    const struct tiff_entry *first = tiff_entry_find(&entries, TIFFTAG_IMAGEDESCRIPTION);
    for (size_t i = 0; i < entries.count && status == 0; i++) {
        const struct tiff_entry *entry = &entries.items[i];
        if (entry->tag == TIFFTAG_IMAGEDESCRIPTION && entry != first)
            status = take_entry(stream, metadata, FIELD_SECOND_DESCRIPTION, entry);
        if (entry->tag == TIFFTAG_COLORMAP && entry->count == LOOKUP_VALUES)
            status = take_entry(stream, metadata, FIELD_LOOKUP_TABLE, entry);
    }
    free(entries.items);
    return status == 0 ? tiff_get_field(stream, metadata, FIELD_EXTRA_SAMPLES) : -1;
}

int tiff_get_metadata(struct tiff_stream *stream, struct metadata *metadata)
{
    int status = tiff_get_appearance(stream, metadata);
    for (enum field_id id = 0; id < FIELDS && status == 0; id++)
        if (!metadata->fields[id].data && !has_stand_in(id))
            status = tiff_get_field(stream, metadata, id);
    return status;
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
    png_warn_of_lost_colour(stream->file, metadata);
    if (metadata_has_resolution(metadata)) {
        for (int axis = 0; axis < 2; axis++)
            TIFFSetField(tiff, resolution_tags[axis], fraction_value(metadata->resolution[axis]));
        TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, metadata->resolution_unit);
    }
    if (metadata->orientation)
        TIFFSetField(tiff, TIFFTAG_ORIENTATION, metadata->orientation);
    for (enum field_id id = 0; id < FIELDS; id++) {
        struct field_info info = field_info[id];
        if (has_stand_in(id))
            info.tiff_tag = FIRST_STAND_IN + id;
        if (metadata->fields[id].data && info.tiff_tag &&
            !set_field(tiff, &info, &metadata->fields[id]))
            return false;
    }
    return true;
}

static int correct_entries(struct tiff_stream *stream, uint64_t directory,
                           const struct metadata *metadata)
{
    struct tiff_entries entries;
    int status = tiff_get_entries(stream, directory, &entries);
    for (int axis = 0; axis < 2 && status == 0; axis++) {
        struct tiff_entry *entry = find_resolution(&entries, axis);
        uint8_t stored[8];
        tiff_put_number(entries.is_big_endian, stored, 4, metadata->resolution[axis].numerator);
        tiff_put_number(entries.is_big_endian, stored + 4, 4,
                        metadata->resolution[axis].denominator);
        if (entry && entry->is_inline)
            memcpy(entry->value, stored, sizeof stored);
        else if (entry)
            status = file_write_at(stream->file, stored, sizeof stored, entry->place);
    }
    for (size_t i = 0; i < entries.count; i++)
        if (entries.items[i].tag >= FIRST_STAND_IN) {
            entries.items[i].tag = field_info[entries.items[i].tag - FIRST_STAND_IN].tiff_tag;
            tiff_entry_sink(&entries, i);
        }
    if (status == 0)
        status = tiff_entries_store(stream->file, directory, &entries);
    free(entries.items);
    return status;
}

bool tiff_write_directory(struct tiff_stream *stream, const struct metadata *metadata)
{
    const uint64_t directory = stream->end + stream->end % 2;
    bool is_exact =
        metadata->resolution[0].denominator <= 1 && metadata->resolution[1].denominator <= 1;
    for (enum field_id id = 0; id < FIELDS; id++)
        is_exact &= !has_stand_in(id) || !metadata->fields[id].data;
    return TIFFWriteDirectory(stream->tiff) &&
           (is_exact || correct_entries(stream, directory, metadata) == 0);
}
