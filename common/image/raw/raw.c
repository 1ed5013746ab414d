/* raw.c: the backend for files of bare samples. */
#include "raw.h"

#include "base/parallel_write.h"
#include "image/backend.h"

#include <ctype.h>
#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct raw_file {
    struct page page;
    bool is_swapped; /* its byte order is not the host's */
};

static int read_samples(struct reader *reader, size_t page, struct region region, void *samples)
{
    (void)page;
    const struct raw_file *raw = reader->state;
    const size_t pixel = pixel_bytes(&raw->page);
    const struct raster raster = { .fd = reader->file.fd, .stride = row_bytes(&raw->page) };
    const struct byte_window window = { region.x * pixel, region.y, region.width * pixel,
                                        region.height };
    if (raster_get(&reader->file, &raster, window, samples, window.bytes) != 0)
        return -1;
    if (raw->is_swapped)
        swap_byte_order(samples, raw->page.type, window.bytes * window.rows);
    return 0;
}

struct reader *raw_reader_open(int fd, const char *name, const struct page *page,
                               bool is_big_endian)
{
    static const struct reader_backend backend = { .read = read_samples, .close = free };
    struct reader *reader = reader_new(name, &backend);
    struct raw_file *raw = reader ? allocate(name, 1, sizeof *raw) : NULL;
    if (!raw) {
        reader_close(reader);
        close(fd);
        return NULL;
    }
    *raw = (struct raw_file){ *page, is_big_endian != (BYTE_ORDER == BIG_ENDIAN) };
    reader->state = raw;
    reader->file.fd = fd;
    reader->info.file_bytes = reader->file.bytes = (uint64_t)lseek(fd, 0, SEEK_END);
    if (reader_set_pages(reader, &raw->page, 1) == 0)
        return reader;
    reader_close(reader);
    return NULL;
}

static int append(struct writer *writer, uint8_t *samples, size_t rows)
{
    const struct raw_file *source = writer->plan.source->state;
    const struct page *page = writer->plan.pages;
    const size_t bytes = rows * row_bytes(page);
    if (source->is_swapped)
        swap_byte_order(samples, page->type, bytes);
    return file_append(&writer->file, samples, bytes);
}

struct writer *raw_writer_open(const struct writer_plan *plan)
{
    static const struct writer_backend backend = { .append = append };
    return writer_open_as(plan, &backend);
}

long raw_header_number(const char *text, const char *key, long otherwise)
{
    for (const char *at = text; at && (at = strcasestr(at, key)); at++) {
        const char *start = at, *value = at + strlen(key);
        while (start > text && (isblank((unsigned char)start[-1]) || !isascii(start[-1])))
            start--; /* over an indent or a byte order mark */
        value += strspn(value, " \t\r\n=");
        if ((start == text || start[-1] == '\n' || start[-1] == '\r') &&
            isdigit((unsigned char)*value))
            return strtol(value, NULL, 10);
    }
    return otherwise;
}
