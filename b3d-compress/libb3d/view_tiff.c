/* view_tiff.c: a recoded TIFF with its pages uncompressed.
 *
 * The original keeps its place, with zeros for its strips, so every tag's values stay where they
 * are. After it come the pages' samples, and new directories that differ from the old only in how
 * the samples are stored. A file that would pass 4 GiB becomes a BigTIFF. */
#include "view.h"

#include "base/util.h"

#include <string.h>

enum {
    SUBFILE_TYPE = 254,
    IMAGE_WIDTH = 256,
    BITS_PER_SAMPLE = 258,
    COMPRESSION = 259,
    PHOTOMETRIC = 262,
    FILL_ORDER = 266,
    STRIP_OFFSETS = 273,
    SAMPLES_PER_PIXEL = 277,
    ROWS_PER_STRIP = 278,
    STRIP_BYTE_COUNTS = 279,
    PLANAR_CONFIGURATION = 284,
    PREDICTOR = 317,
    TILE_WIDTH = 322,
    TILE_BYTE_COUNTS = 325,
    SUB_DIRECTORIES = 330,
    EXIF_DIRECTORY = 34665,
    GPS_DIRECTORY = 34853
};
enum { TYPE_SHORT = 3, TYPE_LONG = 4, TYPE_DIRECTORY = 13, TYPE_LONG8 = 16 };
enum { REDUCED_OR_MASK = 5, SEPARATE_PLANES = 2, RGB = 2, PALETTE = 3, YCBCR = 6 };
enum { BIG_HEADER_BYTES = 16, STRIP_BYTES = 1 << 20, MOST_STRIPS = 1 << 12 };

struct tag {
    uint16_t id, type;
    uint64_t count;
    uint8_t value[8]; /* as stored */
};

struct rewriting {
    const struct b3d_view *old;
    struct b3d_view *view;
    bool is_big_endian;
    int old_word, word; /* bytes in an offset */
    struct bytes tags;  /* of the directory at hand */
    size_t link;        /* in view->made: where the next directory's offset belongs */
    size_t page;
    uint64_t samples; /* of that page, in the stream */
};

static struct tag *first_tag(const struct rewriting *tiff)
{
    return (struct tag *)tiff->tags.data;
}

static size_t tag_count(const struct rewriting *tiff)
{
    return tiff->tags.size / sizeof(struct tag);
}

static uint64_t value_bytes(const struct tag *tag)
{
    static const uint8_t widths[] = { 0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8 };
    return tag->type < ARRAY_LEN(widths) ? widths[tag->type] * MIN(tag->count, UINT32_MAX) : 0;
}

static int count_bytes(int word)
{
    return word == 8 ? 8 : 2;
}

static int read_number(const struct rewriting *tiff, uint64_t *offset, int size, uint64_t *number)
{
    uint8_t bytes[8] = { 0 };
    const int error = b3d_view_read(tiff->old, bytes, size, *offset, NULL, 1);
    *number = number_from_bytes(tiff->is_big_endian, bytes, size);
    *offset += size;
    return error;
}

/* Sets *offset to that of the next directory. */
static int load_tags(struct rewriting *tiff, uint64_t *offset)
{
    const int word = tiff->old_word, size = 4 + 2 * word;
    uint64_t at = *offset, count;
    int error = read_number(tiff, &at, count_bytes(word), &count);
    bytes_clear(&tiff->tags);
    bytes_extend(&tiff->tags, 0);
    for (count = (uint16_t)count; count > 0 && !error; count--, at += size) {
        uint8_t bytes[20] = { 0 };
        error = b3d_view_read(tiff->old, bytes, size, at, NULL, 1);
        struct tag tag = { .id = number_from_bytes(tiff->is_big_endian, bytes, 2),
                           .type = number_from_bytes(tiff->is_big_endian, bytes + 2, 2),
                           .count = number_from_bytes(tiff->is_big_endian, bytes + 4, word) };
        memcpy(tag.value, bytes + 4 + word, word);
        put_bytes(&tiff->tags, &tag, sizeof tag);
    }
    if (tiff->tags.failed)
        return B3D_ERROR_MEMORY;
    return error ? error : read_number(tiff, &at, word, offset);
}

