/* mosaic.c: a large image or stack, made quickly from copies of a small one's first page.
 *
 * mosaic INPUT WIDTH HEIGHT PAGES OUTPUT [slices]
 *
 * Neighbouring copies and pages start at different rows, so that no compressor sees a repeat. With
 * `slices`, the pages are the input's own, in turn and all placed alike, as a volume needs. */
#include "base/report.h"
#include "base/util.h"
#include "image/writer.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

enum { BAND_BYTES = 1 << 22 };

static void fill_row(char *row, const struct page *to, const char *samples, const struct page *from,
                     size_t y)
{
    for (size_t at = 0, copy = 0; at < row_bytes(to); at += row_bytes(from), copy++)
        memcpy(row + at, samples + (y + 331 * copy) % (size_t)from->height * row_bytes(from),
               MIN(row_bytes(from), row_bytes(to) - at));
}

static int write_pages(const struct writer_plan *plan, struct reader *reader, bool has_slices,
                       char *samples)
{
    const struct image_info *info = reader_info(reader);
    const struct page *from = info->pages, *to = plan->pages;
    const int step = (int)DIV_UP(BAND_BYTES, row_bytes(to));
    char *band = allocate(NULL, (size_t)step, row_bytes(to));
    struct writer *writer = band ? writer_open(plan) : NULL;
    int status = writer ? 0 : -1;
    for (size_t page = 0; page < plan->page_count; page++) {
        if (status == 0 && (has_slices || page == 0))
            status = reader_read(reader, page % info->page_count,
                                 (struct region){ 0, 0, from->width, from->height }, samples);
        for (int top = 0; top < to->height && status == 0; top += step) {
            const int rows = MIN(step, to->height - top);
            for (int y = 0; y < rows; y++)
                fill_row(band + y * row_bytes(to), to, samples, from,
                         (has_slices ? 0 : 257 * page) + top + y);
            status = writer_append(writer, band, rows);
        }
    }
    status = status || writer_finish(writer);
    writer_close(writer);
    free(band);
    return status;
}

int main(int argc, char **argv)
{
    report_setup("mosaic", VERBOSITY_NORMAL);
    struct reader *reader = argc == 6 || argc == 7 ? reader_open(argv[1], 1 << 28) : NULL;
    if (!reader)
        return EXIT_FAILURE;
    const struct page *from = reader_info(reader)->pages;
    const size_t count = strtoul(argv[4], NULL, 10);
    struct page *pages = allocate(NULL, count, sizeof *pages);
    char *samples = allocate(NULL, (size_t)from->height, row_bytes(from));
    for (size_t i = 0; pages && i < count; i++) {
        pages[i] = *from;
        pages[i].width = (int)strtol(argv[2], NULL, 10);
        pages[i].height = (int)strtol(argv[3], NULL, 10);
    }
    const struct writer_plan plan = { .fd = open(argv[5], O_RDWR | O_CREAT | O_TRUNC, 0666),
                                      .name = argv[5],
                                      .format = strstr(argv[5], ".png") ? FORMAT_PNG : FORMAT_TIFF,
                                      .pages = pages,
                                      .page_count = count };
    const bool failed = !pages || !samples || write_pages(&plan, reader, argc == 7, samples);
    free(samples);
    free(pages);
    reader_close(reader);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
