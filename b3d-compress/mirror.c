/* mirror.c: whether a folder of archives can take the place of the folder that it was made from.
 *
 * Deleting the originals removes every entry of their folders. So an archive outlives them if no
 * name on the way to it is looked up in one of those folders. realpath() would tell only where the
 * way ends, so it is followed here a name at a time. */
#include "mirror.h"

#include "b3d-compress/decode/compare.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_LINKS = 40 }; /* as in Linux */

struct lookup {
    const struct inputs *originals;
    int links;
    bool meets_originals;
};

static void note_place(struct lookup *lookup, int fd)
{
    struct stat file;
    lookup->meets_originals |= fstat(fd, &file) != 0 ||
                               (S_ISDIR(file.st_mode) && inputs_include(lookup->originals, &file));
}

static int follow(struct lookup *lookup, int folder, const char *path, bool is_typed);

static int look_up(struct lookup *lookup, int folder, const char *name)
{
    char target[PATH_MAX] = "";
    if (readlinkat(folder, name, target, sizeof target - 1) < 0)
        return openat(folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    errno = ELOOP;
    return ++lookup->links > MOST_LINKS ? -1 : follow(lookup, folder, target, false);
}

/* Returns a descriptor, or -1 with errno set. A path that the user typed may leave the originals
 * by "..", since nothing in the mirror depends on that spelling. */
static int follow(struct lookup *lookup, int folder, const char *path, bool is_typed)
{
    char *names = strdup(path), *rest = NULL;
    if (!names)
        return -1;
    int fd = openat(folder, *path == '/' ? "/" : ".", O_PATH | O_CLOEXEC);
    for (const char *name = strtok_r(names, "/", &rest); name && fd >= 0;
         name = strtok_r(NULL, "/", &rest)) {
        if (!is_typed || (strcmp(name, ".") != 0 && strcmp(name, "..") != 0))
            note_place(lookup, fd);
        const int next = look_up(lookup, fd, name), error = errno;
        close(fd);
        fd = next;
        errno = error;
    }
    free(names);
    return fd;
}

/* Opens the counterpart of `original`, which is `path` from `folder` and `shown` to the user. */
static int open_counterpart(const struct inputs *originals, const char *original, int folder,
                            const char *path, const char *shown, mode_t type)
{
    struct lookup lookup = { .originals = originals };
    const int fd = follow(&lookup, folder, path, folder == AT_FDCWD);
    if (fd < 0 && errno == ENOENT)
        return fail(original, "is not in the archive: %s is missing; archive it", shown);
    if (fd < 0)
        return fail(original, "cannot open %s: %s", shown, strerror(errno));
    note_place(&lookup, fd);
    struct stat file;
    if (lookup.meets_originals)
        fail(original,
             "%s lies among the originals or links into them, and would be lost with them; "
             "move it elsewhere",
             shown);
    else if (fstat(fd, &file) != 0 || (file.st_mode & S_IFMT) != type)
        fail(original, "is not in the archive: %s is not a %s; move that away and archive it again",
             shown, type == S_IFDIR ? "folder" : "regular file");
    else
        return fd;
    close(fd);
    return -1;
}

/* Returns the path of a sound counterpart, to be freed. */
static char *find_counterpart(const struct inputs *originals, const char *original,
                              const char *relative, int root, const char *archives, mode_t type)
{
    const char *slash = archives[strlen(archives) - 1] == '/' ? "" : "/";
    char *path =
        allocate_text("%s%s%s%s", archives, slash, relative, type == S_IFREG ? ".b3d" : "");
    const int fd = path ? open_counterpart(originals, original, root,
                                           path + strlen(archives) + strlen(slash), path, type)
                        : -1;
    if (fd < 0) {
        free(path);
        return NULL;
    }
    close(fd);
    return path;
}

static int pair_up(struct inputs *inputs, int root, const char *archives)
{
    for (struct input *input = inputs->items; input < inputs->items + inputs->count; input++) {
        if (!input->has_failed)
            input->partner =
                find_counterpart(inputs, input->path, input->relative, root, archives, S_IFREG);
        input->has_failed = !input->partner;
    }
    for (size_t i = 0; i < inputs->folder_count; i++) {
        const struct folder *folder = &inputs->folders[i];
        char *path =
            find_counterpart(inputs, folder->path, folder->relative, root, archives, S_IFDIR);
        if (!path && inputs_add_failed(inputs, folder->path) != 0)
            return -1;
        free(path);
    }
    return 0;
}

int mirror_gather(struct inputs *inputs, const struct batch *batch, const char *originals,
                  const char *archives)
{
    char *operand = allocate_text("%s", originals);
    int status = operand ? inputs_gather(inputs, batch, &operand, 1) : -1;
    free(operand);
    if (status != 0 || inputs->count == 0)
        return status;
    const int root = open_counterpart(inputs, originals, AT_FDCWD, archives, archives, S_IFDIR);
    if (root < 0) {
        for (size_t i = 0; i < inputs->count; i++)
            inputs->items[i].has_failed = true;
        return 0;
    }
    status = pair_up(inputs, root, archives);
    close(root);
    return status;
}

static bool has_end_record(const char *path, uint64_t size)
{
    uint8_t bytes[HEAD_BYTES];
    struct b3d_head head;
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const bool is_read = pread(fd, bytes, HEAD_BYTES, (off_t)size - HEAD_BYTES) == HEAD_BYTES;
    close(fd);
    return is_read && b3d_head_read(&head, bytes, size - HEAD_BYTES) && head.kind == RECORD_END;
}

/* An archive carries its input's modification time. A program can put that time back after a
 * change, but not the time of the last change of status. */
static bool is_untouched_since(const struct statx *input, const struct statx *archive)
{
    const struct statx_timestamp made =
        archive->stx_mask & STATX_BTIME ? archive->stx_btime : archive->stx_ctime;
    return input->stx_mtime.tv_sec == archive->stx_mtime.tv_sec &&
           input->stx_mtime.tv_nsec == archive->stx_mtime.tv_nsec &&
           (input->stx_ctime.tv_sec != made.tv_sec ? input->stx_ctime.tv_sec < made.tv_sec
                                                   : input->stx_ctime.tv_nsec < made.tv_nsec);
}

static bool find_regular(const char *path, struct statx *file)
{
    return strcmp(path, "-") != 0 &&
           statx(AT_FDCWD, path, 0, STATX_BASIC_STATS | STATX_BTIME, file) == 0 &&
           S_ISREG(file->stx_mode);
}

static int check_against(struct task *task, struct b3d_archive *archive,
                         const struct b3d_options *options)
{
    const struct b3d_header *header = &archive->header;
    if (header->step > options->step ||
        (header->skeleton_bytes > 0 && !options->recode && options->step == 0))
        return fail(
            task->name,
            "%s keeps less of it than these options ask; give %s, or use -f to archive it again",
            task->output, header->step > 0 ? "the --step that -l shows" : "--recode");
    struct statx input, output;
    if (find_regular(task->input, &input) && find_regular(task->output, &output)) {
        if (input.stx_size != header->file_bytes)
            return fail(task->name, "has changed since %s was made; use -f to archive it again",
                        task->output);
        if (is_untouched_since(&input, &output) && has_end_record(task->output, output.stx_size))
            return 0;
    }
    return b3d_compare_archive(task->context, archive, task->input,
                               &(struct b3d_pixel_errors){ 0 });
}

int mirror_check_existing(struct task *task, const struct b3d_options *options)
{
    struct b3d_archive archive;
    int status = b3d_archive_open(&archive, task->output, task->output, false);
    if (status == 0)
        status = check_against(task, &archive, options);
    b3d_archive_close(&archive);
    return status;
}