/* The first value of a tag that holds integers, or 0. */
static uint64_t number_of(const struct rewriting *tiff, uint16_t id)
{
    for (struct tag *tag = first_tag(tiff); tag < first_tag(tiff) + tag_count(tiff); tag++) {
        if (tag->id != id || value_bytes(tag) == 0)
            continue;
        const int size = (int)(value_bytes(tag) / MIN(tag->count, UINT32_MAX));
        uint64_t place = number_from_bytes(tiff->is_big_endian, tag->value, tiff->old_word), number;
        if (value_bytes(tag) <= (uint64_t)tiff->old_word)
            return number_from_bytes(tiff->is_big_endian, tag->value, size);
        return read_number(tiff, &place, size, &number) == 0 ? number : 0;
    }
    return 0;
}

static void remove_tags(struct rewriting *tiff, uint16_t first, uint16_t last)
{
    struct tag *kept = first_tag(tiff);
    for (struct tag *tag = first_tag(tiff); tag < first_tag(tiff) + tag_count(tiff); tag++)
        if (tag->id < first || tag->id > last)
            *kept++ = *tag;
    tiff->tags.size = (uint8_t *)kept - tiff->tags.data;
}

static void align(struct b3d_view *view)
{
    b3d_view_add(view, (struct part){ PART_ZEROS, .size = -view->size % 8 });
}

/* Gives a classic file's tags the form of a BigTIFF's. Directories that they point to stay classic,
 * and so are left out. */
static int widen_tags(struct rewriting *tiff)
{
    int error = 0;
    for (struct tag *tag = first_tag(tiff); tag < first_tag(tiff) + tag_count(tiff); tag++) {
        const uint64_t size = value_bytes(tag);
        uint64_t place = number_from_bytes(tiff->is_big_endian, tag->value, 4);
        if (tag->type == TYPE_DIRECTORY || tag->id == SUB_DIRECTORIES ||
            tag->id == EXIF_DIRECTORY || tag->id == GPS_DIRECTORY) {
            tag->id = 0;
        } else if (size > 4 && size <= 8) {
            error = error ? error : b3d_view_read(tiff->old, tag->value, size, place, NULL, 1);
        } else if (size > 8) {
            if (place < BIG_HEADER_BYTES) {
                const uint64_t covered = place;
                align(tiff->view);
                place = tiff->view->size;
                b3d_view_add_copy(tiff->view, tiff->old, covered, size);
            }
            number_to_bytes(tiff->is_big_endian, tag->value, 8, place);
        }
    }
    remove_tags(tiff, 0, 0);
    return error;
}

static void set_tag(struct rewriting *tiff, uint16_t id, uint16_t type, const uint64_t *numbers,
                    size_t count)
{
    struct tag new = { id, type, count, { 0 } };
    const int size = (int)(value_bytes(&new) / count);
    uint8_t *values = new.value;
    if (value_bytes(&new) > (uint64_t)tiff->word) {
        align(tiff->view);
        number_to_bytes(tiff->is_big_endian, new.value, tiff->word, tiff->view->size);
        b3d_view_add(tiff->view,
                     (struct part){ PART_MADE, count * size, .from = tiff->view->made.size });
        values = bytes_extend(&tiff->view->made, count * size);
    }
    for (size_t i = 0; values && i < count; i++)
        values = number_to_bytes(tiff->is_big_endian, values, size, numbers[i]);
    remove_tags(tiff, id, id);
    struct tag *at = (struct tag *)bytes_extend(&tiff->tags, sizeof new);
    if (!at)
        return;
    for (; at > first_tag(tiff) && at[-1].id > id; at--)
        *at = at[-1];
    *at = new;
}

static void set_short(struct rewriting *tiff, uint16_t id, uint64_t number)
{
    set_tag(tiff, id, TYPE_SHORT, &number, 1);
}

