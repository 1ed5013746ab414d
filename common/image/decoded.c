/* decoded.c: the part of a backend that serves decoded rows and their metadata. */
#include "decoded.h"

#include "image/metadata/series.h"

#include <stdlib.h>

struct decoded_image *decoded_new(struct reader *reader, size_t page_count)
{
    struct decoded_image *image = reader->state =
        allocate(reader->info.name, 1, sizeof *image + page_count * sizeof *image->pages);
    if (image)
        image->pixels.fd = -1;
    return image;
}

int decoded_set_page(struct reader *reader, uint32_t width, uint32_t height, int channels,
                     enum sample_type type)
{
    struct decoded_image *image = reader->state;
    if (reader_check_size(reader, width, height, channels * sample_info[type].bytes) != 0)
        return -1;
    const bool has_alpha = channels % 2 == 0;
    image->pages[0] = (struct page){ .width = (int)width,
                                     .height = (int)height,
                                     .channels = channels,
                                     .type = type,
                                     .is_rgb = channels >= 3,
                                     .alpha = has_alpha ? channels - 1 : -1 };
    return reader_set_pages(reader, image->pages, 1);
}

int decoded_read(struct reader *reader, size_t page, struct region region, void *samples)
{
    const struct decoded_image *image = reader->state;
    const size_t pixel = pixel_bytes(&image->pages[page]);
    const struct byte_window window = { region.x * pixel, region.y, region.width * pixel,
                                        region.height };
    return raster_get(&reader->file, &image->pixels, window, samples, window.bytes);
}

int decoded_metadata(struct reader *reader, size_t page, struct metadata *metadata)
{
    (void)page;
    const struct decoded_image *image = reader->state;
    return metadata_copy(reader->info.name, metadata, &image->metadata);
}

void decoded_close(void *state)
{
    struct decoded_image *image = state;
    raster_free(&image->pixels);
    metadata_free(&image->metadata);
    free(image);
}

struct reader *reader_without_pixels(const char *name, enum image_format format,
                                     const struct page *page, size_t count,
                                     const struct metadata *metadata)
{
    static const struct reader_backend backend = { .read = decoded_read,
                                                   .metadata = decoded_metadata,
                                                   .close = decoded_close };
    struct reader *reader = reader_new(name, &backend);
    struct decoded_image *image = reader ? decoded_new(reader, count) : NULL;
    if (image) {
        reader->info.format = format;
        for (size_t i = 0; i < count; i++) {
            image->pages[i] = *page;
            image->pages[i].t = (int)i;
        }
        if (reader_set_pages(reader, image->pages, count) == 0 &&
            metadata_copy(name, &image->metadata, metadata) == 0 &&
            series_take_metadata(name, reader->series, metadata) == 0)
            return reader;
    }
    reader_close(reader);
    return NULL;
}
