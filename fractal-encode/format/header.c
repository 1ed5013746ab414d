/* header.c: the first record of a .frac file, which says what the pictures make up. */
#include "header.h"

#include "base/report.h"
#include "base/util.h"
#include "syntax.h"

enum { PAGE_IS_RGB = 1, PAGE_HAS_ALPHA = 2, LARGEST_TILE = 2048 };

static const enum sample_type types[] = { SAMPLE_U8, SAMPLE_U16, SAMPLE_I16 };

struct frac_shape frac_plain_shape(const struct frac_header *header, int width, int height)
{
    return (struct frac_shape){ .width = width,
                                .height = height,
                                .planes = 1,
                                .depth = 8 * (int)sample_info[header->samples.type].bytes,
                                .version = header->version,
                                .least = header->samples.least,
                                .span = header->samples.span };
}

bool frac_shape_is_allowed(struct frac_shape shape)
{
    return shape.width <= LONGEST_PICTURE_SIDE && shape.height <= LONGEST_PICTURE_SIDE &&
           picture_samples(shape) <= MOST_PICTURE_SAMPLES;
}

static void put_samples(struct bytes *body, struct frac_samples samples)
{
    put_number(body, (samples.type != SAMPLE_U8) + (samples.type == SAMPLE_I16));
    if (samples.type == SAMPLE_U8)
        return;
    put_number(body, (uint64_t)(samples.least - (int)sample_info[samples.type].lowest));
    put_number(body, (uint64_t)samples.span);
}

static struct frac_samples get_samples(struct cursor *cursor)
{
    const enum sample_type type = types[get_number(cursor, 0, ARRAY_LEN(types) - 1)];
    if (type == SAMPLE_U8)
        return (struct frac_samples){ .type = type };
    const uint64_t least = get_number(cursor, 0, UINT16_MAX);
    return (struct frac_samples){ type, (int)least + (int)sample_info[type].lowest,
                                  (int)get_number(cursor, 0, UINT16_MAX - least) };
}

static void put_layout(struct bytes *body, const struct frac_header *header)
{
    if (header->source == SOURCE_Y4M) {
        const struct frac_shape frame = header->frame;
        const int numbers[] = { frame.width,   frame.height,  frame.planes,
                                frame.shift_x, frame.shift_y, header->keyint };
        for (size_t i = 0; i < ARRAY_LEN(numbers); i++)
            put_number(body, (uint64_t)numbers[i]);
        return;
    }
    put_number(body, (uint64_t)header->tile_width / SQUARE);
    put_number(body, (uint64_t)header->tile_height / SQUARE);
    put_number(body, page_run_count(header));
    for (size_t i = 0; i < page_run_count(header); i++) {
        const struct frac_page_run *run = &page_runs(header)[i];
        put_number(body, run->count);
        put_number(body, (uint64_t)run->page.width);
        put_number(body, (uint64_t)run->page.height);
        put_number(body, (uint64_t)run->page.channels);
        put_number(body, (run->page.is_rgb ? PAGE_IS_RGB : 0) |
                             (run->page.alpha >= 0 ? PAGE_HAS_ALPHA : 0));
    }
}

int frac_header_write(struct frac_writer *writer, const struct frac_header *header)
{
    struct bytes body = { 0 }, deflated = { 0 }, record = { 0 };
    const struct bytes *metadata = &header->metadata;
    int status = metadata->failed || header->runs.failed ? -1 : 0;
    if (status == 0 && metadata->size > LONGEST_RECORD)
        status = fail(writer->file->name, "the metadata exceed 256 MiB; split the input");
    if (status == 0)
        status = bytes_deflate(&deflated, metadata->data, metadata->size,
                               metadata->size < 1 << 20 ? 12 : 6);
    put_number(&body, header->source);
    put_samples(&body, header->samples);
    put_layout(&body, header);
    put_number(&body, metadata->size);
    put_bytes(&body, deflated.data, deflated.size);
    frac_record_append(&record, &body);
    if (status != 0 || body.failed || frac_write_signature(writer, header->version) ||
        frac_write_records(writer, &record))
        status = -1;
    bytes_free(&body);
    bytes_free(&deflated);
    bytes_free(&record);
    return status;
}

static void get_video(struct cursor *cursor, struct frac_header *header)
{
    struct frac_shape *frame = &header->frame;
    *frame = frac_plain_shape(header, 0, 0);
    frame->width = (int)get_number(cursor, 1, LONGEST_PICTURE_SIDE);
    frame->height = (int)get_number(cursor, 1, LONGEST_PICTURE_SIDE);
    frame->planes = (int)get_number(cursor, 1, 3);
    frame->shift_x = (int)get_number(cursor, 0, frame->planes == 3);
    frame->shift_y = (int)get_number(cursor, 0, (uint64_t)frame->shift_x);
    header->keyint = (int)get_number(cursor, 1, LONGEST_GROUP);
    expect(cursor, frame->planes != 2 && frac_shape_is_allowed(*frame));
}

