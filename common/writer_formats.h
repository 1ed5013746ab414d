/* writer_formats.h: the inside of a writer, for the code of each format. */
#ifndef CLPIX_WRITER_FORMATS_H
#define CLPIX_WRITER_FORMATS_H

#include "reader_formats.h"
#include "writer.h"

/* A band is a run of rows that is compressed on its own. Its size is fixed, so that the file does
 * not depend on the number of threads or on how the rows were appended. */
enum { BAND_BYTES = 1 << 18 };

struct writer_format {
    int (*open)(struct writer *writer);
    /* The rows in a band of the current page, or 0 if rows are written as they come. */
    size_t (*band_rows)(const struct writer *writer);
    /* Takes whole bands from writer->row on. The last band of a page may be short. */
    int (*put)(struct writer *writer, uint8_t *samples, size_t rows);
    int (*finish)(struct writer *writer);
    void (*close)(void *state);
};

extern const struct writer_format tiff_format, png_format;

struct writer {
    struct writer_plan plan;
    struct image_file file; /* `bytes` is where the next data goes */
    int threads;
    const struct writer_format *format;
    void *state;      /* the format's */
    size_t page, row; /* the first row that the format has not been given */
    uint8_t *waiting; /* rows from there on */
    size_t waiting_rows;
    bool has_warned; /* of metadata that is left out */
};

/* The source's metadata, made true of the output. The caller frees it, even after a failure. */
int writer_metadata(struct writer *writer, size_t page, struct metadata *metadata);

#endif
