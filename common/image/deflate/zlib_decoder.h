/* zlib_decoder.h: inflates a zlib stream piece by piece, in a fixed amount of memory. libdeflate
 * needs all of a stream at once, and zlib is slow on the literals of images.
 */
#ifndef CLPIX_ZLIB_DECODER_H
#define CLPIX_ZLIB_DECODER_H

#include "base/file.h"

#include <sys/types.h>

struct zlib_decoder;

/* `read` gives the next bytes of the stream and returns how many: 0 at its end, or -1. Damage is
 * reported against `file`. Release it with free(). */
struct zlib_decoder *zlib_decoder_open(struct file *file,
                                       ssize_t (*read)(void *context, uint8_t *to, size_t room),
                                       void *context);

/* Returns how many bytes came before the stream's end, or -1. By then the checksum was right. */
ssize_t zlib_decoder_read(struct zlib_decoder *decoder, uint8_t *to, size_t bytes);

#endif
