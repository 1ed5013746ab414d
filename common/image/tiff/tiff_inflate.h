/* tiff_inflate.h: deflated strips and tiles, with their checksums checked.
 *
 * libtiff stops once it has the pixels that it expects. Damage that lengthens a stream, which about
 * half of all damage does, would pass unseen. With zlib it takes 1.6 to 2 times as long as this.
 * With libdeflate it leaves the last pixels unwritten if the stream is longer than the strip. */
#ifndef CLPIX_TIFF_INFLATE_H
#define CLPIX_TIFF_INFLATE_H

#include "tiff_reader.h"

/* Whether a layout is deflated. YCbCr is left to libtiff, which decodes it as it converts it, and
 * so are predictors that do not suit the samples, which it refuses. */
bool tiff_can_inflate(const struct tiff_layout *layout);

/* Fills `rows` rows of a raster, in memory or in a file, from the chunk at `stored`. */
int tiff_inflate(struct tiff_reader *tiff, const struct tiff_layout *layout, struct extent stored,
                 const struct raster *raster, size_t rows);

#endif
