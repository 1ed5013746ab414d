/* folders.h: making, syncing and writing in the folders of outputs. */
#ifndef CLPIX_FOLDERS_H
#define CLPIX_FOLDERS_H

#include <fts.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* fsync(), except that pipes, most devices and the folders of some file systems have nothing to
 * sync. Leaves the cause in errno. */
bool sync_fails(int fd);

/* Brings the names in `folder` to the disk. `entry` is the newest of them. */
int folder_sync(const char *folder, const char *entry);

/* Creates the missing folders above the last slash of `path`. */
int folders_make(const char *path);

/* Of all the files below a folder. */
uint64_t folder_bytes(const char *folder);

/* For fts_read(). It follows no link, unless further `options` say so. */
FTS *folder_open_tree(const char *folder, int options);

/* Removes a folder with all that it holds, and follows no link. Returns as rmdir() does. */
int folder_remove(const char *folder);

struct folder {
    char *path, *relative;
    mode_t mode;
};

/* Gives `root` the tree of these folders, with their modes. They are sorted by relative path, and
 * the first one stands for `root`. Returns -1 if that fails, and 1 if only others do. */
int folders_mirror(const char *root, const struct folder *folders, size_t count);

/* Changes an entry of a folder that may be read-only:
 *
 *     struct write_access access = { folder };
 *     do
 *         status = unlink(path);
 *     while (write_access_retries(&access, status));
 *
 * The owner's write permission is lent for one call, so the folder has its proper mode whenever a
 * run ends, and the shards of a run need not know which of them is the last. */
struct write_access {
    const char *folder; /* NULL if nothing may be lent */
    int attempts;
    bool is_lent;
    mode_t mode;
};

/* `result` is negative for a failed call. Keeps errno. */
bool write_access_retries(struct write_access *access, int result);

#endif
