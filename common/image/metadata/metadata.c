/* metadata.c: the fields that are carried, and their names in each format. */
#include "metadata.h"

#include "base/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <tiff.h>

const struct field_info field_info[FIELDS] = {
    [FIELD_TITLE] = { TIFFTAG_DOCUMENTNAME, TIFF_ASCII, "Title" },
    [FIELD_DESCRIPTION] = { TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, "Description" },
    [FIELD_MAKE] = { TIFFTAG_MAKE, TIFF_ASCII, "Make" },
    [FIELD_MODEL] = { TIFFTAG_MODEL, TIFF_ASCII, "Source" },
    [FIELD_PAGE_NAME] = { TIFFTAG_PAGENAME, TIFF_ASCII, "Label" },
    [FIELD_SOFTWARE] = { TIFFTAG_SOFTWARE, TIFF_ASCII, "Software" },
    [FIELD_DATE] = { TIFFTAG_DATETIME, TIFF_ASCII, "Creation Time" },
    [FIELD_ARTIST] = { TIFFTAG_ARTIST, TIFF_ASCII, "Author" },
    [FIELD_HOST] = { TIFFTAG_HOSTCOMPUTER, TIFF_ASCII, NULL },
    [FIELD_COPYRIGHT] = { TIFFTAG_COPYRIGHT, TIFF_ASCII, "Copyright" },
    [FIELD_HISTORY] = { 37395, TIFF_ASCII, "History" }, /* ImageHistory, of TIFF/EP */
    [FIELD_EXTRA_SAMPLES] = { TIFFTAG_EXTRASAMPLES, TIFF_SHORT, NULL },
    [FIELD_XMP] = { TIFFTAG_XMLPACKET, TIFF_BYTE, "XML:com.adobe.xmp" },
    [FIELD_IPTC] = { TIFFTAG_RICHTIFFIPTC, TIFF_UNDEFINED, NULL },
    [FIELD_ICC] = { TIFFTAG_ICCPROFILE, TIFF_UNDEFINED, NULL },
    [FIELD_GEO_SCALE] = { 33550, TIFF_DOUBLE, NULL },
    [FIELD_GEO_TIE_POINTS] = { 33922, TIFF_DOUBLE, NULL },
    [FIELD_GEO_MATRIX] = { 34264, TIFF_DOUBLE, NULL },
    [FIELD_GEO_KEYS] = { 34735, TIFF_SHORT, NULL },
    [FIELD_GEO_DOUBLES] = { 34736, TIFF_DOUBLE, NULL },
    [FIELD_GEO_TEXT] = { 34737, TIFF_ASCII, NULL },
    [FIELD_GEO_RPC] = { 50844, TIFF_DOUBLE, NULL },
    [FIELD_GDAL_XML] = { 42112, TIFF_ASCII, NULL },
    [FIELD_GDAL_NODATA] = { 42113, TIFF_ASCII, NULL },
    [FIELD_IMAGEJ_SIZES] = { 50838, TIFF_LONG, NULL },
    [FIELD_IMAGEJ_BLOCKS] = { 50839, TIFF_BYTE, NULL },
    [FIELD_MICRO_MANAGER] = { 51123, TIFF_ASCII, NULL },
    [FIELD_ZEISS_SEM] = { 34118, TIFF_ASCII, NULL },
    [FIELD_FEI_SEM] = { 34682, TIFF_ASCII, NULL },
    [FIELD_SECOND_DESCRIPTION] = { TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, NULL },
    [FIELD_LOOKUP_TABLE] = { TIFFTAG_COLORMAP, TIFF_SHORT, NULL },
};

static void cancel(uint64_t *a, uint64_t *b)
{
    uint64_t divisor = *a;
    for (uint64_t other = *b, rest; other > 0; divisor = other, other = rest)
        rest = divisor % other;
    *a /= divisor;
    *b /= divisor;
}

struct fraction fraction_times(struct fraction fraction, uint64_t multiplier, uint64_t divisor)
{
    uint64_t numerator = fraction.numerator, denominator = fraction.denominator;
    if (numerator == 0 || denominator == 0)
        return fraction;
    cancel(&multiplier, &divisor);
    cancel(&numerator, &divisor);
    cancel(&multiplier, &denominator);
    const double above = (double)numerator * (double)multiplier,
                 below = (double)denominator * (double)divisor;
    if (fmax(above, below) <= INT32_MAX)
        return (struct fraction){ (uint32_t)above, (uint32_t)below };
    /* The smaller part is rounded first, so that the larger one can make up for it. */
    const double ratio = fmax(above, below) / fmin(above, below),
                 small = fmax(floor(INT32_MAX / ratio), 1);
    const uint32_t large = (uint32_t)fmin(round(small * ratio), INT32_MAX);
    return above > below ? (struct fraction){ large, (uint32_t)small }
                         : (struct fraction){ (uint32_t)small, large };
}

int metadata_fail_too_large(struct file *file)
{
    return file_fail(file,
                     "its metadata is past the limit of %d GiB; remove some, or check the file "
                     "for damage",
                     MOST_METADATA_BYTES >> 30);
}

int metadata_append(const char *name, struct metadata *metadata, enum field_id id, const void *data,
                    size_t bytes)
{
    struct field *field = &metadata->fields[id];
    char *longer = realloc(field->data, field->bytes + bytes + 1);
    if (!longer)
        return fail(name, "out of memory for the metadata");
    memcpy(longer + field->bytes, data, bytes);
    field->data = longer;
    field->bytes += bytes;
    longer[field->bytes] = 0;
    return 0;
}

void metadata_drop(struct metadata *metadata, enum field_id id)
{
    free(metadata->fields[id].data);
    metadata->fields[id] = (struct field){ 0 };
}

int metadata_copy(const char *name, struct metadata *to, const struct metadata *from)
{
    *to = *from;
    memset(to->fields, 0, sizeof to->fields);
    for (enum field_id id = 0; id < FIELDS; id++) {
        const struct field *field = &from->fields[id];
        if (field->data && metadata_append(name, to, id, field->data, field->bytes) != 0)
            return -1;
    }
    return 0;
}

void metadata_free(struct metadata *metadata)
{
    for (enum field_id id = 0; id < FIELDS; id++)
        metadata_drop(metadata, id);
}

int metadata_describe_channels(const char *name, struct metadata *metadata, const struct page *page)
{
    metadata->photometric = page->is_rgb ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK;
    for (int channel = page->is_rgb ? 3 : 1; channel < page->channels; channel++) {
        const uint16_t kind =
            channel == page->alpha ? EXTRASAMPLE_UNASSALPHA : EXTRASAMPLE_UNSPECIFIED;
        if (metadata_append(name, metadata, FIELD_EXTRA_SAMPLES, &kind, sizeof kind) != 0)
            return -1;
    }
    return 0;
}

int metadata_add_history(const char *name, struct metadata *metadata, const char *line)
{
    if (!metadata->fields[FIELD_SOFTWARE].data &&
        metadata_append(name, metadata, FIELD_SOFTWARE, line, strlen(line)) != 0)
        return -1;
    if (metadata->fields[FIELD_HISTORY].data &&
        metadata_append(name, metadata, FIELD_HISTORY, "\n", 1) != 0)
        return -1;
    return metadata_append(name, metadata, FIELD_HISTORY, line, strlen(line));
}

bool metadata_is_georeferenced(const struct metadata *metadata)
{
    for (enum field_id id = FIELD_GEO_SCALE; id <= FIELD_GEO_RPC; id++)
        if (metadata->fields[id].data)
            return true;
    return false;
}
