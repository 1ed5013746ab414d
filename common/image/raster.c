/* raster.c: decoded rows, in memory or else in a scratch file. */
#include "raster.h"

#include "base/util.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Reading this many unwanted bytes costs about as much as a system call. */
enum { CHEAP_GAP = 4096 };

int raster_create(struct file *owner, struct raster *raster, size_t stride, size_t rows,
                  bool in_memory)
{
    *raster = (struct raster){ .fd = -1, .stride = stride };
    if (in_memory) {
        raster->memory = allocate(owner->name, rows, stride);
        return raster->memory ? 0 : -1;
    }
    raster->fd = file_open_scratch(owner->name);
    return raster->fd >= 0 ? 0 : -1;
}

void raster_free(struct raster *raster)
{
    free(raster->memory);
    if (raster->fd >= 0)
        close(raster->fd);
}

int raster_put(struct file *owner, const struct raster *raster, uint64_t y, size_t rows,
               const void *from)
{
    if (raster->memory)
        memcpy(raster->memory + y * raster->stride, from, rows * raster->stride);
    else if (!file_try_write_at(raster->fd, from, rows * raster->stride, y * raster->stride))
        return file_fail(owner,
                         "cannot write a temporary file: %s; set TMPDIR to a folder with room",
                         strerror(errno));
    return 0;
}

int raster_get(struct file *owner, const struct raster *raster, struct byte_window window,
               uint8_t *to, size_t to_stride)
{
    const uint64_t start = raster->offset + (uint64_t)window.y * raster->stride + window.x;
    if (raster->memory) {
        for (size_t y = 0; y < window.rows; y++)
            memcpy(to + y * to_stride, raster->memory + start + y * raster->stride, window.bytes);
        return 0;
    }
    const size_t gap = raster->stride - window.bytes;
    if (gap == 0 && to_stride == window.bytes)
        return file_read_parts(owner, raster->fd, &(struct iovec){ to, window.bytes * window.rows },
                               1, start);

    struct iovec parts[IOV_MAX];
    uint8_t unwanted[CHEAP_GAP];
    const size_t rows_at_once = gap <= CHEAP_GAP ? IOV_MAX / 2 : 1;
    for (size_t first = 0; first < window.rows; first += rows_at_once) {
        int count = 0;
        for (size_t y = first; y < MIN(first + rows_at_once, window.rows); y++) {
            if (y > first && gap > 0)
                parts[count++] = (struct iovec){ unwanted, gap };
            parts[count++] = (struct iovec){ to + y * to_stride, window.bytes };
        }
        if (file_read_parts(owner, raster->fd, parts, count, start + first * raster->stride) != 0)
            return -1;
    }
    return 0;
}
