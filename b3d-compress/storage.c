/* storage.c: where a file keeps its pixels, and whether it holds more than the writer carries. */
#include "storage.h"

#include "imagej.h"
#include "png_chunks.h"
#include "tiff_entries.h"
#include "tiff_reader.h"

#include <stdlib.h>
#include <string.h>

/* Writers pad what they align. More bytes than this, outside any tag or chunk, may mean something.
 */
enum { PADDING_BYTES = 48 };

static int list_chunks(struct tiff_reader *tiff, const struct tiff_layout *layout,
                       struct storage *storage)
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

int reader_fd(const struct reader *reader)
{
    return reader->file.fd;
}

int reader_storage(struct reader *reader, size_t page, struct storage *storage)
{
    const struct page *shape = &reader->info.pages[page];
    *storage = (struct storage){ .is_compressed = true,
                                 .bits = 8 * (int)sample_info[shape->type].bytes,
                                 .piece_width = shape->width,
                                 .piece_height = shape->height };
    if (reader->info.format == FORMAT_PNG)
        return png_list_data(&reader->file, &storage->extents, &storage->count);
    if (!reader->tiff)
        return 0;
    const struct tiff_layout *layout = &reader->tiff->layouts[page];
    *storage = (struct storage){ .is_plain = layout->is_direct && layout->bits % 8 == 0,
                                 .is_compressed = layout->compression != COMPRESSION_NONE,
                                 .is_big_endian = reader->tiff->is_big_endian,
                                 .is_planar = layout->planes > 1,
                                 .is_palette = layout->palette != NULL,
                                 .is_tiled = layout->is_tiled,
                                 .bits = layout->bits,
                                 .piece_width = layout->chunk_width,
                                 .piece_height = layout->chunk_height,
                                 .count = chunks_in_plane(layout) * layout->planes };
    storage->extents = allocate(reader->file.name, storage->count, sizeof *storage->extents);
    return storage->extents ? list_chunks(reader->tiff, layout, storage) : -1;
}

static bool is_carried(struct image_file *file, const struct tiff_entry *entry,
                       const struct field *field, int type)
{
    if (type != TIFF_ASCII || entry->type != TIFF_ASCII)
        return entry->type == type && entry->bytes == field->bytes;
    if (entry->bytes > file->bytes)
        return false;
    /* libtiff ends some texts at their first zero. */
    char *text = allocate(file->name, entry->bytes, 1);
    bool is_whole = text && file_read_at(file, text, entry->bytes, entry->place) == 0;
    for (size_t i = 0; i < entry->bytes && is_whole; i++)
        is_whole = text[i] == (i < field->bytes ? field->data[i] : 0);
    free(text);
    return is_whole;
}

static bool survives(struct image_file *file, const struct tiff_entries *entries,
                     const struct tiff_entry *entry, const struct metadata *metadata)
{
    switch (entry->tag) {
    case TIFFTAG_SUBFILETYPE:
        return tiff_entry_number(entries, entry) == 0;
    case TIFFTAG_PHOTOMETRIC:
        return tiff_entry_number(entries, entry) == (uint64_t)metadata->photometric;
    case TIFFTAG_ORIENTATION:
        return metadata->orientation != 0;
    case TIFFTAG_XRESOLUTION:
    case TIFFTAG_YRESOLUTION:
        return entry->type == TIFF_RATIONAL && metadata_has_resolution(metadata);
    case TIFFTAG_RESOLUTIONUNIT:
    case TIFFTAG_IMAGEWIDTH:
    case TIFFTAG_IMAGELENGTH:
    case TIFFTAG_BITSPERSAMPLE:
    case TIFFTAG_COMPRESSION:
    case TIFFTAG_FILLORDER:
    case TIFFTAG_STRIPOFFSETS:
    case TIFFTAG_SAMPLESPERPIXEL:
    case TIFFTAG_ROWSPERSTRIP:
    case TIFFTAG_STRIPBYTECOUNTS:
    case TIFFTAG_PLANARCONFIG:
    case TIFFTAG_PREDICTOR:
    case TIFFTAG_TILEWIDTH:
    case TIFFTAG_TILELENGTH:
    case TIFFTAG_TILEOFFSETS:
    case TIFFTAG_TILEBYTECOUNTS:
    case TIFFTAG_SAMPLEFORMAT:
        return true;
    default:
        for (enum field_id id = 0; id < FIELDS; id++)
            if (entry->tag != 0 && field_info[id].tiff_tag == entry->tag)
                return is_carried(file, entry, &metadata->fields[id], field_info[id].tiff_type);
        return false;
    }
}

static const char *find_coding_loss(const struct tiff_layout *layout)
{
    if (layout->is_implied)
        return "planes that share a directory";
    if (layout->palette || layout->is_ycbcr)
        return "a palette or YCbCr samples";
    if (layout->bits % 8 != 0)
        return "the bit depth";
    if (!tiff_keeps_compression(layout->compression) && layout->compression != COMPRESSION_DEFLATE)
        return "the kind of compression";
    return NULL;
}

/* Adds to *accounted the bytes of the page's directory, tags and chunks. */
static const char *find_page_loss(struct reader *reader, size_t page, uint64_t *accounted)
{
    const struct tiff_reader *tiff = reader->tiff;
    struct tiff_entries entries = { .is_big_endian = tiff->is_big_endian,
                                    .is_bigtiff = tiff->is_bigtiff };
    struct metadata metadata;
    struct storage storage = { 0 };
    const char *loss = NULL;
    if (reader_metadata(reader, page, &metadata) != 0 ||
        reader_storage(reader, page, &storage) != 0 ||
        tiff_entries_load(&reader->file, tiff->layouts[page].directory, &entries) != 0)
        loss = "what cannot be read";
    for (size_t i = 0; i < entries.count && !loss; i++) {
        const struct tiff_entry *entry = &entries.items[i];
        if (tiff_entry_find(&entries, entry->tag) != entry ||
            !survives(&reader->file, &entries, entry, &metadata))
            loss = "a tag that the writer does not carry";
        *accounted += entry->is_inline ? 0 : entry->bytes;
    }
    const char *description = metadata.fields[FIELD_DESCRIPTION].data;
    if (!loss && page == 0 && imagej_recognises(description) &&
        !imagej_describes(description, tiff->pages, tiff->count))
        loss = "an ImageJ description that does not fit the pages";
    for (size_t i = 0; i < storage.count && !loss; i++) {
        if (storage.extents[i].bytes == 0)
            loss = "the gaps of a sparse file";
        *accounted += storage.extents[i].bytes;
    }
    *accounted += tiff_entries_bytes(&entries) + PADDING_BYTES;
    free(storage.extents);
    free(entries.items);
    metadata_free(&metadata);
    return loss;
}

const char *reader_recoding_loss(struct reader *reader)
{
    if (reader->info.format == FORMAT_JPEG)
        return "the JPEG coding";
    if (reader->info.format == FORMAT_PNG)
        return png_recoding_loss(&reader->file);
    const struct tiff_reader *tiff = reader->tiff;
    if (tiff->directory_count > tiff->count)
        return "masks, overviews or thumbnails";
    uint64_t accounted = PADDING_BYTES;
    for (size_t page = 0; page < tiff->count; page++) {
        const char *loss = find_coding_loss(&tiff->layouts[page]);
        if (loss || (loss = find_page_loss(reader, page, &accounted)))
            return loss;
    }
    return accounted < reader->file.bytes ? "data outside any tag or strip" : NULL;
}
