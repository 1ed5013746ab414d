/* output.c: files that appear whole or not at all, and streams that stand in for them. */
#include "output.h"

#include "files.h"
#include "parallel.h"
#include "parallel_write.h"
#include "report.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* As /dev/stdout does when standard output is a file. */
static bool leads_to_standard_output(const char *path)
{
    struct stat link, file, standard;
    return strcmp(path, "-") == 0 ||
           (lstat(path, &link) == 0 && S_ISLNK(link.st_mode) && stat(path, &file) == 0 &&
            fstat(STDOUT_FILENO, &standard) == 0 && file.st_dev == standard.st_dev &&
            file.st_ino == standard.st_ino);
}

bool output_is_stream(const char *path)
{
    struct stat file;
    return leads_to_standard_output(path) ||
           (stat(path, &file) == 0 && !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode));
}

static int open_stream(struct output *output, const char *path)
{
    output->stream = leads_to_standard_output(path) ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                                    : open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    if (output->stream < 0)
        return fail(output->name, "cannot open: %s", strerror(errno));
    if (isatty(output->stream))
        return fail(output->name, "is a terminal; give -o a file's name");
    if (output->flags & OUTPUT_SEQUENTIAL) {
        output->fd = output->stream;
        return 0;
    }
    output->fd = file_open_scratch(output->name);
    if (output->fd < 0)
        return -1;
    /* The disk that fills up may then be TMPDIR's. */
    char *name = allocate_text("%s (by way of TMPDIR)", output->name);
    free(output->name);
    output->name = name;
    return name ? 0 : -1;
}

/* As with cp, a link is written through and a replaced file's permissions limit the new one's. */
static int open_file(struct output *output, const char *path)
{
    struct stat old;
    mode_t mode = DEFFILEMODE;
    if (stat(path, &old) == 0) {
        output->path = realpath(path, NULL);
        mode = old.st_mode & DEFFILEMODE;
    }
    if (output->has_model)
        mode = S_IRUSR | S_IWUSR;
    if (!output->path)
        output->path = allocate_text("%s", path);
    if (!output->path || staging_open(&output->staging, output->path, mode) != 0)
        return -1;
    output->fd = output->staging.fd;
    return 0;
}

struct output *output_open(const char *path, unsigned flags, const struct stat *model)
{
    struct output *output = allocate(path, 1, sizeof *output);
    if (!output)
        return NULL;
    *output = (struct output){
        .fd = -1, .has_model = model != NULL, .flags = flags, .stream = -1, .staging.fd = -1
    };
    if (model)
        output->model = *model;
    output->name = allocate_text("%s", strcmp(path, "-") == 0 ? "standard output" : path);
    if (output->name && (output_is_stream(path) ? open_stream : open_file)(output, path) == 0)
        return output;
    output_close(output);
    return NULL;
}

int output_write(struct output *output, const void *data, size_t bytes)
{
    output->bytes += bytes;
    return write_in_parallel(output->fd, output->name, data, bytes, processor_count() / 2);
}

/* Pipes, most devices and the folders of some file systems have nothing to sync. */
static bool sync_fails(int fd)
{
    return fsync(fd) != 0 && errno != EINVAL && errno != EROFS;
}

static int sync_folder(const char *folder)
{
    const int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0) { /* a drop box, which can be written but not read */
        sync();
        return 0;
    }
    const int status = sync_fails(fd) ? file_fail_write(folder) : 0;
    close(fd);
    return status;
}

/* NFS tells of a full disk only when a descriptor is closed, and ours must stay open. */
static int flush(const struct output *output, int fd)
{
    const int copy = dup(fd);
    if (copy < 0 || close(copy) != 0 || (output->flags & OUTPUT_DURABLE && sync_fails(fd)))
        return file_fail_write(output->name);
    return 0;
}

static void copy_mode_and_time(const struct output *output)
{
    const struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, output->model.st_mtim };
    if (futimens(output->fd, times) != 0 ||
        fchmod(output->fd, output->model.st_mode & ACCESSPERMS) != 0)
        warn_user(output->name, "cannot keep the mode and time: %s", strerror(errno));
}

/* All but the naming of a file. */
static int complete(struct output *output)
{
    struct stat file;
    if (output->fd != output->stream && fstat(output->fd, &file) == 0)
        output->bytes = (uint64_t)file.st_size;
    if (output->path) {
        if (output->has_model)
            copy_mode_and_time(output);
        return flush(output, output->fd);
    }
    if (output->fd != output->stream) {
        lseek(output->fd, 0, SEEK_SET);
        if (file_copy(output->fd, output->name, output->stream, output->name) != 0)
            return -1;
    }
    return flush(output, output->stream);
}

/* The first output is named last: --skip-existing takes it as proof that the rest are there. */
int output_commit(struct output *const *outputs, size_t count)
{
    struct staging **files = allocate(NULL, count, sizeof *files);
    if (!files)
        return -1;
    size_t file_count = 0;
    unsigned flags = 0;
    int status = 0;
    for (size_t i = count; i-- > 0 && status == 0;) {
        status = complete(outputs[i]);
        flags = outputs[i]->flags;
        if (outputs[i]->path)
            files[file_count++] = &outputs[i]->staging;
    }
    if (status == 0)
        status = staging_publish(files, file_count, flags & OUTPUT_REPLACE);
    for (size_t i = 0; i < file_count && status == 0 && flags & OUTPUT_DURABLE; i++)
        status = sync_folder(files[i]->folder);
    free(files);
    return status;
}

void output_close(struct output *output)
{
    if (!output->path && output->fd >= 0 && output->fd != output->stream)
        close(output->fd);
    if (output->stream >= 0)
        close(output->stream);
    staging_close(&output->staging);
    free(output->path);
    free(output->name);
    free(output);
}

static int make_folder(char *folder, unsigned flags)
{
    struct stat existing;
    if (mkdir(folder, ACCESSPERMS) == 0)
        return flags & OUTPUT_DURABLE ? sync_folder(dirname(folder)) : 0;
    const int error = errno == EEXIST ? ENOTDIR : errno;
    if (stat(folder, &existing) == 0 && S_ISDIR(existing.st_mode))
        return 0;
    return fail(folder, "cannot create this folder: %s", strerror(error));
}

int output_make_folders(const char *path, unsigned flags)
{
    int status = 0;
    for (const char *slash = path; status == 0 && (slash = strchr(slash + 1, '/'));) {
        char *folder = allocate_text("%.*s", (int)(slash - path), path);
        status = folder ? make_folder(folder, flags) : -1;
        free(folder);
    }
    return status;
}
