/* writer.h: an image that is its input with other pixels, written row by row. */
#ifndef CLPIX_WRITER_H
#define CLPIX_WRITER_H

#include "reader.h"

enum compression {
    COMPRESS_LIKE_INPUT = -1,
    COMPRESS_NONE,
    COMPRESS_DEFLATE,
    COMPRESS_ZSTD,
    COMPRESS_LZW
};

struct file;
struct metadata;
struct writer;

/* The inputs whose outputs keep their names and go beside this one. If they include all the files
 * of the source's OME set, the outputs form a set too. */
struct writer_set {
    bool (*includes)(const void *context, const char *input);
    const void *context;
    size_t history_bytes; /* the start of the history that they all share */
};

struct writer_plan {
    int fd;           /* empty and seekable, open for reading and writing; stays the caller's */
    const char *name; /* for messages */
    /* The file's final path, or NULL for a stream. OME-XML refers to it, and a TIFF whose name ends
     * in .ome.tif or the like gets some if the source has none. */
    const char *path;
    /* Optional. Gets the file once it is complete. A writer may append the start of the file to it
     * sooner, and need not write that part to `fd`. */
    struct file *stream;
    enum image_format format;
    enum compression compression;
    struct reader *source;    /* gives the metadata, the masks and the byte order; may be NULL */
    const struct page *pages; /* the source's, or with other sample types or sizes or channels */
    size_t page_count;        /* read only if there is no source */
    /* The tool, its version and its parameters. NULL says that the pixels are the source's own, so
     * that the OME UUID and GDAL's statistics stay. */
    const char *history;
    /* Optional. Has the last word on each page's metadata; needed if the channels change. */
    int (*revise)(void *context, const struct page *page, struct metadata *metadata);
    void *context;
    size_t memory; /* optional: the task's, a small part of which may hold rows to be compressed */
    struct writer_set set; /* optional */
    /* Optional. Takes the place of the format's writer. */
    struct writer *(*open)(const struct writer_plan *plan);
    /* Needed for a format of several files. Stages one more of them. */
    struct file *(*open_beside)(void *owner, const char *path, bool is_folder);
    /* Optional. Is called before the format's writer starts. */
    int (*write_sidecars)(void *owner, struct writer *writer);
    void *owner; /* for the use of those three */
};

/* Refuses, before any pixel is written, a format that cannot hold the plan. */
struct writer *writer_open(const struct writer_plan *plan);

/* Those of the plan. */
const struct page *writer_pages(const struct writer *writer);

/* Appends whole rows, page after page, but for those with is_skipped. One call stays within one
 * page. May change `samples`. */
int writer_append(struct writer *writer, void *samples, int rows);

/* Completes the file, once every row is in. */
int writer_finish(struct writer *writer);

void writer_close(struct writer *writer);

#endif
