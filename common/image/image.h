/* image.h: what readers, writers and tools say about pixels. */
#ifndef CLPIX_IMAGE_H
#define CLPIX_IMAGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum sample_type {
    SAMPLE_U8,
    SAMPLE_I8,
    SAMPLE_U16,
    SAMPLE_I16,
    SAMPLE_U32,
    SAMPLE_I32,
    SAMPLE_F16,
    SAMPLE_F32,
    SAMPLE_F64,
    SAMPLE_CI16, /* complex: real part, then imaginary, in one sample */
    SAMPLE_CF32,
    SAMPLE_TYPES
};

struct sample_info {
    const char *name; /* "u8", "cf32" */
    size_t bytes;
    bool is_integer, is_complex;
    double lowest, highest;
};

extern const struct sample_info sample_info[SAMPLE_TYPES];

/* Element `index` of an array of real samples. */
double sample_value(const void *samples, enum sample_type type, size_t index);

/* Turns `bytes` bytes of samples from either byte order into the other. */
void swap_byte_order(void *samples, enum sample_type type, size_t bytes);

/* to[i * to_step] = from[i * from_step] for each i below count. */
void copy_channel(void *to, size_t to_step, const void *from, size_t from_step,
                  enum sample_type type, size_t count);

uint64_t number_from_bytes(bool is_big_endian, const uint8_t *from, int bytes);
/* Returns the byte after the number. */
uint8_t *number_to_bytes(bool is_big_endian, uint8_t *to, int bytes, uint64_t number);

/* With these, a coordinate plus a halo fits an int, and the bytes of a page fit 54 bits. */
enum { LONGEST_SIDE = 1 << 24, LONGEST_ROW_BYTES = 1 << 30 };

enum { MAGIC_BYTES = 4 };

/* The first bytes of a file, which tell its format. */
struct magic {
    unsigned char bytes[MAGIC_BYTES];
    size_t count;
};

enum image_format {
    FORMAT_TIFF,
    FORMAT_PNG,
    FORMAT_JPEG,
    FORMAT_ZARR,
    FORMAT_ENVI,
    FORMAT_ISCE,
    FORMAT_GDAL, /* the others that it reads: ROI_PAC, VRT, netCDF and HDF5 */
    FORMAT_DIMAP,
    FORMATS
};

static inline bool format_is_gdal(enum image_format format)
{
    return format >= FORMAT_ENVI && format <= FORMAT_GDAL;
}

/* One plane of a file. In memory its samples are in the host's byte order, with the channels of
 * a pixel side by side and no padding between rows. */
struct page {
    int width, height, channels;
    enum sample_type type;
    bool is_rgb;             /* the first three channels are red, green and blue */
    bool is_iq;              /* band names say that channels pair up as real and imaginary parts */
    int alpha;               /* the channel that holds opacity, or -1 */
    bool is_premultiplied;   /* the other channels have been multiplied by it */
    bool has_mask;           /* a GDAL mask says which pixels hold data */
    bool has_nodata;         /* samples equal to `nodata` hold no data */
    bool has_nodata_by_band; /* the channels differ in that, and GDAL's metadata gives each one's */
    double nodata;
    /* Place in a hyperstack, from OME or ImageJ metadata. A plain stack counts t up; a page whose
     * shape differs from the one before it starts a new series. */
    int series, c, z, t;
    bool is_skipped; /* of an output: an earlier run made it, so the writer takes no rows of it */
};

enum series_axis { SERIES_X, SERIES_Y, SERIES_Z, SERIES_T, SERIES_C, SERIES_AXES };

/* A length, an angle or a time, with the unit's symbol as OME spells it. Zeros if it is unknown. */
struct quantity {
    double value;
    const char *unit;
};

/* What the pages with one `series` number have in common. */
struct series {
    size_t first_page, page_count; /* its pages need not be adjacent */
    int size[SERIES_AXES];         /* X and Y in pixels; the rest are the highest place plus 1 */
    struct quantity
        step[SERIES_C];     /* the pixel's size, the slices' spacing, the frames' interval */
    bool has_spacing;       /* the file states that of the slices, if only without a unit */
    bool is_on_map;         /* the pixel's size comes from georeferencing */
    double lowest, highest; /* of the values that the samples can have */
    /* Sample i of a page is channel c * channels + i. A name may be NULL, or past the count. */
    char **channel_names;
    size_t name_count;
};

struct region {
    int x, y, width, height;
};

static inline size_t pixel_bytes(const struct page *page)
{
    return (size_t)page->channels * sample_info[page->type].bytes;
}

static inline size_t row_bytes(const struct page *page)
{
    return (size_t)page->width * pixel_bytes(page);
}

static inline bool same_shape(const struct page *a, const struct page *b)
{
    return a->width == b->width && a->height == b->height && a->channels == b->channels &&
           a->type == b->type;
}

#endif
