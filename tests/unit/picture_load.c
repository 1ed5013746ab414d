/* picture_load.c: reads a whole image. */
#include "picture.h"

#include "base/report.h"
#include "image/reader.h"

#include <stdlib.h>

enum { READER_MEMORY = 1 << 30 };

static int load_page(struct picture *picture, struct reader *reader, int index)
{
    const struct image_info *info = reader_info(reader);
    const struct page *page = &info->pages[index];
    if (page->width != picture->width || page->height != picture->height ||
        page->channels != picture->channels || sample_info[page->type].is_complex)
        return fail(info->name, "pages must be alike, and samples real");
    void *samples = allocate(info->name, page->height, row_bytes(page));
    const struct region whole = { 0, 0, page->width, page->height };
    const int status = samples ? reader_read(reader, index, whole, samples) : -1;
    const size_t count = picture_size(picture) / picture->pages;
    for (size_t i = 0; i < count && status == 0; i++)
        picture->values[index * count + i] = (float)sample_value(samples, page->type, i);
    free(samples);
    return status;
}

int picture_load(struct picture *picture, const char *path)
{
    struct reader *reader = reader_open(path, READER_MEMORY);
    if (!reader)
        return -1;
    const struct image_info *info = reader_info(reader);
    const struct page *first = info->pages;
    *picture = (struct picture){ .width = first->width,
                                 .height = first->height,
                                 .channels = first->channels,
                                 .pages = (int)info->page_count,
                                 .type = first->type };
    picture->values = allocate(path, picture_size(picture), sizeof(float));
    int status = picture->values ? 0 : -1;
    for (int i = 0; i < picture->pages && status == 0; i++)
        status = load_page(picture, reader, i);
    reader_close(reader);
    return status;
}