static int add_strips(struct rewriting *tiff, const struct part *part)
{
    const struct page *page = part->page;
    const size_t planes = part->is_planar ? page->channels : 1;
    const uint64_t height = page->height, row = row_bytes(page) / planes;
    const uint64_t rows =
        MIN(MAX(STRIP_BYTES / (row + 1), DIV_UP(height * planes, MOST_STRIPS)), height);
    const size_t down = DIV_UP(height, rows), count = down * planes;
    uint64_t *offsets = malloc(2 * count * sizeof *offsets), *sizes = offsets + count;
    if (!offsets)
        return B3D_ERROR_MEMORY;
    align(tiff->view);
    for (size_t i = 0; i < count; i++) {
        offsets[i] = tiff->view->size + (i / down * height + i % down * rows) * row;
        sizes[i] = MIN(rows, height - i % down * rows) * row;
    }
    b3d_view_add(tiff->view, *part);
    const uint16_t type = tiff->word == 8 ? TYPE_LONG8 : TYPE_LONG;
    set_tag(tiff, STRIP_OFFSETS, type, offsets, count);
    set_tag(tiff, STRIP_BYTE_COUNTS, type, sizes, count);
    set_tag(tiff, ROWS_PER_STRIP, TYPE_LONG, &rows, 1);
    free(offsets);
    return 0;
}

static int add_directory_of_page(struct rewriting *tiff)
{
    const struct b3d_header *header = &tiff->old->stream->archive.header;
    const struct page *page = &header->pages[tiff->page];
    if (tiff->page++ == header->page_count || number_of(tiff, IMAGE_WIDTH) != (uint64_t)page->width)
        return B3D_ERROR_DAMAGED;
    const uint64_t bits = 8 * sample_info[page->type].bytes, colours = number_of(tiff, PHOTOMETRIC);
    const bool has_bits = number_of(tiff, BITS_PER_SAMPLE) == bits;
    const struct part part = { .kind = PART_SAMPLES,
                               .size = row_bytes(page) * page->height,
                               .from = tiff->samples,
                               .page = page,
                               .is_planar =
                                   number_of(tiff, PLANAR_CONFIGURATION) == SEPARATE_PLANES,
                               .is_big_endian = tiff->is_big_endian };
    tiff->samples += part.size;
    const int error = tiff->word > tiff->old_word ? widen_tags(tiff) : 0;
    remove_tags(tiff, FILL_ORDER, FILL_ORDER);
    remove_tags(tiff, PREDICTOR, PREDICTOR);
    remove_tags(tiff, TILE_WIDTH, TILE_BYTE_COUNTS);
    set_short(tiff, COMPRESSION, 1);
    /* Version 1 of the format may hold samples as they were read, not as they were stored. */
    if (!has_bits)
        set_short(tiff, BITS_PER_SAMPLE, bits);
    if ((colours == PALETTE || colours == YCBCR) && page->is_rgb) {
        set_short(tiff, PHOTOMETRIC, RGB);
        set_short(tiff, SAMPLES_PER_PIXEL, page->channels);
    }
    return error ? error : add_strips(tiff, &part);
}

static int store_tags(struct rewriting *tiff)
{
    struct b3d_view *view = tiff->view;
    const bool is_big = tiff->is_big_endian;
    const int word = tiff->word;
    const size_t count = tag_count(tiff);
    const size_t size = count_bytes(word) + count * (4 + 2 * word) + word;
    align(view);
    const uint64_t offset = view->size;
    b3d_view_add(view, (struct part){ PART_MADE, size, .from = view->made.size });
    uint8_t *at = bytes_extend(&view->made, size);
    if (!at || tiff->tags.failed)
        return B3D_ERROR_MEMORY;
    number_to_bytes(is_big, view->made.data + tiff->link, word, offset);
    at = number_to_bytes(is_big, at, count_bytes(word), count);
    for (struct tag *tag = first_tag(tiff); tag < first_tag(tiff) + tag_count(tiff); tag++) {
        at = number_to_bytes(is_big, at, 2, tag->id);
        at = number_to_bytes(is_big, at, 2, tag->type);
        at = mempcpy(number_to_bytes(is_big, at, word, tag->count), tag->value, word);
    }
    tiff->link = at - view->made.data;
    memset(at, 0, word);
    return 0;
}

