/* noise_sample.c: choose and read the patches from which noise is estimated.
 *
 * A compressed file is decoded by whole strips or even whole pages, so the patches of a large file
 * lie in few pages and, within a page, in few rows of patches, which are read from the top down. */
#include "noise_sample.h"

#include "base/report.h"
#include "base/util.h"

#include <math.h>
#include <stdlib.h>

enum { FEWEST_PAIRS = 4 }; /* enough to see a stack bleach or come into focus */

/* One of the k-th of `parts` equal shares of 0..range-1, for parts <= range. The first and last
 * parts take the ends, where borders lie; the others vary with `draw`, by the golden ratio. */
static size_t spread(size_t k, size_t parts, size_t range, size_t draw)
{
    const size_t begin = k * range / parts, end = (k + 1) * range / parts;
    if (draw == 0 && parts > 2 && (k == 0 || k + 1 == parts))
        return k == 0 ? 0 : range - 1;
    const uint64_t fraction = (uint32_t)((k + 7 * draw + 1) * UINT64_C(0x9e3779b9));
    return begin + (size_t)((fraction * (end - begin)) >> 32);
}

static int read_patch(struct noise_sample *sample, struct reader *reader, size_t index, int x,
                      int y)
{
    const struct image_info *info = reader_info(reader);
    const struct page *page = &info->pages[index];
    const struct region region = { x, y, MIN(PATCH_SIDE, page->width - x),
                                   MIN(PATCH_SIDE, page->height - y) };
    const size_t pixels = (size_t)region.width * (size_t)region.height;
    struct sampled_patch *patch = &sample->patches[sample->count++];
    *patch = (struct sampled_patch){
        .page = page, .x = x, .y = y, .width = region.width, .height = region.height
    };
    patch->samples = allocate(info->name, pixels, pixel_bytes(page));
    if (!patch->samples || reader_read(reader, index, region, patch->samples) != 0)
        return -1;
    if (!page->has_mask)
        return 0;
    patch->mask = allocate(info->name, pixels, 1);
    return patch->mask ? reader_read_mask(reader, index, region, patch->mask) : -1;
}

/* Adds at most `wanted` patches of one page. */
static int read_page(struct noise_sample *sample, struct reader *reader, size_t index,
                     size_t wanted, size_t draw)
{
    const struct page *page = &reader_info(reader)->pages[index];
    const size_t columns = DIV_UP((size_t)page->width, PATCH_SIDE);
    const size_t rows = DIV_UP((size_t)page->height, PATCH_SIDE);
    const size_t down = MIN(rows, MAX((size_t)sqrt((double)wanted), DIV_UP(wanted, columns)));
    const size_t across = MIN(columns, wanted / down);
    for (size_t row = 0; row < down; row++) {
        const size_t y = spread(row, down, rows, draw) * PATCH_SIDE;
        for (size_t k = 0; k < across; k++) {
            const size_t x = spread(k, across, columns, draw * down + row) * PATCH_SIDE;
            if (read_patch(sample, reader, index, (int)x, (int)y) != 0)
                return -1;
        }
    }
    return 0;
}

static int read_pair(struct noise_sample *sample, struct reader *reader, const size_t pages[2],
                     size_t wanted, size_t draw)
{
    const struct page *all = reader_info(reader)->pages;
    const size_t first = sample->count;
    if (read_page(sample, reader, pages[0], wanted, draw) != 0)
        return -1;
    const size_t second = sample->count;
    if (read_page(sample, reader, pages[1], wanted, draw) != 0)
        return -1;
    for (size_t i = 0; i < second - first && same_shape(&all[pages[0]], &all[pages[1]]); i++)
        sample->patches[second + i].previous = &sample->patches[first + i];
    return 0;
}

