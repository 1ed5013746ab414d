/* image_file.c: bytes at given offsets of an open file, for any number of threads. */
#include "image_file.h"

#include "files.h"
#include "metadata.h"
#include "util.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

/* Reading this many unwanted bytes costs about as much as a system call. */
enum { CHEAP_GAP = 4096 };

int file_fail(struct image_file *file, const char *format, ...)
{
    if (atomic_exchange(&file->has_failed, true))
        return -1;
    char cause[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return fail(file->name, "%s", cause);
}

void file_warn(const struct image_file *file, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (!file->is_quiet)
        warn_user(file->name, "%s", text);
}

int file_truncated(struct image_file *file)
{
    return file_fail(file, "the file is truncated or damaged: its data runs past its end; "
                           "copy or save it again");
}

int file_damaged(struct image_file *file, const char *how)
{
    return file_fail(file, "the file is damaged (%s); copy or save it again", how);
}

int file_too_much_metadata(struct image_file *file)
{
    return file_fail(file,
                     "its metadata is past the limit of %d GiB; remove some, or check the file "
                     "for damage",
                     MOST_METADATA_BYTES >> 30);
}

int file_too_large(struct image_file *file, const char *what, uint64_t bytes)
{
    return file_fail(file,
                     "%s must be loaded whole, and its %" PRIu64 " MiB exceed the share of "
                     "--memory for reading; raise --memory",
                     what, DIV_UP(bytes, 1 << 20));
}

/* Fills `parts`, which it uses up. */
static int read_parts(struct image_file *owner, int fd, struct iovec *parts, int count,
                      uint64_t offset)
{
    if (offset > INT64_MAX / 2)
        return file_truncated(owner);
    while (count > 0) {
        ssize_t got = preadv(fd, parts, count, (off_t)offset);
        if (got < 0)
            return file_fail(owner, "cannot read: %s", strerror(errno));
        if (got == 0 && parts->iov_len > 0)
            return file_truncated(owner);
        offset += got;
        for (; count > 0 && (size_t)got >= parts->iov_len; parts++, count--)
            got -= (ssize_t)parts->iov_len;
        if (count > 0)
            *parts = (struct iovec){ (char *)parts->iov_base + got, parts->iov_len - got };
    }
    return 0;
}

int file_read_at(struct image_file *file, void *data, size_t bytes, uint64_t offset)
{
    return read_parts(file, file->fd, &(struct iovec){ data, bytes }, 1, offset);
}

static bool write_all(int fd, const char *data, size_t bytes, uint64_t offset)
{
    for (size_t done = 0; done < bytes;) {
        const ssize_t put = pwrite(fd, data + done, bytes - done, (off_t)(offset + done));
        if (put < 0)
            return false;
        done += put;
    }
    return true;
}

int file_write_at(struct image_file *file, const void *data, size_t bytes, uint64_t offset)
{
    if (write_all(file->fd, data, bytes, offset))
        return 0;
    return atomic_exchange(&file->has_failed, true) ? -1 : file_fail_write(file->name);
}

int file_copy_at(struct image_file *to, uint64_t place, struct image_file *from, uint64_t offset,
                 uint64_t count)
{
    uint8_t bytes[1 << 16];
    for (uint64_t done = 0, size; done < count; done += size) {
        size = MIN(count - done, sizeof bytes);
        if (file_read_at(from, bytes, size, offset + done) != 0 ||
            file_write_at(to, bytes, size, place + done) != 0)
            return -1;
    }
    return 0;
}

int file_spool(struct image_file *file, const uint8_t *start, size_t bytes)
{
    const int stream = file->fd;
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s: its copy in TMPDIR", file->name);
    file->fd = file_open_scratch(file->name);
    const bool is_copied = file->fd >= 0 && file_write(file->fd, copy, start, bytes) == 0 &&
                           file_copy(stream, file->name, file->fd, copy) == 0;
    close(stream);
    file->bytes = is_copied ? lseek(file->fd, 0, SEEK_CUR) : 0;
    return is_copied ? 0 : -1;
}

int raster_create(struct image_file *owner, struct raster *raster, size_t stride, size_t rows,
                  bool in_memory)
{
    *raster = (struct raster){ .fd = -1, .stride = stride };
    if (in_memory) {
        raster->memory = allocate(owner->name, rows, stride);
        return raster->memory ? 0 : -1;
    }
    raster->fd = file_open_scratch(owner->name);
    return raster->fd >= 0 ? 0 : -1;
}

void raster_free(struct raster *raster)
{
    free(raster->memory);
    if (raster->fd >= 0)
        close(raster->fd);
}

int raster_put(struct image_file *owner, const struct raster *raster, uint64_t y, size_t rows,
               const void *from)
{
    if (raster->memory)
        memcpy(raster->memory + y * raster->stride, from, rows * raster->stride);
    else if (!write_all(raster->fd, from, rows * raster->stride, y * raster->stride))
        return file_fail(owner,
                         "cannot write a temporary file: %s; set TMPDIR to a folder with room",
                         strerror(errno));
    return 0;
}

int raster_get(struct image_file *owner, const struct raster *raster, struct byte_window window,
               uint8_t *to, size_t to_stride)
{
    const uint64_t start = raster->offset + (uint64_t)window.y * raster->stride + window.x;
    if (raster->memory) {
        for (size_t y = 0; y < window.rows; y++)
            memcpy(to + y * to_stride, raster->memory + start + y * raster->stride, window.bytes);
        return 0;
    }
    const size_t gap = raster->stride - window.bytes;
    if (gap == 0 && to_stride == window.bytes)
        return read_parts(owner, raster->fd, &(struct iovec){ to, window.bytes * window.rows }, 1,
                          start);

    struct iovec parts[IOV_MAX];
    uint8_t unwanted[CHEAP_GAP];
    const size_t rows_at_once = gap <= CHEAP_GAP ? IOV_MAX / 2 : 1;
    for (size_t first = 0; first < window.rows; first += rows_at_once) {
        int count = 0;
        for (size_t y = first; y < MIN(first + rows_at_once, window.rows); y++) {
            if (y > first && gap > 0)
                parts[count++] = (struct iovec){ unwanted, gap };
            parts[count++] = (struct iovec){ to + y * to_stride, window.bytes };
        }
        if (read_parts(owner, raster->fd, parts, count, start + first * raster->stride) != 0)
            return -1;
    }
    return 0;
}
