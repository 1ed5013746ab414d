/* tiff_inflate.h: deflated strips and tiles, with their checksums checked.
 *
 * libtiff stops once it has the pixels that it expects. Damage that lengthens a stream, which about
 * half of all damage does, would pass unseen. */
#ifndef CLPIX_TIFF_INFLATE_H
#define CLPIX_TIFF_INFLATE_H

#include "tiff_reader.h"

/* Whether a layout is deflated, in a way that tiff_inflate() knows. */
bool tiff_can_inflate(const struct tiff_layout *layout);

/* Fills `rows` rows of a raster, in memory or in a file, from the chunk at `stored`. */
int tiff_inflate(struct tiff_reader *tiff, const struct tiff_layout *layout, struct extent stored,
                 const struct raster *raster, size_t rows);

#endif
