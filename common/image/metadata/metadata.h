/* metadata.h: what travels with a page from input to output, whatever the two formats.
 *
 * Only the fields listed here are carried. Others may hold file offsets, thumbnails or value
 * ranges, which would be false in the output. */
#ifndef CLPIX_METADATA_H
#define CLPIX_METADATA_H

#include "base/file.h"
#include "image/image.h"

#include <stdint.h>

/* Of the tags of one TIFF directory, and of the optional chunks of a PNG file, stored or inflated.
 * libtiff and expat would not take twice as much. */
enum { MOST_METADATA_BYTES = 1 << 30 };

int metadata_fail_too_large(struct file *file);

enum field_id {
    FIELD_TITLE,
    FIELD_DESCRIPTION,
    FIELD_MAKE,
    FIELD_MODEL,
    FIELD_PAGE_NAME,
    FIELD_SOFTWARE,
    FIELD_DATE,
    FIELD_ARTIST,
    FIELD_HOST,
    FIELD_COPYRIGHT,
    FIELD_HISTORY,
    FIELD_EXTRA_SAMPLES, /* if absent, the page says what its further channels are */
    FIELD_XMP,
    FIELD_IPTC,
    FIELD_ICC,
    FIELD_GEO_SCALE,
    FIELD_GEO_TIE_POINTS,
    FIELD_GEO_MATRIX,
    FIELD_GEO_KEYS,
    FIELD_GEO_DOUBLES,
    FIELD_GEO_TEXT,
    FIELD_GEO_RPC,
    FIELD_GDAL_XML,
    FIELD_GDAL_NODATA,
    FIELD_IMAGEJ_SIZES,
    FIELD_IMAGEJ_BLOCKS,
    FIELD_MICRO_MANAGER,
    FIELD_ZEISS_SEM,
    FIELD_FEI_SEM,
    FIELD_DIMAP,              /* SNAP's document */
    FIELD_SECOND_DESCRIPTION, /* Micro-Manager's, for ImageJ, after its OME-XML */
    FIELD_LOOKUP_TABLE,       /* the colours in which intensities are shown */
    FIELD_EXIF,               /* from JPEG or PNG, to PNG */
    FIELD_PNG_CHUNKS,         /* from PNG to PNG: whole chunks, end to end */
    FIELDS
};

struct field {
    char *data; /* NULL if absent; numbers in the host's byte order; a zero byte follows */
    size_t bytes;
};

struct fraction {
    uint32_t numerator, denominator;
};

/* How samples are shown, where their page does not say it all. */
enum colour_model {
    COLOURS_PLAIN,    /* RGB or grey, as the page says */
    COLOURS_INVERTED, /* grey, where 0 is white */
    COLOURS_LOOKUP,   /* by FIELD_LOOKUP_TABLE */
    COLOURS_CMYK,
    COLOURS_MASK,
    COLOUR_MODELS
};

/* These have EXIF's numbers, which .frac files hold too. */
enum resolution_unit { UNIT_NONE = 1, UNIT_INCH, UNIT_CENTIMETRE };
enum { FIRST_ORIENTATION = 1, LAST_ORIENTATION = 8 };

/* How JPEG data was quantised. All zeros for other data, and for JPEG in RGB or CMYK. */
struct jpeg_coding {
    uint16_t steps[3][64]; /* of Y, Cb and Cr, row by row */
    int subsampling[2];    /* the pixels to a sample of Cb and Cr, along x and y */
};

/* Zeroed, it adds nothing to what the page says. */
struct metadata {
    struct field fields[FIELDS];
    enum colour_model colours;
    int orientation;               /* or 0 */
    struct fraction resolution[2]; /* pixels per unit along x and y, or zeros */
    int resolution_unit;
    bool has_new_channels;   /* see metadata_forget_channels() */
    bool has_ome_outlines;   /* the source's OME-XML has regions of interest */
    struct jpeg_coding jpeg; /* of the source; no writer keeps it */
};

