/* inflater.h: the rows that a zlib stream in a file holds, with the stream's checksum checked. */
#ifndef CLPIX_INFLATER_H
#define CLPIX_INFLATER_H

#include "raster.h"

#include <sys/types.h>

struct inflation {
    struct file *file;
    uint64_t stored_bytes; /* the stream has no more than these */
    size_t coded_stride, rows;
    size_t row_unit; /* `restore` is fastest on a multiple of this many rows */
    /* The raster's memory has room for every coded row, and the stream may be loaded beside it.
     * That is twice as fast. */
    bool is_whole;

    /* Gives the next bytes of the stream and returns how many: 0 at its end, or -1. */
    ssize_t (*read)(void *context, uint8_t *to, size_t room);
    /* Turns the next coded rows into rows of the raster's stride, in place. */
    int (*restore)(void *context, uint8_t *rows, size_t count);
    void *context;
};

int inflate_rows(const struct inflation *job, const struct raster *raster);

#endif
