/* reader.h: regions of an image of any format, in any order and in bounded memory. */
#ifndef CLPIX_READER_H
#define CLPIX_READER_H

#include "image.h"

#include <stdint.h>

struct metadata;
struct reader;

struct extent {
    uint64_t offset, bytes;
};

struct image_info {
    const char *name; /* for messages */
    enum image_format format;
    uint64_t file_bytes;
    size_t page_count;
    const struct page *pages;
    size_t series_count; /* one that lies wholly in other files has no pages */
    const struct series *series;
    bool from_microscope; /* it carries OME, ImageJ, Micro-Manager, MetaMorph or LSM metadata */
};

/* As many of a file's first bytes as can be read without taking them from a pipe, then zeros. */
struct magic magic_peek(const char *path);
struct magic magic_peek_fd(int fd);

/* Whether the file starts like an image that reader_open() knows. These report nothing. */
bool magic_is_image(const struct magic *magic);
bool reader_recognises(const char *path);

/* Opens `path`, or standard input for "-". The reader holds at most `memory` bytes. The first is
 * the second, followed by reader_take_sidecars(). */
struct reader *reader_open(const char *path, size_t memory);
struct reader *reader_open_alone(const char *path, size_t memory);

/* Adds what product/overlay.h describes to a reader that was opened from `path`. Returns it, or
 * closes it and returns NULL. It may be NULL already. */
struct reader *reader_take_sidecars(struct reader *reader, const char *path);

/* The same for the folder of one OME-Zarr image. */
struct reader *reader_open_store(const char *folder, size_t memory);

/* reader_open_alone() in two steps, for a caller that reads other formats too. The first returns a
 * descriptor, for the caller to close, from which the magic has been read. */
int magic_open(struct magic *magic, const char *path, const char *name);
struct reader *reader_open_after(int fd, const struct magic *magic, const char *name,
                                 size_t memory);

enum reader_flags {
    READER_QUIET = 1,    /* opening gives no warnings */
    READER_SKELETON = 2, /* opening looks at no pixels; only those of a TIFF can then be read */
    /* A TIFF that is cut short or damaged gives the whole pages before the fault, as a plain stack.
     * The fault is still reported. */
    READER_PARTIAL = 4,
    READER_ONE_OF_MANY = 8, /* that are open at once, so it keeps few temporary files */
};

/* The same for a regular file that is open, and stays the caller's. */
struct reader *reader_open_fd(int fd, const char *name, size_t memory, unsigned flags);

typedef int file_visitor(void *context, const char *path);

/* Visits the further files that the image at `path` is read from, until a visit fails. An image
 * that does not open has none, and is not reported. */
int reader_list_files(const char *path, file_visitor *visit, void *context);

/* A reader of `count` pages that are all like `page` and have a copy of the metadata, to be a
 * writer's source. */
struct reader *reader_without_pixels(const char *name, enum image_format format,
                                     const struct page *page, size_t count,
                                     const struct metadata *metadata);

void reader_close(struct reader *reader);

const struct image_info *reader_info(const struct reader *reader);

/* A copy of a page's metadata, for the caller to free even after a failure. */
int reader_metadata(struct reader *reader, size_t page, struct metadata *metadata);

/* Fills `samples` with a region that lies inside the page. Unless the file packs its samples in
 * bits, any address will do. Threads may call these at once. */
int reader_read(struct reader *reader, size_t page, struct region region, void *samples);

/* For a page with has_mask: one byte a pixel, 0 where there is no data. */
int reader_read_mask(struct reader *reader, size_t page, struct region region, uint8_t *mask);

#endif
