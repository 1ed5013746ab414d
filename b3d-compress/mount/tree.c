/* tree.c: x.b3d appears as x, and a folder as itself. Other files do not appear. */
#include "tree.h"

#include "base/util.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SUFFIX ".b3d"

static struct tree *this_tree(void)
{
    return fuse_get_context()->private_data;
}

/* Where a path of the tree lies below the folder. */
static int locate(char real[PATH_MAX], const char *path, const char *suffix)
{
    const int length = snprintf(real, PATH_MAX, "%s%s%s", this_tree()->folder, path, suffix);
    return length < PATH_MAX ? 0 : -ENAMETOOLONG;
}

static bool find_archive(char real[PATH_MAX], const char *path, struct stat *status)
{
    return strcmp(path, "/") != 0 && locate(real, path, SUFFIX) == 0 && stat(real, status) == 0 &&
           S_ISREG(status->st_mode);
}

static int get_attributes(const char *path, struct stat *status, struct fuse_file_info *file)
{
    (void)file;
    char real[PATH_MAX];
    if (find_archive(real, path, status)) {
        const int result = archive_restored_size(real, status);
        status->st_nlink = 1;
        status->st_blocks = DIV_UP(status->st_size, 512); /* or cp would look for holes */
        status->st_blksize = 128 << 10;
        return result;
    }
    if (locate(real, path, "") != 0)
        return -ENAMETOOLONG;
    return stat(real, status) != 0 ? -errno : S_ISDIR(status->st_mode) ? 0 : -ENOENT;
}

static mode_t type_at(DIR *folder, const char *name)
{
    struct stat status;
    return fstatat(dirfd(folder), name, &status, 0) == 0 ? status.st_mode & S_IFMT : 0;
}

/* Gives an entry its name in the tree. Returns its type, or 0 if it does not appear. */
static mode_t show_entry(DIR *folder, const struct dirent *entry, char *name)
{
    const mode_t type = entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN
                            ? type_at(folder, entry->d_name)
                            : (mode_t)DTTOIF(entry->d_type);
    char *end = stpcpy(name, entry->d_name);
    if (type == S_IFDIR) {
        memcpy(end, SUFFIX, sizeof SUFFIX);
        const bool is_hidden = type_at(folder, name) == S_IFREG; /* by an archive of its name */
        *end = 0;
        return is_hidden ? 0 : type;
    }
    char *suffix = strrchr(name, '.');
    if (type != S_IFREG || !suffix || strcmp(suffix, SUFFIX) != 0)
        return 0;
    *suffix = 0;
    return *name && strcmp(name, ".") != 0 && strcmp(name, "..") != 0 ? type : 0;
}

/* It opens no archive, and keeps nothing between calls. */
static int read_folder(const char *path, void *list, fuse_fill_dir_t add, off_t offset,
                       struct fuse_file_info *file, enum fuse_readdir_flags flags)
{
    (void)file;
    (void)flags;
    char real[PATH_MAX], name[NAME_MAX + sizeof SUFFIX];
    if (locate(real, path, "") != 0)
        return -ENAMETOOLONG;
    DIR *folder = opendir(real);
    if (!folder)
        return -errno;
    seekdir(folder, offset);
    const struct dirent *entry;
    while (errno = 0, entry = readdir(folder)) {
        const struct stat status = { .st_mode = show_entry(folder, entry, name) };
        if (status.st_mode && add(list, name, &status, entry->d_off, 0) != 0)
            break;
    }
    const int result = entry ? 0 : -errno;
    closedir(folder);
    return result;
}

static struct stat *status_of(const struct fuse_file_info *file)
{
    return (struct stat *)(uintptr_t)file->fh; /* NOLINT(performance-no-int-to-ptr) */
}

/* The page cache can fail only whole pages, so a read by way of it would lose the sound bytes that
 * share a page with a damaged chunk. */
static int open_file(const char *path, struct fuse_file_info *file)
{
    char real[PATH_MAX];
    struct stat found, *status;
    if (!find_archive(real, path, &found))
        return -ENOENT;
    if (!(status = malloc(sizeof *status)))
        return -ENOMEM;
    *status = found;
    file->fh = (uintptr_t)status;
    file->direct_io = !this_tree()->uses_page_cache;
    return 0;
}

/* The page cache takes a short count for the end of the file. */
static int read_file(const char *path, char *buffer, size_t size, off_t offset,
                     struct fuse_file_info *file)
{
    const struct tree *tree = this_tree();
    char real[PATH_MAX];
    if (locate(real, path, SUFFIX) != 0)
        return -ENAMETOOLONG;
    return (int)archives_read(tree->archives, real, status_of(file), buffer, size, offset,
                              !tree->uses_page_cache);
}

static int close_file(const char *path, struct fuse_file_info *file)
{
    (void)path;
    free(status_of(file));
    return 0;
}

static int describe_disk(const char *path, struct statvfs *status)
{
    (void)path;
    return statvfs(this_tree()->folder, status) == 0 ? 0 : -errno;
}

const struct fuse_operations tree_operations = { .getattr = get_attributes,
                                                 .readdir = read_folder,
                                                 .open = open_file,
                                                 .read = read_file,
                                                 .release = close_file,
                                                 .statfs = describe_disk };