static void get_images(struct cursor *cursor, struct frac_header *header)
{
    header->tile_width = SQUARE * (int)get_number(cursor, 1, LARGEST_TILE / SQUARE);
    header->tile_height = SQUARE * (int)get_number(cursor, 1, LARGEST_TILE / SQUARE);
    const bool is_stack = header->source == SOURCE_TIFF;
    size_t pages_left = is_stack ? MOST_STACK_PAGES : 1;
    for (size_t left = get_number(cursor, 1, pages_left); left > 0 && !cursor->failed; left--) {
        struct frac_page_run run = { .page.type = header->samples.type,
                                     .count = get_number(cursor, 1, pages_left) };
        struct page *page = &run.page;
        page->width = (int)get_number(cursor, 1, LONGEST_SIDE);
        page->height = (int)get_number(cursor, 1, LONGEST_SIDE);
        page->channels = (int)get_number(cursor, 1, MOST_PLANES + 1);
        const uint64_t traits = get_number(cursor, 0, PAGE_IS_RGB | PAGE_HAS_ALPHA);
        const int planes = page->channels - (traits & PAGE_HAS_ALPHA ? 1 : 0);
        page->is_rgb = traits & PAGE_IS_RGB;
        page->alpha = traits & PAGE_HAS_ALPHA ? planes : -1;
        expect(cursor, planes >= (page->is_rgb ? 3 : 1) && planes <= MOST_PLANES &&
                           (is_stack || planes == (page->is_rgb ? 3 : 1)));
        pages_left -= run.count;
        put_bytes(&header->runs, &run, sizeof run);
    }
}

static int parse_header(struct cursor cursor, struct frac_header *header,
                        const struct frac_reader *reader)
{
    header->version = reader->version;
    header->source = (enum frac_source)get_number(&cursor, 0, SOURCES - 1);
    if (header->version > 1)
        header->samples = get_samples(&cursor);
    const bool is_video = header->source == SOURCE_Y4M;
    (is_video ? get_video : get_images)(&cursor, header);
    const size_t size = get_number(&cursor, 0, is_video ? Y4M_LONGEST_LINE - 1 : LONGEST_RECORD);
    if (header->runs.failed)
        return -1;
    const int status = cursor.failed ? 1
                                     : bytes_inflate(&header->metadata, cursor.at,
                                                     (size_t)(cursor.end - cursor.at), size, size);
    if (status != 0)
        return status < 0 ? -1 : frac_damaged(reader->name, "its header is not valid");
    if (reader->file_bytes && frac_totals(header).tiles > reader->file_bytes / frac_record_bytes(1))
        return frac_damaged(reader->name, "it is too short for the pages that it claims");
    return 0;
}

int frac_input_open(struct frac_input *input, const struct file *file, const struct magic *magic)
{
    input->header = (struct frac_header){ 0 };
    struct bytes body = { 0 };
    const bool failed = frac_reader_open(&input->reader, file, magic) || !bytes_extend(&body, 0) ||
                        frac_read_record(&input->reader, &body) ||
                        parse_header(cursor_on(&body), &input->header, &input->reader);
    bytes_free(&body);
    return failed ? -1 : 0;
}

void frac_input_close(struct frac_input *input)
{
    frac_header_free(&input->header);
    frac_reader_close(&input->reader);
}

int frac_count_pictures(struct frac_input *input, uint64_t *pictures, uint64_t *key_pictures)
{
    struct frac_reader *reader = &input->reader;
    const struct frac_header *header = &input->header;
    const uint64_t most = header->source == SOURCE_Y4M ? UINT64_MAX : frac_totals(header).tiles;
    struct bytes body = { 0 };
    int status = 0;
    for (*pictures = *key_pictures = 0; *pictures < most; ++*pictures) {
        bytes_clear(&body);
        if ((status = frac_read_record(reader, &body)) != 0 || body.size == 0)
            break;
        *key_pictures += body.data[0] & PICTURE_IS_KEY;
    }
    bytes_free(&body);
    if (status == 0 && header->source != SOURCE_Y4M && *pictures < most)
        return frac_damaged(reader->name, "a picture is missing");
    return status == 0 ? frac_expect_end(reader) : -1;
}

void frac_header_free(struct frac_header *header)
{
    bytes_free(&header->runs);
    bytes_free(&header->metadata);
}

/* The tiles fit 62 bits. The other sums may wrap for a header that no file can honour. */
struct frac_totals frac_totals(const struct frac_header *header)
{
    struct frac_totals totals = { 0 };
    for (size_t i = 0; i < page_run_count(header); i++) {
        const struct frac_page_run *run = &page_runs(header)[i];
        const uint64_t pixels = (uint64_t)run->page.width * run->page.height * run->count;
        totals.pages += run->count;
        totals.pixels += pixels;
        totals.samples += pixels * (uint64_t)(run->page.channels - (run->page.alpha >= 0));
        totals.tiles += run->count * DIV_UP(run->page.width, header->tile_width) *
                        DIV_UP(run->page.height, header->tile_height);
    }
    return totals;
}

bool frac_tile_next(struct frac_tile *tile, const struct frac_header *header)
{
    struct region *region = &tile->region;
    if (tile->run == page_run_count(header))
        return false;
    if (tile->number++ > 0 && (region->x += region->width) == tile->layout.width) {
        region->x = 0;
        if ((region->y += region->height) == tile->layout.height) {
            region->y = 0;
            tile->page++;
            if (++tile->page_in_run == page_runs(header)[tile->run].count) {
                tile->page_in_run = 0;
                if (++tile->run == page_run_count(header))
                    return false;
            }
        }
    }
    tile->layout = page_runs(header)[tile->run].page;
    region->width = MIN(header->tile_width, tile->layout.width - region->x);
    region->height = MIN(header->tile_height, tile->layout.height - region->y);
    return true;
}

struct frac_shape frac_tile_shape(const struct frac_tile *tile, const struct frac_header *header)
{
    struct frac_shape shape = frac_plain_shape(header, tile->region.width, tile->region.height);
    shape.planes = tile->layout.channels - (tile->layout.alpha >= 0);
    return shape;
}
