/* header.c: the first record of a .frac file, which says what the pictures make up. */
#include "header.h"

#include "base/report.h"
#include "base/util.h"

enum { PAGE_IS_RGB = 1, PAGE_HAS_ALPHA = 2, LARGEST_TILE = 2048 };

bool shape_is_allowed(struct shape shape)
{
    return shape.width <= LONGEST_PICTURE_SIDE && shape.height <= LONGEST_PICTURE_SIDE &&
           picture_samples(shape) <= MOST_PICTURE_SAMPLES;
}

static void put_layout(struct bytes *body, const struct contents *contents)
{
    if (contents->origin == ORIGIN_Y4M) {
        const struct shape frame = contents->frame;
        const int numbers[] = { frame.width,   frame.height,  frame.planes,
                                frame.shift_x, frame.shift_y, contents->keyint };
        for (size_t i = 0; i < ARRAY_LEN(numbers); i++)
            put_number(body, (uint64_t)numbers[i]);
        return;
    }
    put_number(body, (uint64_t)contents->tile_width / SQUARE);
    put_number(body, (uint64_t)contents->tile_height / SQUARE);
    put_number(body, page_run_count(contents));
    for (size_t i = 0; i < page_run_count(contents); i++) {
        const struct page_run *run = &page_runs(contents)[i];
        put_number(body, run->count);
        put_number(body, (uint64_t)run->page.width);
        put_number(body, (uint64_t)run->page.height);
        put_number(body, (uint64_t)run->page.channels);
        put_number(body, (run->page.is_rgb ? PAGE_IS_RGB : 0) |
                             (run->page.alpha >= 0 ? PAGE_HAS_ALPHA : 0));
    }
}

int contents_write(struct frac_writer *writer, const struct contents *contents)
{
    struct bytes body = { 0 }, deflated = { 0 }, record = { 0 };
    const struct bytes *metadata = &contents->metadata;
    int status = metadata->failed || contents->runs.failed ? -1 : 0;
    if (status == 0 && metadata->size > LONGEST_RECORD)
        status = fail(writer->output->file.name, "the metadata exceed 256 MiB; split the input");
    if (status == 0)
        status = bytes_deflate(&deflated, metadata->data, metadata->size,
                               metadata->size < 1 << 20 ? 12 : 6);
    put_number(&body, contents->origin);
    put_layout(&body, contents);
    put_number(&body, metadata->size);
    put_bytes(&body, deflated.data, deflated.size);
    record_append(&record, &body);
    if (status != 0 || body.failed || frac_write_signature(writer) ||
        frac_write_records(writer, &record))
        status = -1;
    bytes_free(&body);
    bytes_free(&deflated);
    bytes_free(&record);
    return status;
}

static void get_video(struct cursor *cursor, struct contents *contents)
{
    struct shape *frame = &contents->frame;
    frame->width = (int)get_number(cursor, 1, LONGEST_PICTURE_SIDE);
    frame->height = (int)get_number(cursor, 1, LONGEST_PICTURE_SIDE);
    frame->planes = (int)get_number(cursor, 1, 3);
    frame->shift_x = (int)get_number(cursor, 0, frame->planes == 3);
    frame->shift_y = (int)get_number(cursor, 0, (uint64_t)frame->shift_x);
    contents->keyint = (int)get_number(cursor, 1, LONGEST_GROUP);
    expect(cursor, frame->planes != 2 && shape_is_allowed(*frame));
}

static void get_images(struct cursor *cursor, struct contents *contents)
{
    contents->tile_width = SQUARE * (int)get_number(cursor, 1, LARGEST_TILE / SQUARE);
    contents->tile_height = SQUARE * (int)get_number(cursor, 1, LARGEST_TILE / SQUARE);
    const bool is_stack = contents->origin == ORIGIN_TIFF;
    size_t pages_left = is_stack ? MOST_STACK_PAGES : 1;
    for (size_t left = get_number(cursor, 1, pages_left); left > 0 && !cursor->failed; left--) {
        struct page_run run = { .page.type = SAMPLE_U8,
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
        put_bytes(&contents->runs, &run, sizeof run);
    }
}

static int parse_contents(struct cursor *cursor, struct contents *contents,
                          const struct frac_reader *reader)
{
    contents->origin = (enum origin)get_number(cursor, 0, ORIGINS - 1);
    const bool is_video = contents->origin == ORIGIN_Y4M;
    (is_video ? get_video : get_images)(cursor, contents);
    const size_t size = get_number(cursor, 0, is_video ? Y4M_LONGEST_LINE - 1 : LONGEST_RECORD);
    if (contents->runs.failed)
        return -1;
    const int status = cursor->failed
                           ? 1
                           : bytes_inflate(&contents->metadata, cursor->at,
                                           (size_t)(cursor->end - cursor->at), size, size);
    if (status != 0)
        return status < 0 ? -1 : frac_damaged(reader->name, "its header is not valid");
    if (reader->file_bytes && image_totals(contents).tiles > reader->file_bytes / record_bytes(1))
        return frac_damaged(reader->name, "it is too short for the pages that it claims");
    return 0;
}

int contents_read(struct frac_reader *reader, struct contents *contents)
{
    *contents = (struct contents){ 0 };
    struct bytes body = { 0 };
    int status = bytes_extend(&body, 0) ? frac_read_record(reader, &body) : -1;
    if (status == 0) {
        struct cursor cursor = cursor_on(&body);
        status = parse_contents(&cursor, contents, reader);
    }
    bytes_free(&body);
    return status;
}

void contents_free(struct contents *contents)
{
    bytes_free(&contents->runs);
    bytes_free(&contents->metadata);
}

/* The tiles fit 62 bits. The other sums may wrap for a header that no file can honour. */
struct image_totals image_totals(const struct contents *contents)
{
    struct image_totals totals = { 0 };
    for (size_t i = 0; i < page_run_count(contents); i++) {
        const struct page_run *run = &page_runs(contents)[i];
        const uint64_t pixels = (uint64_t)run->page.width * run->page.height * run->count;
        totals.pages += run->count;
        totals.pixels += pixels;
        totals.samples += pixels * (uint64_t)(run->page.channels - (run->page.alpha >= 0));
        totals.tiles += run->count * DIV_UP(run->page.width, contents->tile_width) *
                        DIV_UP(run->page.height, contents->tile_height);
    }
    return totals;
}

bool image_tile_next(struct image_tile *tile, const struct contents *contents)
{
    struct region *region = &tile->region;
    if (tile->run == page_run_count(contents))
        return false;
    if (tile->number++ > 0 && (region->x += region->width) == tile->layout.width) {
        region->x = 0;
        if ((region->y += region->height) == tile->layout.height) {
            region->y = 0;
            tile->page++;
            if (++tile->page_in_run == page_runs(contents)[tile->run].count) {
                tile->page_in_run = 0;
                if (++tile->run == page_run_count(contents))
                    return false;
            }
        }
    }
    tile->layout = page_runs(contents)[tile->run].page;
    region->width = MIN(contents->tile_width, tile->layout.width - region->x);
    region->height = MIN(contents->tile_height, tile->layout.height - region->y);
    return true;
}

struct shape image_tile_shape(const struct image_tile *tile)
{
    return (struct shape){ tile->region.width, tile->region.height,
                           tile->layout.channels - (tile->layout.alpha >= 0), 0, 0 };
}
