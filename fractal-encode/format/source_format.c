/* source_format.c: what the source file held besides its pixels. */
#include "source_format.h"

#include "base/file.h"
#include "base/util.h"
#include "image/backend.h"
#include "image/metadata/exif.h"
#include "image/skeleton.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Tiles are coded apart. A row of them is what the decoder must hold. */
enum { LONGEST_TILE_SIDE = 1024, LARGEST_TILE_ROW = 1 << 26 };

/* In the order of their codes in the format, after the one for the orientation and resolution. */
static const enum field_id carried_fields[] = {
    FIELD_TITLE,    FIELD_DESCRIPTION, FIELD_MAKE,   FIELD_MODEL,     FIELD_PAGE_NAME,
    FIELD_SOFTWARE, FIELD_DATE,        FIELD_ARTIST, FIELD_COPYRIGHT, FIELD_HISTORY,
    FIELD_XMP,      FIELD_IPTC,        FIELD_ICC,    FIELD_EXIF,      FIELD_PNG_CHUNKS
};

static int check_page(const char *name, const struct page *page, enum sample_type type)
{
    if (page->type != SAMPLE_U8 && page->type != SAMPLE_U16 && page->type != SAMPLE_I16)
        return fail(name,
                    "its samples are %s, and a .frac file holds only u8, u16 and i16; convert "
                    "it, or archive it with b3d-compress",
                    sample_info[page->type].name);
    if (page->type != type)
        return fail(name,
                    "its pages are of %s and of %s, and a .frac file holds one type; split it",
                    sample_info[type].name, sample_info[page->type].name);
    if (page->has_mask || page->has_nodata)
        return fail(name, "a lossy code cannot keep its nodata value or mask; remove that, or "
                          "archive it with b3d-compress");
    if (page->channels - (page->alpha == page->channels - 1) > MOST_PLANES)
        return fail(
            name, "it has %d channels, and a .frac file holds %d and alpha; split them into pages",
            page->channels, MOST_PLANES);
    return 0;
}

/* Alpha in any but the last channel is coded like the other channels. */
static struct page coded_layout(const struct page *page)
{
    return (struct page){
        page->width,
        page->height,
        page->channels,
        page->type,
        page->is_rgb,
        .alpha = page->alpha > 0 && page->alpha == page->channels - 1 ? page->alpha : -1
    };
}

static bool has_layout(const struct page *page, const struct page *layout)
{
    const struct page own = coded_layout(page);
    return same_shape(&own, layout) && own.is_rgb == layout->is_rgb && own.alpha == layout->alpha;
}

/* The shortest side that needs no more tiles than `longest` does, so that none is a sliver. */
static int even_tile_side(int length, int longest)
{
    return ROUND_UP(DIV_UP(length, DIV_UP(length, longest)), SQUARE);
}

static int describe_pages(struct frac_header *header, const struct image_info *info)
{
    struct frac_page_run run = { coded_layout(info->pages), 0 };
    int width = 1, height = 1;
    size_t row = 1;
    for (const struct page *page = info->pages; page < info->pages + info->page_count; page++) {
        if (check_page(info->name, page, header->samples.type) != 0)
            return -1;
        if (!has_layout(page, &run.page)) {
            put_bytes(&header->runs, &run, sizeof run);
            run = (struct frac_page_run){ coded_layout(page), 0 };
        }
        run.count++;
        width = MAX(width, page->width);
        height = MAX(height, page->height);
        row = MAX(row, row_bytes(page));
    }
    put_bytes(&header->runs, &run, sizeof run);
    const int rows = bounded((int)(LARGEST_TILE_ROW / row) & -SQUARE, SQUARE, LONGEST_TILE_SIDE);
    header->tile_width = even_tile_side(width, LONGEST_TILE_SIDE);
    header->tile_height = even_tile_side(height, rows);
    return header->runs.failed ? -1 : 0;
}

static int put_skeleton(struct bytes *metadata, struct reader *image)
{
    struct file skeleton = { .fd = file_open_scratch(image->info.name),
                             .name = "a scratch file in TMPDIR" };
    int status = skeleton.fd < 0 ? -1 : skeleton_write_metadata(&skeleton, image);
    if (status == 0 && skeleton.bytes > LONGEST_RECORD)
        status = fail(image->info.name, "its metadata exceed 256 MiB; split it");
    put_number(metadata, image->file.bytes);
    uint8_t *bytes = status == 0 ? bytes_extend(metadata, skeleton.bytes) : NULL;
    status = bytes ? file_read_at(&skeleton, bytes, skeleton.bytes, 0) : -1;
    if (skeleton.fd >= 0)
        close(skeleton.fd);
    return status;
}

static void put_fields(struct bytes *bytes, const struct metadata *metadata)
{
    if (metadata->orientation || metadata_has_resolution(metadata)) {
        put_number(bytes, 0);
        put_number(bytes, (uint64_t)metadata->orientation);
        put_number(bytes, (uint64_t)metadata->resolution_unit);
        for (int axis = 0; axis < 2; axis++) {
            put_number(bytes, metadata->resolution[axis].numerator);
            put_number(bytes, metadata->resolution[axis].denominator);
        }
    }
    for (size_t i = 0; i < ARRAY_LEN(carried_fields); i++) {
        const struct field *field = &metadata->fields[carried_fields[i]];
        if (!field->data)
            continue;
        put_number(bytes, i + 1);
        put_number(bytes, field->bytes);
        put_bytes(bytes, field->data, field->bytes);
    }
}