static void start_file(struct rewriting *tiff)
{
    const int size = 2 * tiff->word;
    uint8_t start[BIG_HEADER_BYTES] = { 0 };
    start[0] = start[1] = tiff->is_big_endian ? 'M' : 'I';
    number_to_bytes(tiff->is_big_endian, start + 2, 2, tiff->word == 8 ? 43 : 42);
    number_to_bytes(tiff->is_big_endian, start + 4, 2, tiff->word == 8 ? 8 : 0);
    b3d_view_add_bytes(tiff->view, start, size);
    b3d_view_add_copy(tiff->view, tiff->old, size, tiff->old->size);
    tiff->link = tiff->word;
}

/* Thumbnails and masks keep their own strips. */
static int rewrite(struct rewriting tiff)
{
    const struct b3d_header *header = &tiff.old->stream->archive.header;
    uint64_t at = tiff.old_word, next, tag_bytes = 0;
    int error = read_number(&tiff, &at, tiff.old_word, &next);
    start_file(&tiff);
    while (!error && next != 0) {
        error = load_tags(&tiff, &next);
        /* Directories that add up to more than the skeleton go round in a circle. */
        tag_bytes += 6 + tag_count(&tiff) * 12;
        if (!error && tag_bytes > header->skeleton_bytes)
            error = B3D_ERROR_DAMAGED;
        if (!error && !(number_of(&tiff, SUBFILE_TYPE) & REDUCED_OR_MASK))
            error = add_directory_of_page(&tiff);
        else if (!error && tiff.word > tiff.old_word)
            error = widen_tags(&tiff);
        if (!error)
            error = store_tags(&tiff);
    }
    bytes_free(&tiff.tags);
    /* A block that no tag points to may be found from the end of the file. */
    const struct part *last = (struct part *)(tiff.old->parts.data + tiff.old->parts.size) - 1;
    if (last->kind == PART_STREAM)
        b3d_view_add(tiff.view, *last);
    return error ? error : tiff.page == header->page_count ? 0 : B3D_ERROR_DAMAGED;
}

int b3d_view_tiff(struct b3d_view *view, const struct b3d_view *old)
{
    uint8_t magic[4];
    int error = b3d_view_read(old, magic, sizeof magic, 0, NULL, 1);
    if (error)
        return error;
    struct rewriting tiff = { .old = old,
                              .view = view,
                              .is_big_endian = magic[0] == 'M',
                              .samples = old->stream->archive.header.skeleton_bytes };
    tiff.word = tiff.old_word = number_from_bytes(tiff.is_big_endian, magic + 2, 2) == 43 ? 8 : 4;
    error = rewrite(tiff);
    if (error || tiff.word == 8 || view->size <= UINT32_MAX)
        return error;
    b3d_view_free(view);
    view->size = 0;
    tiff.word = 8;
    return rewrite(tiff);
}

int b3d_read_samples(struct b3d_stream *stream, const struct part *part, uint8_t *bytes,
                     size_t *size, uint64_t at, int threads)
{
    enum { BATCH_BYTES = 1 << 14 };
    const struct page *page = part->page;
    const size_t sample = sample_info[page->type].bytes;
    const size_t step = part->is_planar ? page->channels : 1;
    if (step == 1 && !part->is_big_endian)
        return b3d_stream_read_some(stream, bytes, size, part->from + at, threads);
    const uint64_t plane = part->size / step, within = at % plane, skipped = within % sample;
    const size_t wanted = MIN(DIV_UP(MIN(*size, plane - within) + skipped, sample),
                              DIV_UP(BATCH_BYTES / sample, step));
    uint8_t stored[BATCH_BYTES], samples[BATCH_BYTES];
    size_t got = ((wanted - 1) * step + 1) * sample;
    const int error =
        b3d_stream_read_some(stream, stored, &got,
                             part->from + (within - skipped) * step + at / plane * sample, threads);
    if (error || got < sample) /* no chunk ends within a sample */
        return error ? error : B3D_ERROR_DAMAGED;
    const size_t count = DIV_UP(got / sample, step);
    copy_channel(samples, 1, stored, step, page->type, count);
    if (part->is_big_endian)
        swap_byte_order(samples, page->type, count * sample);
    *size = MIN(*size, count * sample - skipped);
    memcpy(bytes, samples + skipped, *size);
    return 0;
}
