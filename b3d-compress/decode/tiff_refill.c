/* tiff_refill.c: puts pixels back into a TIFF file that has all its other bytes.
 *
 * Each chunk is compressed with the codec, predictor and byte order that its directory names. It
 * goes into the hole that it and its neighbours left, or to the end of the file if that is full.
 * Only the lists of offsets and sizes are then rewritten. */
#include "tiff_refill.h"

#include "b3d-compress/core/tiff_map.h"
#include "base/file.h"
#include "image/tiff/tiff_writer.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A chunk that does not fit leaves its room unused. Where that would be over this part of a hole,
 * the chunk is compressed harder first. */
enum { WASTED_SHARE = 3 };

/* Chunks that lay end to end. */
struct hole {
    uint64_t start, end;
    uint64_t next; /* where the next chunk goes; only store_chunk() uses it */
};

struct refill {
    struct tiff_reader *source;
    struct hole *holes; /* in the order of the file */
    size_t hole_count;
    bool is_tight; /* the file could pass 4 GiB unless its chunks fit */
};

static struct refill *refill_of(const struct writer *writer)
{
    return ((struct tiff_writer *)writer->state)->extension;
}

static size_t chunk_count(const struct tiff_image *image)
{
    return chunks_in_plane(&image->layout) * image->layout.planes;
}

static int load_page(struct tiff_reader *source, size_t page, struct tiff_image *image)
{
    struct chunk_tags tags;
    if (b3d_chunk_tags_load(source, source->layouts[page].directory, &tags) == 0) {
        image->layout = b3d_listed_layout(&source->layouts[page], &tags);
        image->chunks = b3d_chunk_tags_extents(source, &tags);
    }
    if (image->layout.compression == COMPRESSION_DEFLATE) /* an older code for the same codec */
        image->layout.compression = COMPRESSION_ADOBE_DEFLATE;
    free(tags.entries.items);
    return image->chunks ? 0 : -1;
}

static int compare_holes(const void *left, const void *right)
{
    const struct hole *a = left, *b = right;
    return (a->start >= b->end) - (a->end <= b->start);
}

static int find_holes(struct writer *writer)
{
    const struct tiff_writer *tiff = writer->state;
    struct refill *refill = refill_of(writer);
    size_t count = 0;
    for (size_t page = 0; page < tiff->count; page++)
        count += chunk_count(&tiff->pages[page]);
    struct hole *holes = refill->holes = allocate(writer->file.name, count, sizeof *holes);
    if (!holes)
        return -1;
    count = 0;
    for (const struct tiff_image *image = tiff->pages; image < tiff->pages + tiff->count; image++)
        for (const struct extent *old = image->chunks; old < image->chunks + chunk_count(image);
             old++)
            if (old->bytes > 0)
                holes[count++] =
                    (struct hole){ old->offset, old->offset + old->bytes, old->offset };
    qsort(holes, count, sizeof *holes, compare_holes);
    for (size_t i = 0; i < count; i++)
        if (i > 0 && holes[refill->hole_count - 1].end == holes[i].start)
            holes[refill->hole_count - 1].end = holes[i].end;
        else
            holes[refill->hole_count++] = holes[i];
    /* A hole that ends the file is no limit: its chunks are appended from its start. */
    if (count > 0 && holes[refill->hole_count - 1].end == writer->file.bytes)
        writer->file.bytes = holes[--refill->hole_count].start;
    return 0;
}

/* The old place of a piece, until it is stored. A sparse file's absent chunks have no bytes. */
static struct extent *place_of(const struct strip_piece *piece)
{
    struct tiff_image *image = piece->strip->layout.image;
    return &image->chunks[tiff_chunk_index(&image->layout, piece)];
}

static struct hole *hole_of(const struct refill *refill, const struct extent *old)
{
    const struct hole key = { old->offset, old->offset + old->bytes, 0 };
    return bsearch(&key, refill->holes, refill->hole_count, sizeof key, compare_holes);
}

static int compress_chunk(void *context, struct strip_piece *piece)
{
    const struct refill *refill = refill_of(context);
    const struct extent *old = place_of(piece);
    if (old->bytes == 0)
        return 0;
    const struct hole *hole = hole_of(refill, old);
    const bool should_fit =
        refill->is_tight || (hole && old->bytes > (hole->end - hole->start) / WASTED_SHARE);
    return tiff_compress_within(context, piece, should_fit ? old->bytes : UINT64_MAX);
}

static int store_chunk(void *context, const struct strip_piece *piece)
{
    struct writer *writer = context;
    struct extent *place = place_of(piece);
    if (place->bytes == 0)
        return 0;
    struct hole *hole = hole_of(refill_of(writer), place);
    if (!hole || piece->coded.bytes > hole->end - hole->next)
        return tiff_store_chunk(writer, piece);
    *place = (struct extent){ hole->next, piece->coded.bytes };
    hole->next += place->bytes;
    return file_write_at(&writer->file, piece->memory + piece->coded.offset, place->bytes,
                         place->offset);
}

