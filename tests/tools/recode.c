/* recode.c: passes an image through the reader, and through the writer if it has an output.
 *
 * recode [-m MEMORY] [-p] INPUT                    the samples, little-endian; -p: a line a page
 * recode [-m MEMORY] [-c CODEC] [-f] INPUT OUTPUT  a TIFF or PNG copy; -f: with float samples */
#include "base/file.h"
#include "base/report.h"
#include "base/util.h"
#include "image/writer.h"

#include <endian.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STEP_BYTES = 1 << 23 };

static int put_rows(struct writer *writer, const struct page *page, bool as_float, void *samples,
                    int rows)
{
    const size_t bytes = rows * row_bytes(page), count = bytes / sample_info[page->type].bytes;
    if (!writer) {
        if (BYTE_ORDER == BIG_ENDIAN)
            swap_byte_order(samples, page->type, bytes);
        return file_write(STDOUT_FILENO, "standard output", samples, bytes);
    }
    if (!as_float)
        return writer_append(writer, samples, rows);
    float *floats = allocate(NULL, count, sizeof *floats);
    for (size_t i = 0; floats && i < count; i++)
        floats[i] = (float)sample_value(samples, page->type, i);
    const int status = floats ? writer_append(writer, floats, rows) : -1;
    free(floats);
    return status;
}

static int copy_pages(struct reader *reader, struct writer *writer, bool as_float)
{
    const struct image_info *info = reader_info(reader);
    int status = 0;
    for (size_t i = 0; i < info->page_count && status == 0; i++) {
        const struct page *page = &info->pages[i];
        const int step = (int)MIN(DIV_UP(STEP_BYTES, row_bytes(page)), (size_t)page->height);
        void *samples = malloc(step * row_bytes(page));
        status = samples ? 0 : fail(NULL, "out of memory");
        for (int y = 0; y < page->height && status == 0; y += step) {
            const struct region region = { 0, y, page->width, MIN(step, page->height - y) };
            status = reader_read(reader, i, region, samples);
            if (status == 0)
                status = put_rows(writer, page, as_float, samples, region.height);
        }
        free(samples);
    }
    return status;
}

static int write_copy(struct reader *reader, const char *path, enum compression compression,
                      bool as_float)
{
    const struct image_info *info = reader_info(reader);
    struct page *pages = allocate(path, info->page_count, sizeof *pages);
    if (!pages)
        return -1;
    for (size_t i = 0; i < info->page_count; i++) {
        pages[i] = info->pages[i];
        pages[i].type = as_float ? SAMPLE_F32 : pages[i].type;
    }
    const struct writer_plan plan = { .fd = open(path, O_RDWR | O_CREAT | O_TRUNC, 0666),
                                      .name = path,
                                      .path = path,
                                      .format = strstr(path, ".png") ? FORMAT_PNG : FORMAT_TIFF,
                                      .compression = compression,
                                      .source = reader,
                                      .pages = pages,
                                      .history = "recode 1.0" };
    struct writer *writer = writer_open(&plan);
    const int status =
        writer && copy_pages(reader, writer, as_float) == 0 ? writer_finish(writer) : -1;
    writer_close(writer);
    free(pages);
    return status;
}

static int list_pages(const struct image_info *info)
{
    for (const struct page *page = info->pages; page < info->pages + info->page_count; page++) {
        printf("%d %d %d %s series=%d c=%d z=%d t=%d", page->width, page->height, page->channels,
               sample_info[page->type].name, page->series, page->c, page->z, page->t);
        if (page->alpha >= 0)
            printf(" alpha=%d", page->alpha);
        if (page->has_nodata)
            printf(" nodata=%g", page->nodata);
        printf("%s%s%s%s\n", page->is_rgb ? " rgb" : "", page->is_iq ? " iq" : "",
               page->has_mask ? " mask" : "", info->from_microscope ? " microscope" : "");
    }
    return 0;
}

int main(int count, char **arguments)
{
    static const char *const codecs[] = { "none", "deflate", "zstd", "lzw" };
    enum compression compression = COMPRESS_LIKE_INPUT;
    size_t memory = 1 << 28;
    bool as_float = false, lists = false;
    for (int option; (option = getopt(count, arguments, "c:fm:p")) != -1;) {
        for (size_t i = 0; option == 'c' && i < ARRAY_LEN(codecs); i++)
            if (strcmp(optarg, codecs[i]) == 0)
                compression = (enum compression)i;
        if (option == 'm')
            memory = strtoull(optarg, NULL, 10);
        as_float |= option == 'f';
        lists |= option == 'p';
    }
    if (optind == count)
        return 2;
    report_setup("recode", VERBOSITY_NORMAL);
    struct reader *reader = reader_open(arguments[optind], memory);
    if (!reader)
        return 1;
    const char *output = arguments[optind + 1];
    const int status = output  ? write_copy(reader, output, compression, as_float)
                       : lists ? list_pages(reader_info(reader))
                               : copy_pages(reader, NULL, false);
    reader_close(reader);
    return status != 0;
}
