/* backend.h: what a format implements, behind reader.h and writer.h. */
#ifndef CLPIX_BACKEND_H
#define CLPIX_BACKEND_H

#include "image/metadata/metadata.h"
#include "raster.h"
#include "writer.h"

struct reader_backend {
    /* Threads may call these two at once. The second is needed only for pages with has_mask. */
    int (*read)(struct reader *reader, size_t page, struct region region, void *samples);
    int (*read_mask)(struct reader *reader, size_t page, struct region region, uint8_t *mask);
    /* Fills zeroed metadata. Without it, a page has only what its struct page says. */
    int (*metadata)(struct reader *reader, size_t page, struct metadata *metadata);
    /* Frees a state that is not NULL, however far the opening came. */
    void (*close)(void *state);
};

struct reader {
    struct image_info info;
    struct file file; /* takes the failures; its descriptor is -1 unless the image is one file */
    size_t memory;
    bool is_skeleton, may_be_partial;
    const struct reader_backend *backend;
    void *state; /* the backend's */
    struct tiff_reader *tiff;

    /* A PNG or JPEG file is one page, decoded on opening. */
    struct page page;
    struct metadata metadata;
    struct raster pixels;
};

/* A reader with a copy of the name and no file, for the backend to give its state and its info. */
struct reader *reader_new(const char *name, const struct reader_backend *backend);

int png_load(struct reader *reader);
int jpeg_load(struct reader *reader);

/* Refuses a page past the limits in image.h. */
int reader_check_size(struct reader *reader, uint64_t width, uint64_t height, size_t pixel_bytes);

/* Sets reader->page to grey or RGB, with alpha if `channels` is even. */
int reader_set_page(struct reader *reader, uint32_t width, uint32_t height, int channels,
                    enum sample_type type);

/* A copy of a page's metadata, for the caller to free even after a failure. */
int reader_metadata(struct reader *reader, size_t page, struct metadata *metadata);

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
};

extern const struct writer_backend tiff_writer_backend, png_writer_backend;

/* Like writer_open(), whatever the plan's format. */
struct writer *writer_open_as(const struct writer_plan *plan, const struct writer_backend *backend);

/* The source's metadata, made true of the output. The caller frees it, even after a failure. */
int writer_metadata(struct writer *writer, size_t page, struct metadata *metadata);

#endif
