/* png_inflate.h: the pixels of a PNG file whose samples need no expanding, several times faster
 * than libpng gives them. */
#ifndef CLPIX_PNG_INFLATE_H
#define CLPIX_PNG_INFLATE_H

#include "image/decoded.h"

enum { LONGEST_INFLATED_ROW = 1 << 18 }; /* bytes; some thirty rows are held at once */

/* Fills the decoded image's pixels from the IDAT chunks in `data`, once its page is set. */
int png_inflate(struct reader *reader, struct extent data);

#endif
