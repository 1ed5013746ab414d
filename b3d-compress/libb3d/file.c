/* file.c: an archive as the file that it restores to. */
#include "b3d-compress/core/history.h"
#include "b3d-compress/core/job.h"
#include "base/parallel.h"
#include "image/trailer.h"
#include "view.h"

#include <endian.h>
#include <errno.h>
#include <locale.h>
#include <string.h>

enum { MOST_READ_THREADS = 64 };

struct b3d_file {
    struct b3d_stream stream;
    struct b3d_view view;
    int threads;
};

/* The original, with zeros for what its skeleton leaves out. */
static int expand_skeleton(struct b3d_view *old)
{
    const struct b3d_header *header = &old->stream->archive.header;
    uint64_t counts[2], at = 0;
    while (header->skeleton_bytes - at >= sizeof counts) {
        const int error = b3d_stream_read(old->stream, counts, sizeof counts, at, 1);
        if (error)
            return error;
        const uint64_t kept = le64toh(counts[0]), hole = le64toh(counts[1]);
        const uint64_t left = header->file_bytes - old->size;
        at += sizeof counts;
        if (kept > MIN(header->skeleton_bytes - at, left) || hole > left - kept || kept + hole == 0)
            return B3D_ERROR_DAMAGED;
        b3d_view_add(old, (struct part){ PART_STREAM, kept, .from = at });
        b3d_view_add(old, (struct part){ PART_ZEROS, .size = hole });
        at += kept;
    }
    return at == header->skeleton_bytes && old->size == header->file_bytes ? b3d_view_error(old)
                                                                           : B3D_ERROR_DAMAGED;
}

static int view_recoded(struct b3d_view *view)
{
    const struct b3d_header *header = &view->stream->archive.header;
    if (header->stream_bytes - header->skeleton_bytes !=
            b3d_header_sample_bytes(header, 0, SIZE_MAX) ||
        MAX(header->file_bytes, header->stream_bytes) > INT64_MAX / 8)
        return B3D_ERROR_DAMAGED;
    struct b3d_view old = { .stream = view->stream };
    uint8_t first = 0;
    int error = expand_skeleton(&old);
    if (!error)
        error = b3d_view_read(&old, &first, 1, 0, NULL, 1);
    if (!error)
        error = (first == 'I' || first == 'M' ? b3d_view_tiff : b3d_view_png)(view, &old);
    b3d_view_free(&old);
    return error;
}

/* The caller's locale may have a decimal comma. */
static int add_history(struct b3d_view *view)
{
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return B3D_ERROR_MEMORY;
    const locale_t callers = uselocale(plain);
    char *line = b3d_history_line(&view->stream->archive.header);
    uselocale(callers);
    freelocale(plain);
    char *trailer = line ? trailer_text(line) : NULL;
    const int error = trailer ? 0 : B3D_ERROR_MEMORY;
    if (trailer)
        b3d_view_add_bytes(view, trailer, strlen(trailer));
    free(trailer);
    free(line);
    return error;
}

static int make_view(struct b3d_view *view)
{
    const struct b3d_header *header = &view->stream->archive.header;
    int error = 0;
    if (header->skeleton_bytes > 0)
        error = view_recoded(view);
    else
        b3d_view_add(view, (struct part){ PART_STREAM, .size = header->stream_bytes });
    if (!error && header->step > 0)
        error = add_history(view);
    return error ? error : b3d_view_error(view);
}

int b3d_open(struct b3d_file **file, const char *path, int threads)
{
    struct b3d_file *opened = *file = calloc(1, sizeof *opened);
    if (!opened)
        return B3D_ERROR_MEMORY;
    opened->threads = MIN(MAX(threads, 1), MOST_READ_THREADS);
    opened->view.stream = &opened->stream;
    int error = b3d_stream_open(&opened->stream, path, opened->threads);
    if (!error)
        error = make_view(&opened->view);
    if (error) {
        const int cause = errno;
        b3d_close(opened);
        *file = NULL;
        errno = cause;
    }
    return error;
}

void b3d_close(struct b3d_file *file)
{
    if (!file)
        return;
    b3d_view_free(&file->view);
    b3d_stream_close(&file->stream);
    free(file);
}

uint64_t b3d_size(const struct b3d_file *file)
{
    return file->view.size;
}

/* What one thread reads. */
struct share {
    const struct b3d_view *view;
    uint8_t *bytes;
    size_t size, count;
    uint64_t offset;
    int threads, error, cause;
};

static int read_share(void *shares, size_t i)
{
    struct share *share = (struct share *)shares + i;
    share->error = b3d_view_read(share->view, share->bytes, share->size, share->offset,
                                 &share->count, share->threads);
    share->cause = errno;
    return 0;
}

/* Threads take chunks of their own while there are enough, and otherwise share their blocks. */
int b3d_read(struct b3d_file *file, void *buffer, size_t size, uint64_t offset, size_t *count)
{
    size = MIN(size, file->view.size - MIN(offset, file->view.size));
    const size_t parts = MIN(DIV_UP(size, CHUNK_BYTES), (size_t)file->threads);
    struct share shares[MOST_READ_THREADS];
    for (size_t i = 0, start = 0; i < parts; start += shares[i++].size)
        shares[i] = (struct share){ .view = &file->view,
                                    .bytes = (uint8_t *)buffer + start,
                                    .size = (size - start) / (parts - i),
                                    .offset = offset + start,
                                    .threads = file->threads / (int)parts };
    parallel_for(parts, (int)parts, read_share, shares);
    size_t done = 0;
    int error = 0;
    for (size_t i = 0; i < parts && !error; i++) {
        done += shares[i].count;
        if ((error = shares[i].error))
            errno = shares[i].cause;
    }
    if (count)
        *count = done;
    return error;
}
