/* folders.c: making, syncing and writing in the folders of outputs. */
#include "folders.h"

#include "base/file.h"
#include "base/report.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Another process may take the permission back between our chmod() and our call. */
enum { MOST_ATTEMPTS = 100 };

bool write_access_retries(struct write_access *access, int result)
{
    const int error = errno;
    if (access->is_lent)
        chmod(access->folder, access->mode);
    struct stat folder;
    bool retries = result < 0 && error == EACCES && access->folder &&
                   access->attempts++ < MOST_ATTEMPTS && stat(access->folder, &folder) == 0;
    access->is_lent = retries && !(folder.st_mode & S_IWUSR);
    if (access->is_lent) {
        access->mode = folder.st_mode & ALLPERMS;
        retries = chmod(access->folder, access->mode | S_IWUSR) == 0;
    }
    errno = error;
    return retries;
}

bool sync_fails(int fd)
{
    return fsync(fd) != 0 && errno != EINVAL && errno != EROFS;
}

/* A folder without read permission cannot be opened. Syncing its new entry commits the same
 * transaction of the journal. */
int folder_sync(const char *folder, const char *entry)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 && errno == EACCES)
        fd = open(entry, O_RDONLY | O_CLOEXEC);
    const int status = fd < 0 || sync_fails(fd) ? file_fail_write(folder) : 0;
    if (fd >= 0)
        close(fd);
    return status;
}

static bool is_folder(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISDIR(file.st_mode);
}

/* Returns 1 for a new folder and 0 for one that was there. */
static int make_folder(const char *path, mode_t mode, bool may_lend)
{
    char *parent = allocate_text("%.*s.", (int)(basename(path) - path), path);
    if (!parent)
        return -1;
    struct write_access access = { .folder = may_lend ? parent : NULL };
    int status;
    do
        status = mkdir(path, mode);
    while (write_access_retries(&access, status));
    const int error = errno == EEXIST ? ENOTDIR : errno;
    if (status == 0)
        status = folder_sync(parent, path) == 0 ? 1 : -1;
    else
        status = is_folder(path) ? 0 : fail(path, "cannot create this folder: %s", strerror(error));
    free(parent);
    return status;
}

int folders_make(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash || slash == path)
        return 0;
    char *folder = allocate_text("%.*s", (int)(slash - path), path);
    const bool exists =
        folder && (is_folder(folder) ||
                   (folders_make(folder) == 0 && make_folder(folder, ACCESSPERMS, false) >= 0));
    free(folder);
    return exists ? 0 : -1;
}

static bool is_empty(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    const struct dirent *entry;
    do
        entry = readdir(folder);
    while (entry && (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0));
    const bool has_none = !entry;
    closedir(folder);
    return has_none;
}

/* A root that was there before may be anybody's, such as /tmp. So it is never opened further, and
 * is closed further only while it is empty. */
static mode_t mode_for_old_root(const char *path, mode_t present, const struct folder *original)
{
    if (is_empty(path))
        return present & (original->mode | ~ACCESSPERMS);
    if (present & ~original->mode & (S_IXGRP | S_IXOTH))
        warn_user(path, "is open to more users than %s is; close it with chmod", original->path);
    return present;
}

/* The owner can always list and enter a mirror. As with mkdir, set-group-ID is inherited. */
static int mirror_folder(const char *path, const struct folder *original, bool may_lend)
{
    mode_t mode = original->mode | S_IRUSR | S_IXUSR;
    const int is_new = make_folder(path, mode, may_lend);
    struct stat folder;
    if (is_new < 0)
        return -1;
    if (stat(path, &folder) != 0)
        return fail(path, "cannot open: %s", strerror(errno));
    const mode_t present = folder.st_mode & ALLPERMS;
    mode = is_new || *original->relative ? mode | (present & S_ISGID)
                                         : mode_for_old_root(path, present, original);
    if (mode != present && chmod(path, mode) != 0)
        warn_user(path, "cannot keep the mode: %s", strerror(errno));
    return 0;
}

int folders_mirror(const char *root, const struct folder *folders, size_t count)
{
    bool may_lend = false;
    int status = 0;
    for (size_t i = 0; i < count && status >= 0; i++) {
        char *path = allocate_text("%s/%s", root, folders[i].relative);
        if (!path)
            return -1;
        for (char *end = strchr(path, '\0') - 1; end > path && *end == '/'; end--)
            *end = '\0';
        if ((i == 0 && folders_make(path) != 0) || mirror_folder(path, &folders[i], may_lend) != 0)
            status = i == 0 ? -1 : 1;
        free(path);
        may_lend |= !(folders[i].mode & S_IWUSR);
    }
    return status;
}

FTS *folder_open_tree(const char *folder, int options)
{
    return fts_open((char *[]){ (char *)folder, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | options, NULL);
}

uint64_t folder_bytes(const char *folder)
{
    FTS *tree = folder_open_tree(folder, FTS_COMFOLLOW);
    uint64_t bytes = 0;
    for (const FTSENT *entry; tree && (entry = fts_read(tree));)
        bytes += entry->fts_info == FTS_F ? entry->fts_statp->st_size : 0;
    if (tree)
        fts_close(tree);
    return bytes;
}

int folder_remove(const char *folder)
{
    FTS *tree = folder_open_tree(folder, FTS_XDEV);
    for (const FTSENT *entry; tree && (entry = fts_read(tree));)
        if (entry->fts_info == FTS_D && ~entry->fts_statp->st_mode & S_IRWXU)
            chmod(entry->fts_path, S_IRWXU);
        else if (entry->fts_info != FTS_D && entry->fts_level > FTS_ROOTLEVEL)
            remove(entry->fts_path);
    if (tree)
        fts_close(tree);
    return rmdir(folder);
}
