/* writer_formats.h: the inside of a writer, for the code of each format. */
#ifndef CLPIX_WRITER_FORMATS_H
#define CLPIX_WRITER_FORMATS_H

#include "band_queue.h"
#include "reader_formats.h"
#include "writer.h"

/* A band's size is fixed, so that the file does not depend on the number of threads or on how the
 * rows were appended. */
enum { BAND_BYTES = 1 << 18 };

enum { DEFLATE_LEVEL = 2 }; /* 1 saves a quarter of the time, and makes files up to 5% larger */

struct writer_format {
    int (*open)(struct writer *writer);
    /* The rows in a band of the current page, or 0 if they go to `put_plain` as they come. */
    size_t (*band_rows)(const struct writer *writer);
    int (*put_plain)(struct writer *writer, uint8_t *samples, size_t rows);
    /* Optional. Sets the image and the number of pieces of a band of the current page. */
    void (*describe_band)(struct writer *writer, struct row_band *band);
    struct band_coder coder; /* its context is the writer */
    int (*finish)(struct writer *writer);
    void (*close)(void *state);
};

extern const struct writer_format tiff_format, png_format;

struct writer {
    struct writer_plan plan;
    struct file file; /* `bytes` is where the next data goes */
    int threads;
    const struct writer_format *format;
    void *state;           /* the format's */
    size_t page, row;      /* the next to be appended */
    struct row_band *band; /* the one being filled, or NULL */
    struct band_queue *bands;
    bool has_warned; /* of metadata that is left out */
    bool has_warned_of_gdal;
};

struct writer *writer_open_as(const struct writer_plan *plan, const struct writer_format *format);

/* The source's metadata, made true of the output. The caller frees it, even after a failure. */
int writer_metadata(struct writer *writer, size_t page, struct metadata *metadata);

#endif
