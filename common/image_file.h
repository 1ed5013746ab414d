/* image_file.h: bytes at given offsets of an open file, for any number of threads. */
#ifndef CLPIX_IMAGE_FILE_H
#define CLPIX_IMAGE_FILE_H

#include "report.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct image_file {
    int fd;
    const char *name;
    uint64_t bytes;
    bool is_quiet; /* file_warn() says nothing */
    atomic_bool has_failed;
};

/* Like fail(), but only a file's first failure is shown, however many threads meet it. */
int file_fail(struct image_file *file, const char *format, ...) PRINTF_LIKE(2, 3);
void file_warn(const struct image_file *file, const char *format, ...) PRINTF_LIKE(2, 3);
int file_truncated(struct image_file *file);
int file_damaged(struct image_file *file, const char *how);
int file_too_much_metadata(struct image_file *file);
int file_too_large(struct image_file *file, const char *what, uint64_t bytes);

int file_read_at(struct image_file *file, void *data, size_t bytes, uint64_t offset);
int file_write_at(struct image_file *file, const void *data, size_t bytes, uint64_t offset);

/* Copies `count` bytes from `offset` in one file to `place` in another, or elsewhere in the same.
 */
int file_copy_at(struct image_file *to, uint64_t place, struct image_file *from, uint64_t offset,
                 uint64_t count);

/* Replaces a stream, of which `start` has been read, with a temporary copy. */
int file_spool(struct image_file *file, const uint8_t *start, size_t bytes);

/* Rows of bytes, in memory or else in a file. Failures are reported against `owner`. */
struct raster {
    uint8_t *memory;
    int fd;
    uint64_t offset;
    size_t stride;
};

/* Zeroed memory, or a file in TMPDIR that has no name. */
int raster_create(struct image_file *owner, struct raster *raster, size_t stride, size_t rows,
                  bool in_memory);
void raster_free(struct raster *raster);

int raster_put(struct image_file *owner, const struct raster *raster, uint64_t y, size_t rows,
               const void *from);

struct byte_window {
    size_t x, y, bytes, rows;
};

int raster_get(struct image_file *owner, const struct raster *raster, struct byte_window window,
               uint8_t *to, size_t to_stride);

#endif
