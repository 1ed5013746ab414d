/* storage.c: where a file keeps its pixels, and whether they can be replaced. */
#include "storage.h"

#include "image/png/png_chunks.h"
#include "image/skeleton.h"
#include "tiff_map.h"

#include <stdlib.h>

static int list_chunks(struct tiff_reader *tiff, const struct tiff_layout *layout,
                       struct b3d_storage *storage)
{
    struct tiff_stream *stream = NULL;
    if (!layout->is_direct && !(stream = tiff_borrow_stream(tiff, layout->directory)))
        return -1;
    for (size_t i = 0; i < storage->count; i++) {
        struct extent *extent = &storage->extents[i];
        if (stream) {
            extent->offset = TIFFGetStrileOffset(stream->tiff, i);
            extent->bytes = TIFFGetStrileByteCount(stream->tiff, i);
        } else {
            extent->offset = direct_offset(layout, i);
            extent->bytes =
                extent->offset ? (uint64_t)chunk_rows(layout, i) * chunk_stride(layout) : 0;
        }
    }
    if (stream)
        tiff_return_stream(tiff, stream);
    return 0;
}

int b3d_reader_storage(struct reader *reader, size_t page, struct b3d_storage *storage)
{
    struct tiff_reader *tiff = tiff_reader_of(reader);
    const struct page *shape = &reader->info.pages[page];
    *storage = (struct b3d_storage){ .bits = 8 * (int)sample_info[shape->type].bytes,
                                     .piece_width = shape->width,
                                     .piece_height = shape->height };
    if (reader->info.format == FORMAT_PNG)
        return png_list_data(&reader->file, &storage->extents, &storage->count);
    if (!tiff)
        return 0;
    const struct tiff_layout *layout = &tiff->layouts[page];
    *storage = (struct b3d_storage){ .is_big_endian = tiff->is_big_endian,
                                     .is_planar = layout->planes > 1,
                                     .is_palette = layout->palette != NULL,
                                     .is_tiled = layout->is_tiled,
                                     .bits = layout->bits,
                                     .piece_width = layout->chunk_width,
                                     .piece_height = layout->chunk_height,
                                     .count = chunks_in_plane(layout) * layout->planes };
    storage->extents = allocate(reader->file.name, storage->count, sizeof *storage->extents);
    return storage->extents ? list_chunks(tiff, layout, storage) : -1;
}

const char *b3d_reader_recoding_obstacle(struct reader *reader)
{
    struct tiff_reader *tiff = tiff_reader_of(reader);
    if (reader->info.format == FORMAT_JPEG)
        return "it is a JPEG";
    return tiff ? b3d_tiff_recoding_obstacle(tiff, NULL) : png_recoding_obstacle(&reader->file);
}

const char *b3d_reader_editing_obstacle(struct reader *reader, const struct extent *pixels,
                                        size_t count)
{
    struct tiff_reader *tiff = tiff_reader_of(reader);
    return tiff ? b3d_tiff_editing_obstacle(tiff, pixels, count) : NULL;
}

bool b3d_reader_is_compressed(const struct reader *reader)
{
    const struct tiff_reader *tiff = tiff_reader_of(reader);
    for (size_t page = 0; tiff && page < tiff->count; page++)
        if (tiff->layouts[page].compression != COMPRESSION_NONE)
            return true;
    return !tiff;
}

bool b3d_reader_is_plain(const struct reader *reader, size_t page)
{
    const struct tiff_reader *tiff = tiff_reader_of(reader);
    const struct tiff_layout *layout = tiff ? &tiff->layouts[page] : NULL;
    return layout && layout->is_direct && layout->bits % 8 == 0;
}

bool b3d_has_pages_of(const struct reader *reader, const struct b3d_header *header)
{
    const struct image_info *info = reader_info(reader);
    if (info->page_count != header->page_count)
        return false;
    for (size_t i = 0; i < info->page_count; i++)
        if (!same_shape(&info->pages[i], &header->pages[i]))
            return false;
    return true;
}

struct reader *b3d_open_skeleton_of(const struct b3d_header *header, struct file *skeleton,
                                    const char *name, size_t memory)
{
    struct reader *reader = skeleton_open(skeleton, header->file_bytes, name, memory);
    if (!reader || b3d_has_pages_of(reader, header))
        return reader;
    fail(name, "its metadata do not fit its pages; extract those with -d --pages");
    reader_close(reader);
    return NULL;
}
