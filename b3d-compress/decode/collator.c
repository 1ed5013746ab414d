/* collator.c: hands patches, which come in the archive's order, to a writer, which wants rows. */
#include "collator.h"

#include "base/file.h"
#include "base/util.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void collator_open(struct collator *collator, struct writer *writer, const struct header *header,
                   struct range pages)
{
    *collator = (struct collator){ .header = header,
                                   .pages = pages,
                                   .writer = writer,
                                   .page = pages.first,
                                   .scratch = { .fd = -1, .name = SCRATCH_NAME } };
}

static int append(struct collator *collator, uint8_t *samples, int rows)
{
    collator->row += rows;
    if (collator->row == collator->header->pages[collator->page].height) {
        collator->page++;
        collator->row = 0;
    }
    return writer_append(collator->writer, samples, rows);
}

static int open_scratch(struct collator *collator)
{
    const struct range pages = collator->pages;
    struct file *scratch = &collator->scratch;
    collator->page_offsets = allocate(NULL, pages.last - pages.first + 1, sizeof(uint64_t));
    if (!collator->page_offsets || (scratch->fd = file_open_scratch(NULL)) < 0)
        return -1;
    for (size_t page = pages.first; page <= pages.last; page++) {
        collator->page_offsets[page - pages.first] = scratch->bytes;
        scratch->bytes += header_sample_bytes(collator->header, page, page);
    }
    return ftruncate(scratch->fd, (off_t)scratch->bytes) == 0 ? 0 : file_fail_write(scratch->name);
}

static uint64_t offset_of(const struct collator *collator, size_t index, int x, int y)
{
    const struct page *page = &collator->header->pages[index];
    return collator->page_offsets[index - collator->pages.first] + y * row_bytes(page) +
           x * pixel_bytes(page);
}

static uint8_t *read_back(struct collator *collator, size_t size, uint64_t offset)
{
    bytes_clear(&collator->band);
    uint8_t *band = bytes_extend(&collator->band, size);
    return band && file_read_at(&collator->scratch, band, size, offset) == 0 ? band : NULL;
}

static int set_row_aside(struct collator *collator, const struct patch *patch, int row)
{
    const struct page *page = &collator->header->pages[patch->page];
    const size_t sample = sample_info[page->type].bytes, part = patch->channels * sample;
    const size_t size = patch->region.width * pixel_bytes(page);
    const uint64_t offset =
        offset_of(collator, patch->page, patch->region.x, patch->region.y + row);
    const uint8_t *samples = patch->samples + row * patch->stride;
    if (patch->channels == page->channels)
        return file_write_at(&collator->scratch, samples, size, offset);
    uint8_t *pixels = read_back(collator, size, offset);
    if (!pixels)
        return -1;
    for (int x = 0; x < patch->region.width; x++)
        memcpy(pixels + x * pixel_bytes(page) + patch->channel * sample, samples + x * part, part);
    return file_write_at(&collator->scratch, pixels, size, offset);
}

int collator_put(void *context, const struct patch *patch)
{
    struct collator *collator = context;
    const struct page *page = &collator->header->pages[patch->page];
    if (!collator->page_offsets && patch->page == collator->page &&
        patch->region.y == collator->row && patch->region.width == page->width &&
        patch->channels == page->channels && patch->stride == row_bytes(page)) {
        /* A run may start at any byte, and the writer wants its samples aligned. */
        bytes_clear(&collator->band);
        put_bytes(&collator->band, patch->samples, patch->region.height * patch->stride);
        return collator->band.failed ? -1
                                     : append(collator, collator->band.data, patch->region.height);
    }
    if (!collator->page_offsets && open_scratch(collator) != 0)
        return -1;
    for (int row = 0; row < patch->region.height; row++)
        if (set_row_aside(collator, patch, row) != 0)
            return -1;
    return 0;
}

int collator_finish(struct collator *collator)
{
    while (collator->page_offsets && collator->page <= collator->pages.last) {
        const struct page *page = &collator->header->pages[collator->page];
        const int rows = MIN(band_rows(page), page->height - collator->row);
        uint8_t *band = read_back(collator, rows * row_bytes(page),
                                  offset_of(collator, collator->page, 0, collator->row));
        if (!band || append(collator, band, rows) != 0)
            return -1;
    }
    return writer_finish(collator->writer);
}

void collator_close(struct collator *collator)
{
    if (collator->page_offsets && collator->scratch.fd >= 0)
        close(collator->scratch.fd);
    free(collator->page_offsets);
    bytes_free(&collator->band);
}
