/* output.c: files that appear whole or not at all, and streams that stand in for them. */
#include "output.h"

#include "base/file.h"
#include "base/parallel.h"
#include "base/parallel_write.h"
#include "base/report.h"
#include "base/util.h"

#include <errno.h>
#include <fcntl.h>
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
    output->stream.fd = leads_to_standard_output(path)
                            ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                            : open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    if (output->stream.fd < 0)
        return fail(output->file.name, "cannot open: %s", strerror(errno));
    if (isatty(output->stream.fd))
        return fail(output->file.name, "is a terminal; give -o a file's name");
    if (output->flags & OUTPUT_SEQUENTIAL) {
        output->file.fd = output->stream.fd;
        return 0;
    }
    file_widen_pipe(output->stream.fd);
    output->file.fd = file_open_scratch(output->file.name);
    if (output->file.fd < 0)
        return -1;
    /* The disk that fills up may then be TMPDIR's. */
    char *name = allocate_text("%s (by way of TMPDIR)", output->file.name);
    output->stream.name = output->file.name;
    output->file.name = name;
    return name ? 0 : -1;
}

/* As with cp, a link is written through and a replaced file's permissions limit the new one's. */
static int open_file(struct output *output, const char *path)
{
    struct stat old;
    const mode_t most = output->flags & OUTPUT_FOLDER ? S_IFDIR | ACCESSPERMS : DEFFILEMODE;
    mode_t mode = most;
    if (stat(path, &old) == 0) {
        output->path = realpath(path, NULL);
        mode = (old.st_mode & most) | (S_ISDIR(most) ? S_IFDIR | S_IRWXU : 0);
    }
    if (output->has_model)
        mode = S_IRUSR | S_IWUSR;
    if (!output->path)
        output->path = allocate_text("%s", path);
    if (!output->path ||
        staging_open(&output->staging, output->path, mode, output->flags & OUTPUT_MIRRORED) != 0)
        return -1;
    output->file.fd = output->staging.fd;
    writeback_add(&output->writeback, output->file.fd);
    return 0;
}

struct output *output_open(const char *path, unsigned flags, const struct stat *model)
{
    struct output *output = allocate(path, 1, sizeof *output);
    if (!output)
        return NULL;
    *output = (struct output){
        .file.fd = -1, .has_model = model != NULL, .flags = flags, .stream.fd = -1, .staging.fd = -1
    };
    if (model)
        output->model = *model;
    output->file.name = allocate_text("%s", strcmp(path, "-") == 0 ? "standard output" : path);
    if (output->file.name && (output_is_stream(path) ? open_stream : open_file)(output, path) == 0)
        return output;
    output_close(output);
    return NULL;
}

static void copy_mode_and_time(const struct output *output)
{
    const struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, output->model.st_mtim };
    if (futimens(output->file.fd, times) != 0 ||
        fchmod(output->file.fd, output->model.st_mode & ACCESSPERMS) != 0)
        warn_user(output->file.name, "cannot keep the mode and time: %s", strerror(errno));
}

/* Puts the last bytes in place, and starts them on their way to the disk. */
static int complete(struct output *output)
{
    struct stat file;
    if (output->file.fd != output->stream.fd && fstat(output->file.fd, &file) == 0)
        output->file.bytes = S_ISDIR(file.st_mode) ? folder_bytes(output->staging.hidden_path)
                                                   : (uint64_t)file.st_size;
    if (output->path) {
        if (output->has_model)
            copy_mode_and_time(output);
        writeback_now(output->file.fd);
    } else if (output->file.fd != output->stream.fd) {
        lseek(output->file.fd, (off_t)output->stream.bytes, SEEK_SET);
        return file_copy(output->file.fd, output->file.name, output->stream.fd, output->file.name);
    }
    return 0;
}

static int sync_output(struct output *output)
{
    if (output->flags & OUTPUT_FOLDER) /* one call for all its files */
        return syncfs(output->file.fd) == 0 ? 0 : file_fail_write(output->file.name);
    return sync_fails(output->path ? output->file.fd : output->stream.fd)
               ? file_fail_write(output->file.name)
               : 0;
}

