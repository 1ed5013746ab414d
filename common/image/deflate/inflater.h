/* inflater.h: the bytes that a zlib stream in a file holds, with the stream's checksum checked. It
 * serves every PNG file, and TIFF's deflate. */
#ifndef CLPIX_INFLATER_H
#define CLPIX_INFLATER_H

#include "base/file.h"

#include <sys/types.h>

enum { INFLATER_PIECE_BYTES = 1 << 18 }; /* stay in the cache while they are worked on */

struct inflation {
    struct file *file;
    uint8_t *whole;        /* optional: room for all the bytes, where they then go */
    size_t bytes;          /* with `whole`: that will be asked for */
    uint64_t stored_bytes; /* with `whole`: the stream has no more than these */

    /* Gives the next bytes of the stream and returns how many: 0 at its end, or -1. */
    ssize_t (*read)(void *context, uint8_t *to, size_t room);
    void *context;
};

struct inflater;

struct inflater *inflater_open(const struct inflation *job);

/* The next bytes, which the caller may change until the next call. NULL after a failure. */
uint8_t *inflater_next(struct inflater *inflater, size_t bytes);

/* The same into the caller's buffer, if the inflation has no `whole`. */
int inflater_read(struct inflater *inflater, uint8_t *to, size_t bytes);

/* Unless `status` is a failure already, goes on to the checksum. Frees the inflater, and returns
 * the outcome. */
int inflater_close(struct inflater *inflater, int status);

#endif
