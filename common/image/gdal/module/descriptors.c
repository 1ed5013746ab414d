/* descriptors.c: a file system for GDAL, whose files are descriptors.
 *
 * GDAL writes by name, and makes further files beside an output. Here those are nameless scratch
 * files, so that nothing is left behind however the process ends. */
#include "parts.h"

#include "base/util.h"

#include <errno.h>
#include <unistd.h>

enum { MOST_FILES = 16 };

static struct entry {
    char *name; /* without DESCRIPTORS; NULL if the entry is free */
    int fd;
    bool is_own;
} entries[MOST_FILES];

static int (*open_scratch_file)(const char *name);
static int write_error;

struct handle {
    int fd;
    off_t place;
    bool is_at_end;
};

/* For NULL, a free entry. */
static struct entry *find(const char *name)
{
    for (struct entry *entry = entries; entry < entries + MOST_FILES; entry++)
        if (name && entry->name ? strcmp(entry->name, name) == 0 : entry->name == name)
            return entry;
    errno = ENOENT;
    return NULL;
}

static struct entry *add(const char *name, int fd, bool is_own)
{
    struct entry *entry = fd < 0 ? NULL : find(NULL);
    if (entry)
        *entry = (struct entry){ CPLStrdup(name), fd, is_own };
    return entry;
}

static void forget(struct entry *entry)
{
    if (entry->is_own)
        close(entry->fd);
    CPLFree(entry->name);
    *entry = (struct entry){ 0 };
}

static int stat_file(void *unused, const char *name, VSIStatBufL *status, int flags)
{
    (void)unused, (void)flags;
    const struct entry *entry = find(name);
    return entry ? fstat64(entry->fd, status) : -1;
}

/* GDAL removes an output before it creates it. */
static int unlink_file(void *unused, const char *name)
{
    (void)unused;
    struct entry *entry = find(name);
    if (entry && entry->is_own)
        forget(entry);
    return entry ? 0 : -1;
}

static int truncate_file(void *file, vsi_l_offset bytes)
{
    if (ftruncate(((struct handle *)file)->fd, (off_t)bytes) == 0)
        return 0;
    write_error = errno;
    return -1;
}

static void *open_file(void *unused, const char *name, const char *mode)
{
    (void)unused;
    const struct entry *entry = find(name);
    if (!entry && *mode == 'w')
        entry = add(name, open_scratch_file(NULL), true);
    const int fd = entry ? dup(entry->fd) : -1;
    if (fd < 0)
        return NULL;
    struct handle *handle = CPLCalloc(1, sizeof *handle);
    handle->fd = fd;
    if (*mode == 'w')
        truncate_file(handle, 0);
    return handle;
}

static vsi_l_offset tell(void *file)
{
    return ((struct handle *)file)->place;
}

static int seek(void *file, vsi_l_offset offset, int whence)
{
    struct handle *handle = file;
    handle->place = (off_t)offset + (whence == SEEK_CUR   ? handle->place
                                     : whence == SEEK_END ? lseek(handle->fd, 0, SEEK_END)
                                                          : 0);
    handle->is_at_end = false;
    return 0;
}

static size_t read_file(void *file, void *data, size_t size, size_t count)
{
    struct handle *handle = file;
    size_t done = 0;
    for (ssize_t got; done < size * count && (got = pread(handle->fd, (char *)data + done,
                                                          size * count - done, handle->place)) > 0;
         done += got)
        handle->place += got;
    handle->is_at_end = done < size * count;
    return done ? done / size : 0;
}

static size_t write_file(void *file, const void *data, size_t size, size_t count)
{
    struct handle *handle = file;
    for (size_t done = 0; done < size * count;) {
        const ssize_t put =
            pwrite(handle->fd, (const char *)data + done, size * count - done, handle->place);
        if (put < 0) {
            write_error = errno;
            return done / size;
        }
        done += put;
        handle->place += put;
    }
    return count;
}

static int is_at_end(void *file)
{
    return ((struct handle *)file)->is_at_end;
}

static int close_file(void *file)
{
    const int status = close(((struct handle *)file)->fd);
    CPLFree(file);
    return status;
}

int descriptors_install(int (*open_scratch)(const char *name))
{
    open_scratch_file = open_scratch;
    VSIFilesystemPluginCallbacksStruct *calls = VSIAllocFilesystemPluginCallbacksStruct();
    calls->stat = stat_file;
    calls->unlink = unlink_file;
    calls->open = open_file;
    calls->tell = tell;
    calls->seek = seek;
    calls->read = read_file;
    calls->eof = is_at_end;
    calls->write = write_file;
    calls->truncate = truncate_file;
    calls->close = close_file;
    const int status = VSIInstallPluginHandler(DESCRIPTORS, calls);
    VSIFreeFilesystemPluginCallbacksStruct(calls);
    return status;
}

void descriptors_add(const char *path, int fd)
{
    add(path + strlen(DESCRIPTORS), fd, false);
}

int descriptors_visit(int (*visit)(void *context, const char *name, int fd), void *context)
{
    for (const struct entry *entry = entries; entry < entries + MOST_FILES; entry++)
        if (entry->is_own &&
            (lseek(entry->fd, 0, SEEK_SET) || visit(context, entry->name, entry->fd)))
            return -1;
    return 0;
}

int descriptors_clear(int status)
{
    for (size_t i = 0; i < ARRAY_LEN(entries); i++)
        forget(&entries[i]);
    if (write_error)
        status = refuse("cannot write: %s; make room there and in TMPDIR", strerror(write_error));
    write_error = 0;
    return status;
}