static void for_each_output(struct output_set *sets, size_t count, int (*step)(struct output *))
{
    for (struct output_set *set = sets; set < sets + count; set++) {
        report_scope = set->scope;
        for (size_t i = set->count; i-- > 0 && set->status == 0;)
            set->status = step(set->outputs[i]);
    }
}

int output_retire(struct output *output, const char *path)
{
    char **more = array_grown(output->retired, output->retired_count, sizeof *more);
    if (!more)
        return fail(path, "out of memory");
    output->retired = more;
    return (more[output->retired_count++] = allocate_text("%s", path)) ? 0 : -1;
}

/* One that is written again is replaced instead, since it may be a link. */
static int remove_unless_written(const struct output_set *set, const char *path)
{
    for (size_t i = 0; i < set->count; i++)
        if (strcmp(set->outputs[i]->file.name, path) == 0)
            return 0;
    return unlink(path) == 0 || errno == ENOENT ? 0
                                                : fail(path, "cannot remove: %s", strerror(errno));
}

/* The first output is named last: --skip-existing takes it as proof that the rest are there. */
static int name_files(const struct output_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        for (size_t k = 0; k < set->outputs[i]->retired_count; k++)
            if (remove_unless_written(set, set->outputs[i]->retired[k]) != 0)
                return -1;
    struct staging **files = allocate(NULL, set->count, sizeof *files);
    if (!files)
        return -1;
    size_t count = 0;
    for (size_t i = set->count; i-- > 0;)
        if (set->outputs[i]->path)
            files[count++] = &set->outputs[i]->staging;
    const int status =
        count ? staging_publish(files, count, set->outputs[0]->flags & OUTPUT_REPLACE) : 0;
    free(files);
    return status;
}

/* `synced` is the folder that was synced last, which neighbours mostly share. */
static int sync_names(const struct output_set *set, const char **synced)
{
    int status = 0;
    for (size_t i = 0; i < set->count && status == 0; i++) {
        const struct output *output = set->outputs[i];
        if (output->path && strcmp(output->staging.folder, *synced) != 0 &&
            (status = folder_sync(output->staging.folder, output->path)) == 0)
            *synced = output->staging.folder;
    }
    for (size_t i = 0; i < set->count && status != 0; i++)
        if (set->outputs[i]->path)
            staging_withdraw(&set->outputs[i]->staging);
    return status;
}

void output_commit_sets(struct output_set *sets, size_t count)
{
    struct report_scope *scope = report_scope;
    for_each_output(sets, count, complete);
    for_each_output(sets, count, sync_output);
    for (struct output_set *set = sets; set < sets + count; set++) {
        report_scope = set->scope;
        if (set->status == 0)
            set->status = name_files(set);
    }
    const char *synced = "";
    for (struct output_set *set = sets; set < sets + count; set++) {
        report_scope = set->scope;
        if (set->status == 0)
            set->status = sync_names(set, &synced);
    }
    report_scope = scope;
}

int output_fail_taken(const char *name)
{
    return fail(name, "another process has just created it; use -f to overwrite it");
}

int output_commit(struct output *const *outputs, size_t count)
{
    struct output_set set = { outputs, count, report_scope, 0 };
    output_commit_sets(&set, 1);
    return set.status == OUTPUT_TAKEN ? output_fail_taken(outputs[0]->file.name) : set.status;
}

void output_close(struct output *output)
{
    if (!output->path && output->file.fd >= 0 && output->file.fd != output->stream.fd)
        close(output->file.fd);
    if (output->stream.fd >= 0)
        close(output->stream.fd);
    if (output->path && output->file.fd >= 0)
        writeback_remove(&output->writeback);
    staging_close(&output->staging);
    for (size_t i = 0; i < output->retired_count; i++)
        free(output->retired[i]);
    free(output->retired);
    free(output->path);
    free((char *)output->stream.name);
    free((char *)output->file.name);
    free(output);
}