static int open_refill(struct writer *writer)
{
    struct tiff_reader *source = tiff_reader_of(writer->plan.source);
    static const struct strip_coder coder = { compress_chunk, store_chunk };
    struct tiff_writer *tiff = tiff_writer_new(writer, &coder);
    if (!tiff || !(tiff->extension = allocate(writer->file.name, 1, sizeof(struct refill))))
        return -1;
    tiff->is_big_endian = source->is_big_endian;
    uint64_t largest = writer->file.bytes = source->reader->file.bytes;
    for (size_t page = 0; page < tiff->count; page++) {
        if (load_page(source, page, &tiff->pages[page]) != 0)
            return -1;
        largest += row_bytes(&source->pages[page]) * source->pages[page].height;
    }
    *refill_of(writer) =
        (struct refill){ source, .is_tight = !source->is_bigtiff && largest > UINT32_MAX };
    return find_holes(writer);
}

static int append(struct writer *writer, uint8_t *samples, size_t rows)
{
    struct tiff_writer *tiff = writer->state;
    return tiff_queue_rows(writer, &tiff->pages[writer->page], samples, writer->row, rows);
}

/* Rewrites a list where it is, or appends it with a wider type if its values have outgrown that. */
static int store_list(struct writer *writer, const struct tiff_entries *entries,
                      struct tiff_entry *entry, const struct extent *chunks, bool of_offsets)
{
    struct file *file = &writer->file;
    const int word = tiff_word_bytes(entries);
    uint64_t largest = 0;
    for (size_t i = 0; i < entry->count; i++)
        largest = MAX(largest, of_offsets ? chunks[i].offset : chunks[i].bytes);
    if (!entries->is_bigtiff && MAX(largest, file->bytes + word * entry->count) > UINT32_MAX)
        return file_fail(file, "its pixels no longer fit in 4 GiB; extract them with -d --pages");
    int width = TIFFDataWidth(entry->type);
    if (width < word && largest >> 8 * width) {
        width = word;
        entry->type = entries->is_bigtiff ? TIFF_LONG8 : TIFF_LONG;
        entry->is_inline = entry->count == 1;
        if (!entry->is_inline) {
            entry->place = ROUND_UP(file->bytes, 2);
            file->bytes = entry->place + entry->count * width;
            number_to_bytes(entries->is_big_endian, entry->value, word, entry->place);
        }
    }
    uint8_t *values = allocate(file->name, entry->count, width);
    if (!values)
        return -1;
    for (size_t i = 0; i < entry->count; i++)
        number_to_bytes(entries->is_big_endian, values + i * width, width,
                        of_offsets ? chunks[i].offset : chunks[i].bytes);
    int status = 0;
    if (entry->is_inline)
        memcpy(entry->value, values, entry->count * width);
    else
        status = file_write_at(file, values, entry->count * width, entry->place);
    free(values);
    return status;
}

static int store_lists(struct writer *writer, const struct tiff_image *image)
{
    struct chunk_tags tags;
    const int status =
        b3d_chunk_tags_load(refill_of(writer)->source, image->layout.directory, &tags) ||
        store_list(writer, &tags.entries, tags.offsets, image->chunks, true) ||
        store_list(writer, &tags.entries, tags.counts, image->chunks, false) ||
        tiff_entries_store(&writer->file, image->layout.directory, &tags.entries);
    free(tags.entries.items);
    return -status;
}

/* A block that no tag points to may be found by its offset, or from the end of the file. So if the
 * file has grown, what ended it is there twice. */
static int repeat_ending(struct writer *writer)
{
    struct tiff_reader *source = refill_of(writer)->source;
    struct file *file = &writer->file, *old = &source->reader->file;
    uint64_t start = old->bytes;
    if (file->bytes > old->bytes)
        b3d_tiff_recoding_obstacle(source, &start);
    if (file_copy_at(file, file->bytes, old, start, old->bytes - start) != 0)
        return -1;
    file->bytes += old->bytes - start;
    return ftruncate(file->fd, (off_t)file->bytes) == 0 ? 0 : file_fail_write(file->name);
}

static int finish(struct writer *writer)
{
    const struct tiff_writer *tiff = writer->state;
    if (strip_queue_drain(tiff->strips) != 0)
        return -1;
    for (size_t page = 0; page < tiff->count; page++)
        if (store_lists(writer, &tiff->pages[page]) != 0)
            return -1;
    return repeat_ending(writer);
}

static void close_refill(void *state)
{
    struct refill *refill = ((struct tiff_writer *)state)->extension;
    tiff_writer_backend.close(state); /* first, since it stops the threads that use the holes */
    if (refill)
        free(refill->holes);
    free(refill);
}

struct writer *b3d_tiff_refill_open(const struct writer_plan *plan)
{
    static const struct writer_backend backend = { open_refill, append, finish, close_refill };
    return writer_open_as(plan, &backend);
}