int noise_sample_read(struct noise_sample *sample, struct reader *reader, const size_t *pages,
                      size_t page_count, size_t wanted)
{
    const struct image_info *info = reader_info(reader);
    sample->count = 0;
    sample->patches = allocate(info->name, wanted, sizeof *sample->patches);
    if (!sample->patches)
        return -1;
    const struct page *first = &info->pages[pages[0]];
    const size_t per_page =
        DIV_UP((size_t)first->width, PATCH_SIDE) * DIV_UP((size_t)first->height, PATCH_SIDE);
    const size_t used =
        MIN(MIN(page_count, wanted), MAX(2 * (size_t)FEWEST_PAIRS, wanted / per_page));
    for (size_t k = 0; 2 * k < used; k++) {
        const size_t at = 2 * spread(k, DIV_UP(used, 2), DIV_UP(page_count, 2), 0);
        const size_t each = wanted / used;
        const bool is_pair = at + 1 < page_count && 2 * k + 1 < used;
        if (is_pair ? read_pair(sample, reader, &pages[at], each, k)
                    : read_page(sample, reader, pages[at], each, k))
            return -1;
    }
    return 0;
}

void noise_sample_free(struct noise_sample *sample)
{
    for (size_t i = 0; i < sample->count; i++) {
        free(sample->patches[i].samples);
        free(sample->patches[i].mask);
    }
    free(sample->patches);
}

__attribute__((always_inline)) static inline void convert_samples(double *restrict row,
                                                                  const struct sampled_patch *patch,
                                                                  size_t first, size_t step,
                                                                  size_t count)
{
    const void *restrict samples = patch->samples;
    switch (patch->page->type) { /* the common types are spared a call a sample */
    case SAMPLE_U8:
        for (size_t x = 0; x < count; x++)
            row[x] = ((const uint8_t *)samples)[first + x * step];
        break;
    case SAMPLE_U16:
        for (size_t x = 0; x < count; x++)
            row[x] = ((const uint16_t *)samples)[first + x * step];
        break;
    case SAMPLE_F32:
        for (size_t x = 0; x < count; x++)
            row[x] = ((const float *)samples)[first + x * step];
        break;
    default:
        for (size_t x = 0; x < count; x++)
            row[x] = sample_value(samples, patch->page->type, first + x * step);
    }
}

static void convert_row(double row[restrict PATCH_SIDE], const struct sampled_patch *patch, int y,
                        int channel)
{
    const size_t width = (size_t)patch->width, step = (size_t)patch->page->channels;
    const size_t first = (size_t)y * width * step + (size_t)channel;
    if (step == 1 && width == PATCH_SIDE) /* constants let the compiler use vectors */
        convert_samples(row, patch, first, 1, PATCH_SIDE);
    else
        convert_samples(row, patch, first, step, width);
    for (size_t x = width; x < PATCH_SIDE; x++)
        row[x] = NAN;
}

static void blank_equal(double row[PATCH_SIDE], double value)
{
    for (int x = 0; x < PATCH_SIDE; x++)
        row[x] = row[x] == value ? NAN : row[x];
}

void noise_patch_unpack(struct patch_values *values, const struct sampled_patch *patch, int channel,
                        bool zero_is_nodata)
{
    const struct page *page = patch->page;
    const int width = values->width = patch->width;
    values->height = patch->height;
    for (int y = 0; y < patch->height; y++) {
        double *row = values->at[y];
        convert_row(row, patch, y, channel);
        if (!sample_info[page->type].is_integer)
            for (int x = 0; x < PATCH_SIDE; x++)
                row[x] += 0 * row[x]; /* which turns an infinity into NaN */
        if (page->has_nodata)
            blank_equal(row, page->type == SAMPLE_F32 ? (float)page->nodata : page->nodata);
        if (zero_is_nodata)
            blank_equal(row, 0);
        if (page->alpha >= 0) {
            double opacity[PATCH_SIDE];
            convert_row(opacity, patch, y, page->alpha);
            for (int x = 0; x < PATCH_SIDE; x++)
                row[x] = opacity[x] == 0 ? NAN : row[x];
        }
        for (int x = 0; patch->mask && x < width; x++)
            if (!patch->mask[y * width + x])
                row[x] = NAN;
    }
}
