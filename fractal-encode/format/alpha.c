/* alpha.c: opacity, as deflated differences from the row above. */
#include "alpha.h"

#include "base/util.h"

#include <stdlib.h>

int frac_alpha_deflate(struct bytes *deflated, const uint8_t *pixels, const struct page *page)
{
    const size_t width = (size_t)page->width, count = width * page->height,
                 step = (size_t)page->channels;
    struct bytes plain = { 0 };
    uint8_t *differences = bytes_extend(&plain, count);
    const uint8_t *alpha = pixels + step - 1;
    for (size_t i = 0; differences && i < count; i++)
        differences[i] = (uint8_t)(alpha[i * step] - (i < width ? 255 : alpha[(i - width) * step]));
    const int status = differences ? bytes_deflate(deflated, differences, count, 7) : -1;
    bytes_free(&plain);
    return status;
}

/* The stored samples under a tent around output sample `index`, as wide as the larger sample. In
 * units of 1 / (2 * from * to) of the side. */
struct tent {
    int first, last;
    int64_t centre, radius, spacing;
};

static struct tent tent_at(int index, int from, int to)
{
    const int64_t centre = (2 * (int64_t)index + 1) * from - to,
                  radius = 2 * (int64_t)MAX(from, to);
    const int64_t spacing = 2 * (int64_t)to;
    return (struct tent){ (int)(MAX(centre - radius + spacing, 0) / spacing),
                          (int)MIN((centre + radius - 1) / spacing, from - 1), centre, radius,
                          spacing };
}

static int64_t tent_weight(const struct tent *tent, int index)
{
    return tent->radius - llabs(index * tent->spacing - tent->centre);
}

static void resize(uint8_t *pixels, const struct page *page, const uint8_t *alpha,
                   const struct region *stored)
{
    for (int y = 0; y < page->height; y++) {
        const struct tent down = tent_at(y, stored->height, page->height);
        for (int x = 0; x < page->width; x++, pixels += page->channels) {
            const struct tent across = tent_at(x, stored->width, page->width);
            int64_t sum = 0, total = 0;
            for (int v = down.first; v <= down.last; v++) {
                for (int u = across.first; u <= across.last; u++) {
                    const int64_t weight = tent_weight(&down, v) * tent_weight(&across, u);
                    sum += weight * alpha[v * stored->width + u];
                    total += weight;
                }
            }
            *pixels = (uint8_t)((sum + total / 2) / MAX(total, 1));
        }
    }
}

int frac_alpha_inflate(uint8_t *pixels, const struct page *page, struct cursor deflated,
                       const struct region *stored)
{
    const size_t width = (size_t)stored->width, count = width * stored->height;
    struct bytes plain = { 0 };
    const int status =
        bytes_inflate(&plain, deflated.at, (size_t)(deflated.end - deflated.at), count, count);
    if (status == 0) {
        for (size_t i = 0; i < count; i++)
            plain.data[i] += i < width ? 255 : plain.data[i - width];
        pixels += page->channels - 1;
        if (page->width == stored->width && page->height == stored->height)
            copy_channel(pixels, (size_t)page->channels, plain.data, 1, SAMPLE_U8, count);
        else
            resize(pixels, page, plain.data, stored);
    }
    bytes_free(&plain);
    return status;
}
