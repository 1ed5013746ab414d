/* row_sorter.c: hands patches, which come in the archive's order, to a writer, which wants rows. */
#include "row_sorter.h"

#include "base/file.h"
#include "base/util.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void b3d_row_sorter_open(struct row_sorter *row_sorter, struct writer *writer,
                         const struct b3d_header *header, struct b3d_range pages)
{
    *row_sorter = (struct row_sorter){ .header = header,
                                       .pages = pages,
                                       .writer = writer,
                                       .page = pages.first,
                                       .scratch = { .fd = -1, .name = SCRATCH_NAME } };
}

static int append(struct row_sorter *row_sorter, uint8_t *samples, int rows)
{
    row_sorter->row += rows;
    if (row_sorter->row == row_sorter->header->pages[row_sorter->page].height) {
        row_sorter->page++;
        row_sorter->row = 0;
    }
    return writer_append(row_sorter->writer, samples, rows);
}

static int open_scratch(struct row_sorter *row_sorter)
{
    const struct b3d_range pages = row_sorter->pages;
    struct file *scratch = &row_sorter->scratch;
    row_sorter->page_offsets = allocate(NULL, pages.last - pages.first + 1, sizeof(uint64_t));
    if (!row_sorter->page_offsets || (scratch->fd = file_open_scratch(NULL)) < 0)
        return -1;
    for (size_t page = pages.first; page <= pages.last; page++) {
        row_sorter->page_offsets[page - pages.first] = scratch->bytes;
        scratch->bytes += b3d_header_sample_bytes(row_sorter->header, page, page);
    }
    return ftruncate(scratch->fd, (off_t)scratch->bytes) == 0 ? 0 : file_fail_write(scratch->name);
}

static uint64_t offset_of(const struct row_sorter *row_sorter, size_t index, int x, int y)
{
    const struct page *page = &row_sorter->header->pages[index];
    return row_sorter->page_offsets[index - row_sorter->pages.first] + y * row_bytes(page) +
           x * pixel_bytes(page);
}

static uint8_t *read_back(struct row_sorter *row_sorter, size_t size, uint64_t offset)
{
    bytes_clear(&row_sorter->buffer);
    uint8_t *buffer = bytes_extend(&row_sorter->buffer, size);
    return buffer && file_read_at(&row_sorter->scratch, buffer, size, offset) == 0 ? buffer : NULL;
}

static int set_row_aside(struct row_sorter *row_sorter, const struct b3d_patch *patch, int row)
{
    const struct page *page = &row_sorter->header->pages[patch->page];
    const size_t sample = sample_info[page->type].bytes, part = patch->channels * sample;
    const size_t size = patch->region.width * pixel_bytes(page);
    const uint64_t offset =
        offset_of(row_sorter, patch->page, patch->region.x, patch->region.y + row);
    const uint8_t *samples = patch->samples + row * patch->stride;
    if (patch->channels == page->channels)
        return file_write_at(&row_sorter->scratch, samples, size, offset);
    uint8_t *pixels = read_back(row_sorter, size, offset);
    if (!pixels)
        return -1;
    for (int x = 0; x < patch->region.width; x++)
        memcpy(pixels + x * pixel_bytes(page) + patch->channel * sample, samples + x * part, part);
    return file_write_at(&row_sorter->scratch, pixels, size, offset);
}

int b3d_row_sorter_put(void *context, const struct b3d_patch *patch)
{
    struct row_sorter *row_sorter = context;
    const struct page *page = &row_sorter->header->pages[patch->page];
    if (!row_sorter->page_offsets && patch->page == row_sorter->page &&
        patch->region.y == row_sorter->row && patch->region.width == page->width &&
        patch->channels == page->channels && patch->stride == row_bytes(page)) {
        /* A run may start at any byte, and the writer wants its samples aligned. */
        bytes_clear(&row_sorter->buffer);
        put_bytes(&row_sorter->buffer, patch->samples, patch->region.height * patch->stride);
        return row_sorter->buffer.failed
                   ? -1
                   : append(row_sorter, row_sorter->buffer.data, patch->region.height);
    }
    if (!row_sorter->page_offsets && open_scratch(row_sorter) != 0)
        return -1;
    for (int row = 0; row < patch->region.height; row++)
        if (set_row_aside(row_sorter, patch, row) != 0)
            return -1;
    return 0;
}

int b3d_row_sorter_finish(struct row_sorter *row_sorter)
{
    while (row_sorter->page_offsets && row_sorter->page <= row_sorter->pages.last) {
        const struct page *page = &row_sorter->header->pages[row_sorter->page];
        const int rows = MIN(b3d_rows_per_chunk(page), page->height - row_sorter->row);
        uint8_t *buffer = read_back(row_sorter, rows * row_bytes(page),
                                    offset_of(row_sorter, row_sorter->page, 0, row_sorter->row));
        if (!buffer || append(row_sorter, buffer, rows) != 0)
            return -1;
    }
    return writer_finish(row_sorter->writer);
}

void b3d_row_sorter_close(struct row_sorter *row_sorter)
{
    if (row_sorter->page_offsets && row_sorter->scratch.fd >= 0)
        close(row_sorter->scratch.fd);
    free(row_sorter->page_offsets);
    bytes_free(&row_sorter->buffer);
}