int frac_describe_image(struct frac_header *header, struct reader *image)
{
    static const enum frac_source sources[] = {
        [FORMAT_TIFF] = SOURCE_TIFF, [FORMAT_PNG] = SOURCE_PNG, [FORMAT_JPEG] = SOURCE_JPEG
    };
    *header = (struct frac_header){ .version = FRAC_VERSION,
                                    .source = sources[image->info.format],
                                    .samples.type = image->info.pages->type };
    if (describe_pages(header, &image->info) != 0)
        return -1;
    if (image->file.bytes == 0)
        return 0;
    if (image->info.format == FORMAT_TIFF)
        return put_skeleton(&header->metadata, image);
    struct metadata metadata = { 0 };
    const int status = image->backend->metadata(image, 0, &metadata);
    put_fields(&header->metadata, &metadata);
    metadata_free(&metadata);
    return status;
}

struct frac_samples frac_video_samples(const struct y4m_format *format)
{
    return format->bits > 8 ? (struct frac_samples){ SAMPLE_U16, 0, most_pixel(format->bits) }
                            : (struct frac_samples){ .type = SAMPLE_U8 };
}

int frac_describe_video(struct frac_header *header, const struct y4m_reader *video, int keyint)
{
    const struct y4m_format *format = &video->format;
    *header = (struct frac_header){ .version = FRAC_VERSION,
                                    .source = SOURCE_Y4M,
                                    .samples = frac_video_samples(format),
                                    .keyint = keyint };
    struct frac_shape shape = frac_plain_shape(header, format->width, format->height);
    shape.planes = format->planes;
    shape.shift_x = format->is_halved[0];
    shape.shift_y = format->is_halved[1];
    header->frame = shape;
    if (!frac_shape_is_allowed(shape))
        return fail(video->name,
                    "frames of %dx%d are past the limit of %d a side and 2^26 samples; crop or "
                    "scale the video",
                    shape.width, shape.height, LONGEST_PICTURE_SIDE);
    put_bytes(&header->metadata, format->tags, strlen(format->tags));
    return header->metadata.failed ? -1 : 0;
}

static bool has_pages(const struct image_info *info, const struct frac_header *header)
{
    const struct page *page = info->pages;
    if (info->format != FORMAT_TIFF || info->page_count != frac_totals(header).pages)
        return false;
    for (size_t i = 0; i < page_run_count(header); i++)
        for (size_t k = 0; k < page_runs(header)[i].count; k++, page++)
            if (page->has_mask || !has_layout(page, &page_runs(header)[i].page))
                return false;
    return true;
}

static struct reader *open_skeleton(const struct frac_header *header, const char *name,
                                    size_t memory)
{
    struct cursor cursor = cursor_on(&header->metadata);
    const uint64_t file_bytes = get_number(&cursor, 0, INT64_MAX / 2);
    struct file skeleton = { .fd = file_open_scratch(name),
                             .name = "a scratch file in TMPDIR",
                             .bytes = (uint64_t)(cursor.end - cursor.at) };
    if (skeleton.fd < 0)
        return NULL;
    struct reader *reader = file_write_at(&skeleton, cursor.at, skeleton.bytes, 0) == 0
                                ? skeleton_open(&skeleton, file_bytes, name, memory)
                                : NULL;
    close(skeleton.fd);
    if (!reader || has_pages(&reader->info, header))
        return reader;
    reader_close(reader);
    frac_damaged(name, "its metadata do not fit its pages");
    return NULL;
}

/* The writer walks through PNG chunks by their lengths, without looking for the end. */
static bool are_whole_chunks(const uint8_t *chunks, size_t size)
{
    enum { FRAME_BYTES = 12 }; /* the length, the type and the CRC */
    uint64_t at = 0;
    while (at + FRAME_BYTES <= size)
        at += FRAME_BYTES + number_from_bytes(true, chunks + at, 4);
    return at == size;
}

static int get_fields(struct metadata *metadata, struct cursor cursor, const char *name)
{
    for (uint64_t least = 0; cursor.at < cursor.end && !cursor.failed;) {
        const uint64_t code = get_number(&cursor, least, ARRAY_LEN(carried_fields));
        least = code + 1;
        if (code == 0) {
            metadata->orientation = (int)get_number(&cursor, 0, 8);
            metadata->resolution_unit = (int)get_number(&cursor, 0, 3);
            for (int axis = 0; axis < 2; axis++) {
                metadata->resolution[axis].numerator = (uint32_t)get_number(&cursor, 0, UINT32_MAX);
                metadata->resolution[axis].denominator =
                    (uint32_t)get_number(&cursor, 0, UINT32_MAX);
            }
            continue;
        }
        const size_t size = get_number(&cursor, 0, LONGEST_RECORD);
        if (!expect(&cursor, size <= (size_t)(cursor.end - cursor.at)))
            break;
        const enum field_id id = carried_fields[code - 1];
        expect(&cursor, id != FIELD_PNG_CHUNKS || are_whole_chunks(cursor.at, size));
        if (metadata_append(name, metadata, id, cursor.at, size) != 0)
            return -1;
        cursor.at += size;
    }
    exif_take_appearance(metadata); /* an encoder may have left the resolution there alone */
    return cursor.failed ? frac_damaged(name, "its metadata are not valid") : 0;
}

struct reader *frac_image_metadata(const struct frac_header *header, const char *name,
                                   size_t memory)
{
    if (header->source == SOURCE_TIFF)
        return open_skeleton(header, name, memory);
    const struct page *page = &page_runs(header)->page;
    struct metadata metadata = { 0 };
    struct reader *reader = get_fields(&metadata, cursor_on(&header->metadata), name) == 0
                                ? reader_without_pixels(name, FORMAT_PNG, page, 1, &metadata)
                                : NULL;
    metadata_free(&metadata);
    return reader;
}
