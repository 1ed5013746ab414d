/* file.c: an open file: its bytes at given offsets, for any number of threads, and its faults. */
#include "file.h"

#include "util.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COPY_BYTES = 1 << 18 };

int file_fail(struct file *file, const char *format, ...)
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

void file_warn(const struct file *file, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (!file->is_quiet)
        warn_user(file->name, "%s", text);
}

int file_truncated(struct file *file)
{
    return file_fail(file, "the file is truncated or damaged: its data runs past its end; "
                           "copy or save it again");
}

int file_damaged(struct file *file, const char *how)
{
    return file_fail(file, "the file is damaged (%s); copy or save it again", how);
}

int file_too_large(struct file *file, const char *what, uint64_t bytes)
{
    return file_fail(file,
                     "%s must be loaded whole, and its %" PRIu64 " MiB exceed the share of "
                     "--memory for reading; raise --memory",
                     what, DIV_UP(bytes, 1 << 20));
}

int file_read_parts(struct file *owner, int fd, struct iovec *parts, int count, uint64_t offset)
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

int file_read_at(struct file *file, void *data, size_t bytes, uint64_t offset)
{
    return file_read_parts(file, file->fd, &(struct iovec){ data, bytes }, 1, offset);
}

bool file_try_write_at(int fd, const void *data, size_t bytes, uint64_t offset)
{
    for (size_t done = 0; done < bytes;) {
        const ssize_t put =
            pwrite(fd, (const char *)data + done, bytes - done, (off_t)(offset + done));
        if (put < 0)
            return false;
        done += put;
    }
    return true;
}

int file_write_at(struct file *file, const void *data, size_t bytes, uint64_t offset)
{
    if (file_try_write_at(file->fd, data, bytes, offset))
        return 0;
    return atomic_exchange(&file->has_failed, true) ? -1 : file_fail_write(file->name);
}

int file_copy_at(struct file *to, uint64_t place, struct file *from, uint64_t offset,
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

int file_spool(struct file *file, const uint8_t *start, size_t bytes)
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

int file_fail_write(const char *name)
{
    const bool is_full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    return fail(name, "cannot write: %s%s", strerror(errno),
                is_full ? "; make room, or write elsewhere" : "");
}

/* The two ends of a pipe take turns at its lock while they copy. With a private pipe in between,
 * this end only moves pages under that lock. Returns false unless `fd` is a pipe. */
static bool open_relay(int relay[2], int fd)
{
    if (fcntl(fd, F_GETPIPE_SZ) < 0 || pipe2(relay, O_CLOEXEC) != 0)
        return false;
    file_widen_pipe(relay[1]);
    return true;
}

/* Returns the bytes moved, which are fewer after any failure. */
static size_t move_pages(int from, int to, size_t bytes)
{
    size_t done = 0;
    for (ssize_t moved; done < bytes; done += (size_t)moved)
        if ((moved = splice(from, NULL, to, NULL, MIN(bytes - done, COPY_BYTES), 0)) <= 0)
            break;
    return done;
}

/* Returns the bytes sent. A plain write takes the rest, and names any failure. */
static size_t write_through_relay(int fd, const char *data, size_t bytes)
{
    int relay[2];
    if (bytes < COPY_BYTES || !open_relay(relay, fd))
        return 0;
    const size_t room = (size_t)fcntl(relay[1], F_GETPIPE_SZ);
    size_t done = 0;
    for (size_t moved = room; moved == room && done < bytes; done += moved) {
        const ssize_t held = write(relay[1], data + done, MIN(bytes - done, room));
        moved = held > 0 ? move_pages(relay[0], fd, (size_t)held) : 0;
    }
    close(relay[0]);
    close(relay[1]);
    return done;
}

int file_write(int fd, const char *name, const void *data, size_t bytes)
{
    for (size_t done = write_through_relay(fd, data, bytes); done < bytes;) {
        const ssize_t written =
            TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, bytes - done));
        if (written < 0)
            return file_fail_write(name);
        done += (size_t)written;
    }
    return 0;
}

void file_widen_pipe(int fd)
{
    fcntl(fd, F_SETPIPE_SZ, 1 << 20); /* the most that Linux allows by default */
}

static int copy_plainly(int from, const char *from_name, int to, const char *to_name)
{
    void *buffer = allocate(to_name, COPY_BYTES, 1);
    int status = buffer ? 0 : -1;
    for (ssize_t got; status == 0 && (got = TEMP_FAILURE_RETRY(read(from, buffer, COPY_BYTES)));)
        status = got < 0 ? fail(from_name, "cannot read: %s", strerror(errno))
                         : file_write(to, to_name, buffer, (size_t)got);
    free(buffer);
    return status;
}

/* To or from a pipe, moving pages spares a copy. Plain copying takes what that leaves, and names
 * any failure. */
int file_copy(int from, const char *from_name, int to, const char *to_name)
{
    file_widen_pipe(from);
    file_widen_pipe(to);
    int relay[2], status = 0;
    if (open_relay(relay, from)) {
        for (ssize_t held; (held = splice(from, NULL, relay[1], NULL, INT_MAX, 0)) > 0;)
            if (move_pages(relay[0], to, (size_t)held) < (size_t)held)
                break;
        close(relay[1]);
        status = copy_plainly(relay[0], from_name, to, to_name);
        close(relay[0]);
    } else {
        move_pages(from, to, SIZE_MAX);
    }
    return status == 0 ? copy_plainly(from, from_name, to, to_name) : -1;
}

const char *file_scratch_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : P_tmpdir;
}

int file_open_scratch(const char *name)
{
    const char *folder = file_scratch_folder();
    char *path = allocate_text("%s/clpix-XXXXXX", folder);
    if (!path)
        return -1;
    const int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        fail(name, "cannot create a temporary file in %s: %s; set TMPDIR to a folder with room",
             folder, strerror(errno));
    else
        unlink(path);
    free(path);
    return fd;
}

bool file_is_absent(int error)
{
    return error == ENOENT || error == ENOTDIR || error == ENAMETOOLONG;
}

int file_read_text(const char *path, char **text)
{
    enum { LARGEST_TEXT = 1 << 29 }; /* SNAP's document for a stack has that of every date */
    *text = NULL;
    struct file file = { .fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), .name = path };
    if (file.fd < 0)
        return file_is_absent(errno) ? 0 : fail(path, "cannot open: %s", strerror(errno));
    struct stat status;
    const bool is_small = fstat(file.fd, &status) == 0 && status.st_size <= LARGEST_TEXT;
    if (!is_small)
        fail(path, "is past the limit of %d MiB for metadata; check it for damage",
             LARGEST_TEXT >> 20);
    else if ((*text = allocate(path, (file.bytes = (uint64_t)status.st_size) + 1, 1)) &&
             file_read_at(&file, *text, file.bytes, 0) != 0) {
        free(*text);
        *text = NULL;
    }
    close(file.fd);
    return *text ? 0 : -1;
}

const char *file_extension(const char *path)
{
    const char *dot = strrchr(basename(path), '.');
    return dot ? dot : strchr(path, '\0');
}
