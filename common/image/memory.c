/* memory.c: the backend for arrays in memory. */
#include "memory.h"

#include "backend.h"

#include <stdlib.h>
#include <string.h>

struct page_arrays {
    const uint8_t *samples, *mask;
};

static int copy_region(void *to, const uint8_t *from, size_t width, size_t pixel,
                       struct region region)
{
    for (int y = region.y; y < region.y + region.height; y++)
        to = mempcpy(to, from + (y * width + region.x) * pixel, region.width * pixel);
    return 0;
}

static int read_samples(struct reader *reader, size_t page, struct region region, void *samples)
{
    const struct page_arrays *arrays = reader->state;
    const struct page *shape = &reader->info.pages[page];
    return copy_region(samples, arrays[page].samples, shape->width, pixel_bytes(shape), region);
}

static int read_mask(struct reader *reader, size_t page, struct region region, uint8_t *mask)
{
    const struct page_arrays *arrays = reader->state;
    return copy_region(mask, arrays[page].mask, reader->info.pages[page].width, 1, region);
}

struct reader *memory_reader_open(const char *name, const struct page *pages, size_t count,
                                  const void *samples, const uint8_t *masks)
{
    static const struct reader_backend backend = { .read = read_samples,
                                                   .read_mask = read_mask,
                                                   .close = free };
    struct reader *reader = reader_new(name, &backend);
    struct page_arrays *arrays = reader ? allocate(name, count, sizeof *arrays) : NULL;
    if (reader)
        reader->state = arrays;
    if (!arrays || reader_set_pages(reader, pages, count) != 0) {
        reader_close(reader);
        return NULL;
    }
    struct page_arrays next = { samples, masks };
    for (size_t i = 0; i < count; i++) {
        arrays[i] = next;
        next.samples += row_bytes(&pages[i]) * pages[i].height;
        if (masks)
            next.mask += (size_t)pages[i].width * pages[i].height;
    }
    return reader;
}

/* The writer's state is the place of the next row. */
static int append(struct writer *writer, uint8_t *samples, size_t rows)
{
    writer->state =
        mempcpy(writer->state, samples, rows * row_bytes(&writer->plan.pages[writer->page]));
    return 0;
}

struct writer *memory_writer_open(const struct page *pages, size_t count, void *samples)
{
    static const struct writer_backend backend = { .append = append };
    const struct writer_plan plan = {
        .fd = -1, .name = "memory", .pages = pages, .page_count = count
    };
    struct writer *writer = writer_open_as(&plan, &backend);
    if (writer)
        writer->state = samples;
    return writer;
}
