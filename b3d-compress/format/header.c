/* header.c: what an archive says about itself as a whole. */
#include "header.h"

#include "b3d-compress/kernels/kernel_types.h"
#include "base/report.h"
#include "base/util.h"

#include <limits.h>
#include <stdlib.h>

enum { MOST_CHANNELS = 65535, LEAST_CAMERA_BYTES = 3 };
static const double MOST_SAMPLE_BYTES = 0x1p62;

const enum sample_type b3d_stored_types[] = { SAMPLE_U8,  SAMPLE_I8,   SAMPLE_U16, SAMPLE_I16,
                                              SAMPLE_U32, SAMPLE_I32,  SAMPLE_F16, SAMPLE_F32,
                                              SAMPLE_F64, SAMPLE_CI16, SAMPLE_CF32 };
_Static_assert(ARRAY_LEN(b3d_stored_types) == SAMPLE_TYPES, "every type has a number");

static bool are_alike(const struct page *a, const struct page *b)
{
    return same_shape(a, b) && a->is_rgb == b->is_rgb && a->alpha == b->alpha;
}

size_t b3d_header_like_pages(const struct b3d_header *header, size_t first)
{
    size_t end = first + 1;
    while (end < header->page_count && are_alike(header->pages + first, header->pages + end))
        end++;
    return end - first;
}

static void put_pages(struct bytes *bytes, const struct page *page, size_t count)
{
    size_t type = 0;
    while (b3d_stored_types[type] != page->type)
        type++;
    const uint64_t fields[] = { count, page->width,  page->height,   page->channels,
                                type,  page->is_rgb, page->alpha + 1 };
    for (size_t i = 0; i < ARRAY_LEN(fields); i++)
        put_number(bytes, fields[i]);
}

void b3d_header_put(struct bytes *bytes, const struct b3d_header *header)
{
    const uint64_t version = header->skeleton_bytes > 0 ? FORMAT_VERSION : 1;
    const uint64_t fields[] = { version,
                                header->method.coder,
                                header->method.reach,
                                header->file_bytes,
                                header->stream_bytes,
                                header->skeleton_bytes,
                                header->runs_hold_pages,
                                header->page_count };
    for (size_t i = 0; i < ARRAY_LEN(fields); i++)
        put_number(bytes, fields[i]);
    for (size_t first = 0, count; first < header->page_count; first += count) {
        count = b3d_header_like_pages(header, first);
        put_pages(bytes, header->pages + first, count);
    }
    put_real(bytes, header->step);
    put_number(bytes, header->camera_count);
    for (size_t i = 0; i < header->camera_count; i++) {
        put_real(bytes, header->cameras[i].gain);
        put_real(bytes, header->cameras[i].offset);
        put_real(bytes, header->cameras[i].read_variance);
    }
}

static void get_pages(struct b3d_header *header, struct cursor *cursor)
{
    double sample_bytes = 0;
    for (size_t done = 0; done < header->page_count && !cursor->failed;) {
        size_t count = get_number(cursor, 1, header->page_count - done);
        struct page page = { 0 };
        page.width = (int)get_number(cursor, 1, INT_MAX);
        page.height = (int)get_number(cursor, 1, INT_MAX);
        page.channels = (int)get_number(cursor, 1, MOST_CHANNELS);
        page.type = b3d_stored_types[get_number(cursor, 0, ARRAY_LEN(b3d_stored_types) - 1)];
        page.is_rgb = get_number(cursor, 0, page.channels >= 3);
        page.alpha = (int)get_number(cursor, 0, page.channels) - 1;
        sample_bytes += (double)count * (double)row_bytes(&page) * page.height;
        expect(cursor, sample_bytes <= MOST_SAMPLE_BYTES);
        while (count--)
            header->pages[done++] = page;
    }
}

int b3d_header_get(struct b3d_header *header, struct cursor *cursor, const char *name)
{
    header->version = get_number(cursor, 1, UINT32_MAX);
    if (header->version > FORMAT_VERSION)
        return fail(name, "is in format %u, and this release reads up to %d; use a newer one",
                    header->version, FORMAT_VERSION);
    header->method.coder = (int)get_number(cursor, 0, CODER_PAPER);
    header->method.reach = (int)get_number(cursor, 0, MOST_REACH);
    header->file_bytes = get_number(cursor, 0, INT64_MAX);
    header->stream_bytes = get_number(cursor, 0, INT64_MAX);
    header->skeleton_bytes = get_number(cursor, 0, header->stream_bytes);
    header->runs_hold_pages = get_number(cursor, header->skeleton_bytes > 0, 1);
    header->page_count = get_number(cursor, header->runs_hold_pages, MOST_PAGES);
    header->pages = allocate(name, header->page_count + 1, sizeof *header->pages);
    if (!header->pages)
        return -1;
    get_pages(header, cursor);
    header->step = get_real(cursor);
    header->camera_count = get_number(cursor, 0, (cursor->end - cursor->at) / LEAST_CAMERA_BYTES);
    header->cameras = allocate(name, header->camera_count + 1, sizeof *header->cameras);
    if (!header->cameras)
        return -1;
    for (struct b3d_camera *camera = header->cameras;
         camera < header->cameras + header->camera_count; camera++) {
        camera->gain = get_real(cursor);
        camera->offset = get_real(cursor);
        camera->read_variance = get_real(cursor);
        expect(cursor, camera->gain >= 0 && camera->read_variance >= 0);
    }
    return !expect(cursor, header->step >= 0 && (header->step == 0 || header->runs_hold_pages));
}

void b3d_header_free(struct b3d_header *header)
{
    free(header->pages);
    free(header->cameras);
    *header = (struct b3d_header){ 0 };
}

uint64_t b3d_header_pixels(const struct b3d_header *header, size_t first, size_t last)
{
    uint64_t pixels = 0;
    for (size_t i = first; i <= last && i < header->page_count; i++)
        pixels += (uint64_t)header->pages[i].width * (uint64_t)header->pages[i].height;
    return pixels;
}

uint64_t b3d_header_sample_bytes(const struct b3d_header *header, size_t first, size_t last)
{
    uint64_t bytes = 0;
    for (size_t i = first; i <= last && i < header->page_count; i++)
        bytes += row_bytes(&header->pages[i]) * (uint64_t)header->pages[i].height;
    return bytes;
}
