/* alpha.c: opacity, as deflated differences from the row above. */
#include "alpha.h"

#include "base/util.h"

#include <stdlib.h>

static struct frac_channel channel_of(void *pixels, const struct page *page, int index)
{
    const size_t bytes = sample_info[page->type].bytes, step = (size_t)page->channels;
    return (struct frac_channel){ (uint8_t *)pixels + index * bytes, bytes == 2, step,
                                  step * page->width };
}

static uint16_t opaque(const struct page *page)
{
    return page->type == SAMPLE_U8 ? UINT8_MAX : UINT16_MAX;
}

static uint16_t *start_alpha(struct frac_alpha *alpha, const struct page *page)
{
    *alpha = (struct frac_alpha){ page->width, page->height, .values = alpha->values };
    bytes_clear(&alpha->values);
    return (uint16_t *)bytes_extend(&alpha->values, sizeof(uint16_t) * page->width * page->height);
}

/* Colours that have been multiplied by alpha do not bleed, and must fade with it. */
static void find_matte(struct frac_alpha *alpha, void *pixels, const struct page *page)
{
    const uint16_t *values = (const uint16_t *)alpha->values.data;
    alpha->has_matte = !page->is_premultiplied && page->type != SAMPLE_I16;
    for (int y = 0; y < page->height && alpha->has_matte; y++) {
        for (int x = 0; x < page->width; x++) {
            if (*values++)
                continue;
            for (int i = 0; i < page->alpha; i++) {
                const uint16_t value = channel_get(channel_of(pixels, page, i), x, y);
                alpha->has_matte &= !alpha->hides || value == alpha->matte[i];
                alpha->matte[i] = value;
            }
            alpha->hides = true;
        }
    }
    alpha->has_matte &= alpha->hides;
}

/* All low bytes come before all high bytes. */
static int put_differences(struct bytes *extra, const uint16_t *values, const struct page *page)
{
    const size_t width = (size_t)page->width, count = width * page->height;
    struct bytes plain = { 0 }, deflated = { 0 };
    uint8_t *differences = bytes_extend(&plain, 2 * count);
    for (size_t i = 0; differences && i < count; i++) {
        const uint16_t difference = values[i] - (i < width ? opaque(page) : values[i - width]);
        differences[i] = (uint8_t)difference;
        differences[count + i] = difference >> 8;
    }
    const bool failed = !differences || bytes_deflate(&deflated, differences,
                                                      count * sample_info[page->type].bytes, 7);
    put_bytes(extra, deflated.data, deflated.size);
    bytes_free(&plain);
    bytes_free(&deflated);
    return failed || extra->failed ? -1 : 0;
}

int frac_alpha_take(struct frac_alpha *alpha, struct bytes *extra, void *pixels,
                    const struct page *page)
{
    uint16_t *values = start_alpha(alpha, page);
    if (!values)
        return -1;
    const struct frac_channel channel = channel_of(pixels, page, page->alpha);
    for (int y = 0; y < page->height; y++)
        for (int x = 0; x < page->width; x++)
            values[y * page->width + x] = channel_get(channel, x, y);
    find_matte(alpha, pixels, page);
    put_number(extra, alpha->has_matte);
    for (int i = 0; alpha->has_matte && i < page->alpha; i++) {
        put_number(extra, alpha->matte[i]);
        if (frac_fill_hidden(channel_of(pixels, page, i), alpha, LONGEST_SIDE) != 0)
            return -1;
    }
    return put_differences(extra, values, page);
}

int frac_alpha_read(struct frac_alpha *alpha, struct cursor extra, const struct page *page,
                    int version)
{
    const size_t width = (size_t)page->width, count = width * page->height,
                 size = count * sample_info[page->type].bytes;
    uint16_t *values = start_alpha(alpha, page);
    if (!values)
        return -1;
    alpha->has_matte = version > 1 && get_number(&extra, 0, 1);
    for (int i = 0; alpha->has_matte && i < page->alpha; i++)
        alpha->matte[i] = (uint16_t)get_number(&extra, 0, opaque(page));
    struct bytes plain = { 0 };
    const int status =
        extra.failed ? 1
                     : bytes_inflate(&plain, extra.at, (size_t)(extra.end - extra.at), size, size);
    for (size_t i = 0; status == 0 && i < count; i++) {
        const int difference = plain.data[i] | (size > count ? plain.data[count + i] << 8 : 0);
        values[i] = (difference + (i < width ? opaque(page) : values[i - width])) & opaque(page);
        alpha->hides |= values[i] == 0;
    }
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

static uint16_t tent_mean(struct frac_channel channel, struct tent across, struct tent down)
{
    int64_t sum = 0, total = 0;
    for (int v = down.first; v <= down.last; v++) {
        for (int u = across.first; u <= across.last; u++) {
            const int64_t weight = tent_weight(&down, v) * tent_weight(&across, u);
            sum += weight * channel_get(channel, u, v);
            total += weight;
        }
    }
    return (uint16_t)((sum + total / 2) / MAX(total, 1));
}

void frac_alpha_put(const struct frac_alpha *alpha, void *pixels, const struct page *page,
                    void *premultiplied)
{
    const struct frac_channel values = { alpha->values.data, true, 1, (size_t)alpha->width };
    const struct frac_channel channel = channel_of(pixels, page, page->alpha);
    struct page coded = *page;
    coded.width = alpha->width;
    const bool is_resized = page->width != alpha->width || page->height != alpha->height;
    for (int y = 0; y < page->height; y++) {
        const struct tent down = tent_at(y, alpha->height, page->height);
        for (int x = 0; x < page->width; x++) {
            const struct tent across = is_resized ? tent_at(x, alpha->width, page->width) : down;
            const uint16_t value =
                is_resized ? tent_mean(values, across, down) : channel_get(values, x, y);
            channel_put(channel, x, y, value);
            for (int i = 0; premultiplied && value < opaque(page) && i < page->alpha; i++)
                channel_put(channel_of(pixels, page, i), x, y,
                            tent_mean(channel_of(premultiplied, &coded, i), across, down));
            for (int i = 0; !value && alpha->has_matte && i < page->alpha; i++)
                channel_put(channel_of(pixels, page, i), x, y, alpha->matte[i]);
        }
    }
}
