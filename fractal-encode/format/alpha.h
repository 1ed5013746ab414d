/* alpha.h: opacity, which is kept exactly. A lossy code would make opaque pixels translucent.
 *
 * It is the last channel of `pixels`, which are 8-bit and of the page's size. */
#ifndef FRACTAL_ALPHA_H
#define FRACTAL_ALPHA_H

#include "base/bytes.h"
#include "image/image.h"

int frac_alpha_deflate(struct bytes *deflated, const uint8_t *pixels, const struct page *page);

/* Fills the channel from alpha that was stored for a page of `stored`'s size. Returns as
 * bytes_inflate() does. */
int frac_alpha_inflate(uint8_t *pixels, const struct page *page, struct cursor deflated,
                       const struct region *stored);

#endif
