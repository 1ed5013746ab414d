/* view.c: a file as a list of parts. */
#include "view.h"

#include "base/util.h"

#include <string.h>

void b3d_view_add(struct b3d_view *view, struct part part)
{
    part.start = view->size;
    if (part.size > 0)
        put_bytes(&view->parts, &part, sizeof part);
    view->size += part.size;
}

void b3d_view_add_bytes(struct b3d_view *view, const void *bytes, size_t size)
{
    b3d_view_add(view, (struct part){ PART_MADE, size, .from = view->made.size });
    put_bytes(&view->made, bytes, size);
}

static int compare_with_part(const void *key, const void *item)
{
    const uint64_t offset = *(const uint64_t *)key;
    const struct part *part = item;
    return offset < part->start ? -1 : offset - part->start >= part->size;
}

static const struct part *part_at(const struct b3d_view *view, uint64_t offset)
{
    return bsearch(&offset, view->parts.data, view->parts.size / sizeof(struct part),
                   sizeof(struct part), compare_with_part);
}

/* `other` has only the stream's bytes and zeros. */
void b3d_view_add_copy(struct b3d_view *view, const struct b3d_view *other, uint64_t offset,
                       uint64_t size)
{
    for (const uint64_t end = MIN(offset + size, other->size); offset < end;) {
        struct part part = *part_at(other, offset);
        part.from += offset - part.start;
        part.size = MIN(part.start + part.size, end) - offset;
        b3d_view_add(view, part);
        offset += part.size;
    }
}

int b3d_view_error(const struct b3d_view *view)
{
    return view->parts.failed || view->made.failed ? B3D_ERROR_MEMORY : 0;
}

void b3d_view_free(struct b3d_view *view)
{
    bytes_free(&view->parts);
    bytes_free(&view->made);
}

static int read_some(const struct b3d_view *view, uint8_t *bytes, size_t *size, uint64_t offset,
                     int threads)
{
    if (offset >= view->size)
        return B3D_ERROR_DAMAGED;
    const struct part *part = part_at(view, offset);
    const uint64_t at = offset - part->start;
    *size = MIN(*size, part->size - at);
    switch (part->kind) {
    case PART_STREAM:
        return b3d_stream_read_some(view->stream, bytes, size, part->from + at, threads);
    case PART_SAMPLES:
        return b3d_read_samples(view->stream, part, bytes, size, at, threads);
    case PART_PNG_DATA:
        return b3d_read_png_data(view->stream, part, bytes, size, at, threads);
    case PART_MADE:
        memcpy(bytes, view->made.data + part->from + at, *size);
        return 0;
    default:
        memset(bytes, 0, *size);
        return 0;
    }
}

int b3d_view_read(const struct b3d_view *view, void *bytes, size_t size, uint64_t offset,
                  size_t *count, int threads)
{
    int error = 0;
    size_t done = 0;
    while (done < size && !error) {
        size_t part = size - done;
        error = read_some(view, (uint8_t *)bytes + done, &part, offset + done, threads);
        done += error ? 0 : part;
    }
    if (count)
        *count = done;
    return error;
}
