/* raster.h: decoded rows, in memory or else in a scratch file. */
#ifndef CLPIX_RASTER_H
#define CLPIX_RASTER_H

#include "base/file.h"

/* Failures are reported against `owner`. */
struct raster {
    uint8_t *memory;
    int fd;
    uint64_t offset;
    size_t stride;
};

/* Zeroed memory, or a file in TMPDIR that has no name. */
int raster_create(struct file *owner, struct raster *raster, size_t stride, size_t rows,
                  bool in_memory);
void raster_free(struct raster *raster);

int raster_put(struct file *owner, const struct raster *raster, uint64_t y, size_t rows,
               const void *from);

struct byte_window {
    size_t x, y, bytes, rows;
};

int raster_get(struct file *owner, const struct raster *raster, struct byte_window window,
               uint8_t *to, size_t to_stride);

#endif
