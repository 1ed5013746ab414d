/* strip_codec.h: libtiff's codecs on the bytes of one strip or tile, with no predictor. */
#ifndef CLPIX_STRIP_CODEC_H
#define CLPIX_STRIP_CODEC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Returns the size of `coded`, which needs room for twice the input and 1 KiB more. `level` is
 * deflate's. A code that libtiff does not know copies the bytes. */
size_t strip_encode(int code, int level, uint8_t *plain, size_t row_size, size_t rows,
                    uint8_t *coded);

/* Returns whether the codec gave all `size` bytes. */
bool strip_decode(int code, uint8_t *coded, size_t coded_size, uint8_t *plain, size_t size);

/* Readers disagree on what a Predictor tag means under any other codec. */
bool strip_codec_has_predictor(int code);

#endif
