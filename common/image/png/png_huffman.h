/* png_huffman.h: deflate blocks of literals alone. Filtered noise has no matches worth finding, and
 * these are written many times faster than a search for them takes. */
#ifndef CLPIX_PNG_HUFFMAN_H
#define CLPIX_PNG_HUFFMAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PNG_HUFFMAN_EXCESS = 80 }; /* bytes by which a block's header is longer than is usual */

/* The room that png_huffman() needs for so many bytes. */
size_t png_huffman_bound(size_t bytes);

/* Codes at least one byte, and returns the length. Unless `is_last`, other blocks may follow. */
size_t png_huffman(uint8_t *to, const uint8_t *from, size_t bytes, bool is_last);

#endif
