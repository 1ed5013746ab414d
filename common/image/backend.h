/* backend.h: what a format implements, behind reader.h and writer.h.
 *
 * A format is a row of the table in formats.c, which is the only file that names the backends. A
 * backend keeps all that it needs in its state, and only it reads or writes `file`. So other kinds
 * plug in like this:
 *
 * - One that is not a file, like memory.c and file_series.c, starts from reader_new() and needs no
 *   row.
 * - A chunked store has a row with no magic, and opens its files below
 *   info.name. It can keep decoded chunks in a chunk_cache. Its writer creates files below
 *   plan.path and leaves plan.fd alone.
 * - GDAL's formats have rows with no magic too: gdal/recognise.c knows them by a file's name. Their
 *   backends load the module that links GDAL when they are first opened. */
#ifndef CLPIX_BACKEND_H
#define CLPIX_BACKEND_H

#include "base/bytes.h"
#include "image/metadata/metadata.h"
#include "raster.h"
#include "writer.h"

struct reader_backend {
    /* For a format in the table. Sets the state and the pages, and describes their series. */
    int (*open)(struct reader *reader);
    /* Threads may call these two at once. The second is needed only for pages with has_mask. */
    int (*read)(struct reader *reader, size_t page, struct region region, void *samples);
    int (*read_mask)(struct reader *reader, size_t page, struct region region, uint8_t *mask);
    /* Optional. Fills zeroed metadata. */
    int (*metadata)(struct reader *reader, size_t page, struct metadata *metadata);
    /* Optional. Appends a struct extent for each part of the file that the metadata is read from.
     */
    int (*list_metadata)(struct reader *reader, struct bytes *extents);
    /* Optional. Visits each further file that the image is read from, until a visit fails. */
    int (*list_files)(struct reader *reader, file_visitor *visit, void *context);
    /* Frees a state that is not NULL, however far the opening came. */
    void (*close)(void *state);
};

struct reader {
    struct image_info info; /* its name is the path, if the image has one */
    struct file file; /* takes the failures; its descriptor is -1 unless the image is one file */
    size_t memory;
    bool is_skeleton, may_be_partial, is_one_of_many;
    bool has_dimap;          /* set by the backend, if the first page may have FIELD_DIMAP */
    bool has_sidecars;       /* they have been looked for, and count as part of the image */
    struct overlay *overlay; /* or NULL */
    const struct reader_backend *backend;
    void *state;           /* the backend's */
    struct series *series; /* info.series, for the backend to fill in */
};

/* A reader with a copy of the name and no file, for the backend to give its state and its pages. */
struct reader *reader_new(const char *name, const struct reader_backend *backend);

/* Like reader_metadata(), but without the place on the map that only sidecars give. */
int reader_metadata_in_file(struct reader *reader, size_t page, struct metadata *metadata);

/* Refuses a page past the limits in image.h. */
int reader_check_size(struct reader *reader, uint64_t width, uint64_t height, size_t pixel_bytes);

/* The pages have their places, and stay the backend's. Their series get their sizes, and the range
 * of their sample types. */
int reader_set_pages(struct reader *reader, const struct page *pages, size_t count);

struct writer_backend {
    /* Optional. Sets the state, and refuses a plan that the format cannot hold. */
    int (*open)(struct writer *writer);
    /* Takes rows of writer->page from writer->row on, and may change them. */
    int (*append)(struct writer *writer, uint8_t *samples, size_t rows);
    /* Optional, as is the next, which frees a state that is not NULL. */
    int (*finish)(struct writer *writer);
    void (*close)(void *state);
};

struct writer {
    struct writer_plan plan;
    struct file file; /* takes the failures; `bytes` is where the next data goes */
    int threads;
    const struct writer_backend *backend;
    void *state;      /* the backend's */
    size_t page, row; /* the next to be appended */
    bool has_warned;  /* of metadata that is left out */
    bool has_warned_of_gdal;
    bool has_sidecars, has_mask_beside; /* the source's go beside the file, and not into it */
};

/* Like writer_open(), whatever the plan's format. */
struct writer *writer_open_as(const struct writer_plan *plan, const struct writer_backend *backend);

/* A further file or folder, empty, that will appear at `path` together with the writer's own. It
 * stays the plan's owner's. A folder is filled through its descriptor. */
struct file *writer_open_beside(struct writer *writer, const char *path);
struct file *writer_open_folder_beside(struct writer *writer, const char *path);

/* A page's metadata comes in two steps, between which a backend may edit what only it knows. The
 * first copies the source's, less what describes the source's file; the caller frees it, even after
 * a failure. The second makes it true of the plan's page, and adds the history. */
int writer_source_metadata(struct writer *writer, size_t page, struct metadata *metadata);
int writer_revise_metadata(struct writer *writer, size_t page, struct metadata *metadata);

struct format_row {
    const char *magics[5]; /* how its files may start; then NULL */
    size_t magic_bytes;
    const struct reader_backend *reader;
    const struct writer_backend *writer; /* or NULL */
};

extern const struct format_row image_formats[FORMATS];

#endif
