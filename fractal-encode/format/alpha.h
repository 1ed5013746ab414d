/* alpha.h: opacity, which is kept exactly. A lossy code would make opaque pixels translucent.
 *
 * It is the last channel of `pixels`, which are of the page's size and type. A pixel whose alpha is
 * 0 is hidden. If all hidden pixels of a tile have one colour, the matte, that is stored once, and
 * the planes continue the visible colours in its place. */
#ifndef FRACTAL_ALPHA_H
#define FRACTAL_ALPHA_H

#include "base/bytes.h"
#include "fractal-encode/kernels/code.h"
#include "image/image.h"

/* Of a tile. Starts zeroed. */
struct frac_alpha {
    int width, height;
    struct bytes values; /* of uint16_t; for the owner to free */
    bool hides, has_matte;
    uint16_t matte[MOST_PLANES];
};

/* Appends the tile's extra bytes to `extra`. With a matte, it changes the hidden pixels. */
int frac_alpha_take(struct frac_alpha *alpha, struct bytes *extra, void *pixels,
                    const struct page *page);

/* Returns as bytes_inflate() does. */
int frac_alpha_read(struct frac_alpha *alpha, struct cursor extra, const struct page *page,
                    int version);

/* Fills in the channel and the matte, for a page of any size. Colours that have been multiplied by
 * alpha must be resized just as it is, or their edges get a fringe. So `premultiplied` is NULL, or
 * has such pixels at the tile's own size. */
void frac_alpha_put(const struct frac_alpha *alpha, void *pixels, const struct page *page,
                    void *premultiplied);

/* One channel of a tile. The distances are in samples. */
struct frac_channel {
    void *samples;
    bool is_deep;
    size_t step, stride;
};

/* Continues the visible samples smoothly over the hidden ones, at least `reach` far. */
int frac_fill_hidden(struct frac_channel channel, const struct frac_alpha *alpha, int reach);

static inline size_t channel_index(struct frac_channel channel, int x, int y)
{
    return (size_t)y * channel.stride + (size_t)x * channel.step;
}

static inline uint16_t channel_get(struct frac_channel channel, int x, int y)
{
    const size_t at = channel_index(channel, x, y);
    return channel.is_deep ? ((uint16_t *)channel.samples)[at] : ((uint8_t *)channel.samples)[at];
}

static inline void channel_put(struct frac_channel channel, int x, int y, uint16_t value)
{
    const size_t at = channel_index(channel, x, y);
    if (channel.is_deep)
        ((uint16_t *)channel.samples)[at] = value;
    else
        ((uint8_t *)channel.samples)[at] = (uint8_t)value;
}

#endif
