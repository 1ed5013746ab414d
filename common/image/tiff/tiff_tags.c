/* tiff_tags.c: metadata to and from the tags of a TIFF directory.
 *
 * Which tags libtiff knows, and so whether it passes a count and of what width, differs between
 * its versions. Each call here asks.
 *
 * Three things pass libtiff by, in the directory's own entries. It would round the resolution to a
 * float, ignore a second description, and refuse ImageJ's table of 256 colours for 16-bit data. The
 * last two are written under temporary tags, which are then renumbered. */
#include "base/util.h"
#include "image/dimap/dimap.h"
#include "image/metadata/png_carried.h"
#include "tiff_stream.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_TEMPORARY_TAG = 65100, LOOKUP_VALUES = 3 * 256 };

/* A field that TIFF cannot hold has tag 0. */
static const struct field_tag {
    uint32_t tag;
    TIFFDataType type;
} field_tags[FIELDS] = {
    [FIELD_TITLE] = { TIFFTAG_DOCUMENTNAME, TIFF_ASCII },
    [FIELD_DESCRIPTION] = { TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII },
    [FIELD_MAKE] = { TIFFTAG_MAKE, TIFF_ASCII },
    [FIELD_MODEL] = { TIFFTAG_MODEL, TIFF_ASCII },
    [FIELD_PAGE_NAME] = { TIFFTAG_PAGENAME, TIFF_ASCII },
    [FIELD_SOFTWARE] = { TIFFTAG_SOFTWARE, TIFF_ASCII },
    [FIELD_DATE] = { TIFFTAG_DATETIME, TIFF_ASCII },
    [FIELD_ARTIST] = { TIFFTAG_ARTIST, TIFF_ASCII },
    [FIELD_HOST] = { TIFFTAG_HOSTCOMPUTER, TIFF_ASCII },
    [FIELD_COPYRIGHT] = { TIFFTAG_COPYRIGHT, TIFF_ASCII },
    [FIELD_HISTORY] = { 37395, TIFF_ASCII }, /* ImageHistory, of TIFF/EP */
    [FIELD_EXTRA_SAMPLES] = { TIFFTAG_EXTRASAMPLES, TIFF_SHORT },
    [FIELD_XMP] = { TIFFTAG_XMLPACKET, TIFF_BYTE },
    [FIELD_IPTC] = { TIFFTAG_RICHTIFFIPTC, TIFF_UNDEFINED },
    [FIELD_ICC] = { TIFFTAG_ICCPROFILE, TIFF_UNDEFINED },
    [FIELD_GEO_SCALE] = { 33550, TIFF_DOUBLE },
    [FIELD_GEO_TIE_POINTS] = { 33922, TIFF_DOUBLE },
    [FIELD_GEO_MATRIX] = { 34264, TIFF_DOUBLE },
    [FIELD_GEO_KEYS] = { 34735, TIFF_SHORT },
    [FIELD_GEO_DOUBLES] = { 34736, TIFF_DOUBLE },
    [FIELD_GEO_TEXT] = { 34737, TIFF_ASCII },
    [FIELD_GEO_RPC] = { 50844, TIFF_DOUBLE },
    [FIELD_GDAL_XML] = { 42112, TIFF_ASCII },
    [FIELD_GDAL_NODATA] = { 42113, TIFF_ASCII },
    [FIELD_IMAGEJ_SIZES] = { 50838, TIFF_LONG },
    [FIELD_IMAGEJ_BLOCKS] = { 50839, TIFF_BYTE },
    [FIELD_MICRO_MANAGER] = { TAG_MICRO_MANAGER, TIFF_ASCII },
    [FIELD_ZEISS_SEM] = { 34118, TIFF_ASCII },
    [FIELD_FEI_SEM] = { 34682, TIFF_ASCII },
    [FIELD_DIMAP] = { 65000, TIFF_ASCII },
    [FIELD_SECOND_DESCRIPTION] = { TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII },
    [FIELD_LOOKUP_TABLE] = { TIFFTAG_COLORMAP, TIFF_SHORT },
};

static const uint32_t resolution_tags[] = { TIFFTAG_XRESOLUTION, TIFFTAG_YRESOLUTION };

_Static_assert(UNIT_NONE == RESUNIT_NONE && UNIT_INCH == RESUNIT_INCH &&
                   UNIT_CENTIMETRE == RESUNIT_CENTIMETER,
               "units are stored by their numbers");

static const uint16_t photometrics[COLOUR_MODELS] = {
    [COLOURS_PLAIN] = PHOTOMETRIC_MINISBLACK, [COLOURS_INVERTED] = PHOTOMETRIC_MINISWHITE,
    [COLOURS_LOOKUP] = PHOTOMETRIC_PALETTE,   [COLOURS_CMYK] = PHOTOMETRIC_SEPARATED,
    [COLOURS_MASK] = PHOTOMETRIC_MASK,
};

