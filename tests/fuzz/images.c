/* images.c: all that a tool may do with an image, for the targets that make one. */
#include "b3d-compress/core/storage.h"
#include "base/util.h"
#include "fuzz.h"
#include "image/writer.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MEMORY = 16 << 20, PAGES_TRIED = 16, PAGE_BYTES = 1 << 16 };

static bool is_small(const struct image_info *info)
{
    for (size_t i = 0; i < info->page_count; i++)
        if (row_bytes(&info->pages[i]) > PAGE_BYTES / (size_t)info->pages[i].height)
            return false;
    return info->page_count <= PAGES_TRIED;
}

static void rewrite(struct reader *reader, int scale)
{
    static uint8_t samples[4 * PAGE_BYTES];
    const struct image_info *info = reader_info(reader);
    struct page pages[PAGES_TRIED];
    for (size_t i = 0; i < info->page_count; i++) {
        pages[i] = info->pages[i];
        pages[i].width *= scale;
        pages[i].height *= scale;
    }
    const struct writer_plan plan = { .fd = memfd_create("output", 0),
                                      .name = "output",
                                      .path = "output.ome.tif",
                                      .format =
                                          info->format == FORMAT_TIFF ? FORMAT_TIFF : FORMAT_PNG,
                                      .compression = COMPRESS_NONE,
                                      .source = reader,
                                      .pages = pages,
                                      .history = "fuzz" };
    struct writer *writer = writer_open(&plan);
    int status = writer ? 0 : -1;
    for (size_t i = 0; i < info->page_count && status == 0; i++) {
        const struct region whole = { 0, 0, info->pages[i].width, info->pages[i].height };
        status = reader_read(reader, i, whole, samples) ||
                 writer_append(writer, samples, pages[i].height);
    }
    if (status == 0)
        writer_finish(writer);
    writer_close(writer);
    close(plan.fd);
}

void exercise_image(const char *path)
{
    struct reader *reader = reader_open(path, MEMORY);
    if (!reader)
        return;
    for (size_t i = 0; i < MIN(reader_info(reader)->page_count, PAGES_TRIED); i++) {
        struct b3d_storage storage;
        b3d_reader_storage(reader, i, &storage);
        free(storage.extents);
    }
    b3d_reader_recoding_obstacle(reader);
    b3d_reader_editing_obstacle(reader, NULL, 0);
    for (int scale = 1; scale <= 2 && is_small(reader_info(reader)); scale++)
        rewrite(reader, scale);
    reader_close(reader);
}
