/* png_filter.h: PNG's row filters, which replace each byte by its difference from a prediction.
 *
 * A prediction is made from the same byte of the pixels to the left, above, and above to the left.
 * Outside the image those are 0. A coded row starts with its filter's number. */
#ifndef CLPIX_PNG_FILTER_H
#define CLPIX_PNG_FILTER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    FILTER_LANES = 16,
    UNFILTER_ROWS = FILTER_LANES - 1 /* are restored together */
};

/* Both rows have a pixel of zeros before them. Reads and writes up to FILTER_LANES - 1 bytes too
 * many. */
void png_filter_paeth(uint8_t *restrict to, const uint8_t *restrict row,
                      const uint8_t *restrict above, size_t stride, size_t pixel);

/* Restores coded rows where they are, each behind its filter's number. `last_row` is the one above
 * them, and becomes their last. Returns false for a filter that does not exist. */
bool png_unfilter(uint8_t *coded, size_t count, size_t stride, size_t pixel, uint8_t *last_row);

#endif