enum colour_model tiff_colour_model(int photometric)
{
    for (enum colour_model model = 0; model < COLOUR_MODELS; model++)
        if (photometrics[model] == photometric)
            return model;
    return COLOURS_PLAIN;
}

static bool has_temporary_tag(enum field_id id)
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
    const struct field_tag *info = &field_tags[id];
    const void *values;
    size_t count = info->tag ? tiff_get_values(stream->tiff, info->tag, &values) : 0;
    const int width = TIFFDataWidth(info->type);
    if (count == 0 ||
        TIFFFieldSetGetSize(TIFFFindField(stream->tiff, info->tag, TIFF_ANY)) != width)
        return 0;
    while (info->type == TIFF_ASCII && count > 0 && ((const char *)values)[count - 1] == 0)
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
    if (field->data || entry->type != field_tags[id].type || entry->bytes > stream->end)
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
        if (!metadata->fields[id].data && !has_temporary_tag(id))
            status = tiff_get_field(stream, metadata, id);
    if (!dimap_recognises(metadata->fields[FIELD_DIMAP].data)) /* others use the tag too */
        metadata_drop(metadata, FIELD_DIMAP);
    return status;
}

static bool set_field(TIFF *tiff, const struct field_tag *info, const struct field *field)
{
    static char name[] = "metadata";
    const TIFFFieldInfo definition = { .field_tag = info->tag,
                                       .field_readcount = TIFF_VARIABLE2,
                                       .field_writecount = TIFF_VARIABLE2,
                                       .field_type = info->type,
                                       .field_bit = FIELD_CUSTOM,
                                       .field_oktochange = true,
                                       .field_passcount = true,
                                       .field_name = name };
    if (!TIFFFindField(tiff, info->tag, TIFF_ANY) && TIFFMergeFieldInfo(tiff, &definition, 1) != 0)
        return false;
    if (!TIFFFieldPassCount(TIFFFindField(tiff, info->tag, TIFF_ANY)))
        return TIFFSetField(tiff, info->tag, field->data);
    const size_t count = field->bytes / TIFFDataWidth(info->type) + (info->type == TIFF_ASCII);
    return TIFFSetField(tiff, info->tag, (uint32_t)count, field->data);
}

/* Says which of the channels beyond the colours is alpha. */
static bool set_extra_samples(TIFF *tiff, const struct page *page)
{
    const int colours = page->is_rgb ? 3 : 1, count = page->channels - colours;
    if (count <= 0)
        return true;
    uint16_t *kinds = calloc(count, sizeof *kinds);
    if (kinds && page->alpha >= colours)
        kinds[page->alpha - colours] =
            page->is_premultiplied ? EXTRASAMPLE_ASSOCALPHA : EXTRASAMPLE_UNASSALPHA;
    const bool is_set = kinds && TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, count, kinds);
    free(kinds);
    return is_set;
}

bool tiff_set_metadata(struct tiff_stream *stream, const struct page *page,
                       const struct metadata *metadata)
{
    TIFF *tiff = stream->tiff;
    const bool is_plain = metadata->colours == COLOURS_PLAIN;
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
                 is_plain && page->is_rgb ? PHOTOMETRIC_RGB : photometrics[metadata->colours]);
    if (is_plain && !metadata->fields[FIELD_EXTRA_SAMPLES].data && !set_extra_samples(tiff, page))
        return false;
    png_warn_of_lost_colour(stream->file, metadata);
    if (metadata_has_resolution(metadata)) {
        for (int axis = 0; axis < 2; axis++)
            TIFFSetField(tiff, resolution_tags[axis], fraction_value(metadata->resolution[axis]));
        TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, metadata->resolution_unit);
    }
    if (metadata->orientation)
        TIFFSetField(tiff, TIFFTAG_ORIENTATION, metadata->orientation);
    for (enum field_id id = 0; id < FIELDS; id++) {
        struct field_tag info = field_tags[id];
        if (has_temporary_tag(id))
            info.tag = FIRST_TEMPORARY_TAG + id;
        if (metadata->fields[id].data && info.tag && !set_field(tiff, &info, &metadata->fields[id]))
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
        number_to_bytes(entries.is_big_endian, stored, 4, metadata->resolution[axis].numerator);
        number_to_bytes(entries.is_big_endian, stored + 4, 4,
                        metadata->resolution[axis].denominator);
        if (entry && entry->is_inline)
            memcpy(entry->value, stored, sizeof stored);
        else if (entry)
            status = file_write_at(stream->file, stored, sizeof stored, entry->place);
    }
    for (size_t i = 0; i < entries.count; i++)
        if (entries.items[i].tag >= FIRST_TEMPORARY_TAG) {
            entries.items[i].tag = field_tags[entries.items[i].tag - FIRST_TEMPORARY_TAG].tag;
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
        is_exact &= !has_temporary_tag(id) || !metadata->fields[id].data;
    return TIFFWriteDirectory(stream->tiff) &&
           (is_exact || correct_entries(stream, directory, metadata) == 0);
}
