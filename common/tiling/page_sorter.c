/* page_sorter.c: hands rows that are made ahead of their turn to a writer, which takes pages in
 * order. */
#include "page_sorter.h"

#include "base/file.h"
#include "base/util.h"

#include <string.h>
#include <unistd.h>

enum { COPY_BYTES = 4 << 20 }; /* that are read back from the scratch file at a time */

struct waiting_page {
    int rows;         /* that have come */
    uint8_t *samples; /* if it waits in memory */
    size_t slot;      /* or else its place in the scratch file */
};

struct page_sorter {
    struct writer *writer;
    const struct page *pages;
    struct waiting_page *waiting;
    size_t page_count, next; /* all rows of the next page that have come are with the writer */
    size_t memory_left;
    struct file scratch;
    size_t slot_bytes, slot_count;
    size_t *free_slots, free_count;
};

static size_t page_bytes(const struct page *page)
{
    return row_bytes(page) * page->height;
}

static int write_from_scratch(struct page_sorter *sorter, const struct waiting_page *waiting)
{
    const size_t bytes = row_bytes(&sorter->pages[sorter->next]);
    const int step = (int)DIV_UP(COPY_BYTES, bytes);
    void *rows = allocate(SCRATCH_NAME, step, bytes);
    int status = rows ? 0 : -1;
    for (int y = 0; y < waiting->rows && status == 0; y += step) {
        const int count = MIN(step, waiting->rows - y);
        if (file_read_at(&sorter->scratch, rows, count * bytes,
                         waiting->slot * sorter->slot_bytes + y * bytes) != 0 ||
            writer_append(sorter->writer, rows, count) != 0)
            status = -1;
    }
    free(rows);
    sorter->free_slots[sorter->free_count++] = waiting->slot;
    return status;
}

/* Writes what waits of the pages from the next on, until one is not whole. */
static int catch_up(struct page_sorter *sorter)
{
    for (; sorter->next < sorter->page_count; sorter->next++) {
        const struct page *page = &sorter->pages[sorter->next];
        struct waiting_page *waiting = &sorter->waiting[sorter->next];
        if (waiting->samples) {
            if (writer_append(sorter->writer, waiting->samples, waiting->rows) != 0)
                return -1;
            free(waiting->samples);
            waiting->samples = NULL;
            sorter->memory_left += page_bytes(page);
        } else if (waiting->rows > 0 && write_from_scratch(sorter, waiting) != 0) {
            return -1;
        }
        if (!page->is_skipped && waiting->rows < page->height)
            break;
    }
    return 0;
}

static int find_room(struct page_sorter *sorter, struct waiting_page *waiting, size_t bytes)
{
    if (bytes <= sorter->memory_left) {
        sorter->memory_left -= bytes;
        waiting->samples = allocate(NULL, bytes, 1);
        return waiting->samples ? 0 : -1;
    }
    if (sorter->scratch.fd < 0 && (sorter->scratch.fd = file_open_scratch(SCRATCH_NAME)) < 0)
        return -1;
    waiting->slot =
        sorter->free_count ? sorter->free_slots[--sorter->free_count] : sorter->slot_count++;
    return 0;
}

int page_sorter_append(struct page_sorter *sorter, size_t page, void *samples, int rows)
{
    const struct page *shape = &sorter->pages[page];
    struct waiting_page *waiting = &sorter->waiting[page];
    if (shape->is_skipped)
        return 0;
    const size_t offset = waiting->rows * row_bytes(shape), bytes = rows * row_bytes(shape);
    waiting->rows += rows;
    if (page == sorter->next) {
        if (writer_append(sorter->writer, samples, rows) != 0)
            return -1;
        if (waiting->rows < shape->height)
            return 0;
        sorter->next++;
        return catch_up(sorter);
    }
    if (offset == 0 && find_room(sorter, waiting, page_bytes(shape)) != 0)
        return -1;
    if (!waiting->samples)
        return file_write_at(&sorter->scratch, samples, bytes,
                             waiting->slot * sorter->slot_bytes + offset);
    memcpy(waiting->samples + offset, samples, bytes);
    return 0;
}

struct page_sorter *page_sorter_open(struct writer *writer, size_t page_count, size_t memory)
{
    struct page_sorter *sorter = allocate(NULL, 1, sizeof *sorter);
    if (!sorter)
        return NULL;
    *sorter = (struct page_sorter){ .writer = writer,
                                    .pages = writer_pages(writer),
                                    .waiting = allocate(NULL, page_count, sizeof *sorter->waiting),
                                    .page_count = page_count,
                                    .memory_left = memory,
                                    .scratch = { .fd = -1, .name = SCRATCH_NAME },
                                    .free_slots = allocate(NULL, page_count, sizeof(size_t)) };
    for (size_t i = 0; i < page_count; i++)
        sorter->slot_bytes = MAX(sorter->slot_bytes, page_bytes(&sorter->pages[i]));
    if (sorter->waiting && sorter->free_slots && catch_up(sorter) == 0)
        return sorter;
    page_sorter_close(sorter);
    return NULL;
}

void page_sorter_close(struct page_sorter *sorter)
{
    if (!sorter)
        return;
    for (size_t i = 0; sorter->waiting && i < sorter->page_count; i++)
        free(sorter->waiting[i].samples);
    if (sorter->scratch.fd >= 0)
        close(sorter->scratch.fd);
    free(sorter->waiting);
    free(sorter->free_slots);
    free(sorter);
}
