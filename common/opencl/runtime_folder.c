/* runtime_folder.c: a folder of this process's own, for the files that pocl works with.
 *
 * pocl compiles through files, and unpacks a binary into files to load it. It takes any file that
 * is already there for a good one, and aborts if it is not, or if one cannot be written. So it
 * starts with an empty folder each time, and only cache.c keeps anything between runs.
 *
 * A process locks its folder. After SIGKILL, the next one finds it unlocked and removes it. */
#include "runtime_folder.h"

#include "base/file.h"
#include "base/report.h"
#include "cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    FOLDER_MAX = 768,      /* pocl's paths below it may have 1024 bytes */
    LEAST_ROOM = 32 << 20, /* several times what the programs of one run take */
    OPEN_AS_FOLDER = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC
};

static char folder[FOLDER_MAX];
static atomic_bool exists;

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

static void remove_tree(const char *path)
{
    nftw(path, remove_one, 4, FTW_DEPTH | FTW_PHYS);
}

static void remove_if_abandoned(const char *path)
{
    const int fd = open(path, OPEN_AS_FOLDER);
    if (fd < 0)
        return;
    struct stat status;
    if (fstat(fd, &status) == 0 && status.st_uid == geteuid() && flock(fd, LOCK_EX | LOCK_NB) == 0)
        remove_tree(path);
    close(fd);
}

static void remove_abandoned(const char *parent, const char *prefix)
{
    DIR *listing = opendir(parent);
    if (!listing)
        return;
    char path[PATH_MAX];
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (strncmp(entry->d_name, prefix, strlen(prefix)) == 0 &&
            snprintf(path, sizeof path, "%s/%s", parent, entry->d_name) < PATH_MAX)
            remove_if_abandoned(path);
    closedir(listing);
}

static bool can_hold_programs(const char *parent)
{
    struct statvfs disk;
    return statvfs(parent, &disk) == 0 && !(disk.f_flag & ST_NOEXEC) &&
           disk.f_bavail * disk.f_frsize >= LEAST_ROOM;
}

static bool create_in(const char *parent)
{
    /* The name holds the machine's, since a lock on a folder is not seen across a network. */
    struct utsname machine;
    char prefix[sizeof machine.nodename + 32];
    uname(&machine);
    snprintf(prefix, sizeof prefix, "clpix-run-%u-%s@", geteuid(), machine.nodename);
    remove_abandoned(parent, prefix);
    if (!can_hold_programs(parent))
        return false;
    /* Until it is locked, another process may take it for an abandoned one. */
    while (snprintf(folder, sizeof folder, "%s/%sXXXXXX", parent, prefix) < FOLDER_MAX &&
           mkdtemp(folder)) {
        const int fd = open(folder, OPEN_AS_FOLDER);
        if (fd >= 0)
            flock(fd, LOCK_EX); /* held until the process ends */
        if (access(folder, F_OK) == 0)
            return true;
        if (fd >= 0)
            close(fd);
    }
    return false;
}

const char *runtime_folder(void)
{
    char cache[PATH_MAX];
    /* Memory comes first, since pocl waits for each file to reach the disk. */
    if (!exists && (create_in("/dev/shm") || create_in(file_scratch_folder()) ||
                    (cache_make_folder(cache) && create_in(cache)))) {
        exists = true;
        atexit(runtime_folder_remove);
    }
    return exists ? folder : NULL;
}

/* Only a trial shows a quota, or a limit on the size of a file. */
int runtime_folder_check_room(size_t bytes)
{
    if (!exists)
        return 0;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/trial", folder);
    const int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    const int error = fd < 0 ? errno : posix_fallocate(fd, 0, (off_t)bytes);
    if (fd >= 0)
        close(fd);
    unlink(path);
    if (error == 0)
        return 0;
    return fail(folder, "cannot write %zu KiB of kernels: %s; make room, or raise the limit",
                bytes >> 10, strerror(error));
}

void runtime_folder_remove(void)
{
    if (exists)
        remove_tree(folder);
}