static inline double fraction_value(struct fraction fraction)
{
    return fraction.denominator ? (double)fraction.numerator / fraction.denominator : 0;
}

/* fraction * multiplier / divisor, in lowest terms, or as near as 31 bits allow. */
struct fraction fraction_times(struct fraction fraction, uint64_t multiplier, uint64_t divisor);

static inline bool metadata_has_resolution(const struct metadata *metadata)
{
    return fraction_value(metadata->resolution[0]) > 0 &&
           fraction_value(metadata->resolution[1]) > 0;
}

/* `name` is for messages. */
int metadata_append(const char *name, struct metadata *metadata, enum field_id id, const void *data,
                    size_t bytes);
/* Replaces the field, and drops it if `data` is NULL. */
int metadata_set(const char *name, struct metadata *metadata, enum field_id id, const void *data,
                 size_t bytes);
void metadata_drop(struct metadata *metadata, enum field_id id);
int metadata_copy(const char *name, struct metadata *to, const struct metadata *from);
void metadata_free(struct metadata *metadata);

/* Drops what describes the source's channels, for an output that has others. */
void metadata_forget_channels(struct metadata *metadata);

/* Whether a description, which may be NULL, is OME-XML. */
bool description_is_ome(const char *description);

/* Adds a line to the history, which also names the software if nothing else does. */
int metadata_add_history(const char *name, struct metadata *metadata, const char *line);

bool metadata_is_georeferenced(const struct metadata *metadata);

/* The value of a GeoTIFF key that holds one small number, or 0. */
int metadata_geo_key(const struct metadata *metadata, int key);

enum { GDAL_MOST_BANDS = 64, GDAL_LONGEST_TEXT = 127 };

enum gdal_trait { GDAL_NAME, GDAL_UNIT, GDAL_SCALE, GDAL_OFFSET, GDAL_NODATA, GDAL_TRAITS };

/* What GDAL says of each band, in lower case; empty where it says nothing. */
struct gdal_bands {
    char text[GDAL_MOST_BANDS][GDAL_TRAITS][GDAL_LONGEST_TEXT + 1];
};

/* Overwrites the traits that `xml` gives. It is a TIFF's tag, a .aux.xml file, or NULL. */
void gdal_read_bands(const char *xml, struct gdal_bands *bands);

/* The same for any number of bands, in their own case. */
struct gdal_band {
    char text[GDAL_TRAITS][GDAL_LONGEST_TEXT + 1];
};

void gdal_get_bands(const char *xml, struct gdal_band *bands, int count);

/* Makes the page's nodata and is_iq, the series' names and GDAL's two fields say what `bands` do,
 * of which there is one for each channel. */
int gdal_put_bands(const char *name, const struct gdal_band *bands, struct page *page,
                   struct series *series, struct metadata *metadata);

/* Gives a page the nodata value in such a text, if it holds a number. */
void gdal_take_nodata(struct page *page, const char *text);

/* Gives the series the bands' names in such XML, in their own case. */
int gdal_name_channels(const char *name, struct series *series, const char *xml);

/* Removes from such XML the statistics and histograms, which describe the input's pixels, and
 * unless `keeps_bands` all that it says of single bands. Warns once of damaged XML. */
int gdal_drop_stale(const char *name, struct field *xml, bool keeps_bands, bool *has_warned);

typedef void gdal_namer(const void *context, int band, char name[GDAL_LONGEST_TEXT + 1]);

/* Replaces all that GDAL's tag says of single bands by the names of `count` bands. */
int gdal_name_bands(const char *name, struct metadata *metadata, int count, gdal_namer *namer,
                    const void *context);

/* Whether GDAL's band names come in pairs such as i_VV, q_VV or HH_real, HH_imag. */
bool gdal_names_iq_bands(const char *xml, int channels);

#endif
