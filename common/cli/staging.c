/* staging.c: a file that is written out of sight and then given its name.
 *
 * Where the file system has O_TMPFILE, the file has no name until it is whole, so not even SIGKILL
 * leaves anything. Elsewhere (NFS, SMB, exFAT) it is written at a hidden path that follows from
 * its final name, and holds a lock. The signals that can be caught remove it; after SIGKILL, the
 * next run for the same output finds it unlocked and removes it. Another writer of that output
 * takes the next of a series of such paths. A nameless file that replaces
 * another passes through the hidden path too, since only rename() replaces atomically.
 *
 * A folder is always made at the hidden path. It changes places with the store it replaces. */
#include "staging.h"

#include "base/report.h"
#include "base/util.h"
#include "folders.h"
#include "image/zarr/store.h"
#include "opencl/runtime_folder.h"
#include "progress.h"

#include <libdeflate.h>

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_COLLISIONS = 64, MOST_REMOVALS = 16 };

static const int ending_signals[] = { SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                      SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU };

/* Held while a name is made or removed. */
static pthread_mutex_t names_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, staging) hidden_files;

static bool names_file(const char *path, int fd)
{
    struct stat named, opened;
    return lstat(path, &named) == 0 && fstat(fd, &opened) == 0 && named.st_dev == opened.st_dev &&
           named.st_ino == opened.st_ino;
}

static void remove_name(const struct staging *staging, const char *path)
{
    struct write_access access = { .folder = staging->read_only_folder };
    struct stat file;
    const bool is_folder = lstat(path, &file) == 0 && S_ISDIR(file.st_mode);
    /* After a signal, other threads may still be adding files. */
    for (int tries = 0;
         is_folder && tries < MOST_REMOVALS && folder_remove(path) != 0 && errno == ENOTEMPTY;)
        tries++;
    while (write_access_retries(&access, is_folder ? rmdir(path) : unlink(path)))
        continue;
}

static void remove_hidden(const struct staging *staging)
{
    if (names_file(staging->hidden_path, staging->fd) ||
        (staging->is_folder && staging->has_replaced))
        remove_name(staging, staging->hidden_path);
}

static void *await_signal(void *awaited)
{
    int number;
    if (sigwait(awaited, &number) != 0)
        return NULL;
    pthread_mutex_lock(&names_lock);
    for (struct staging *file = LIST_FIRST(&hidden_files); file; file = LIST_NEXT(file, link))
        remove_hidden(file);
    if (ftrylockfile(stderr) == 0)
        progress_clear();
    runtime_folder_remove();
    signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, awaited, NULL);
    raise(number);
    _exit(128 + number); /* process 1 of a container outlives its own signals */
}

/* OpenCL runtimes install handlers at times of their choosing. A signal that is blocked in every
 * thread reaches none of them. */
int staging_watch_signals(void)
{
    static sigset_t awaited;
    sigset_t blocked;
    sigemptyset(&awaited);
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    for (size_t i = 0; i < ARRAY_LEN(ending_signals); i++) {
        struct sigaction action;
        sigaction(ending_signals[i], NULL, &action);
        sigaddset(&blocked, ending_signals[i]);
        if (action.sa_handler != SIG_IGN) /* as under nohup */
            sigaddset(&awaited, ending_signals[i]);
    }
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    pthread_t thread;
    const int error = pthread_create(&thread, NULL, await_signal, &awaited);
    if (error)
        return fail(NULL, "cannot start a thread: %s", strerror(error));
    pthread_detach(thread);
    return 0;
}

bool staging_owns_name(const char *name)
{
    return fnmatch(".clpix-????????.part", name, 0) == 0;
}

/* Some file systems have no locks, so only a refusal counts. */
static bool is_locked_by_another(int fd)
{
    return flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

static void remove_abandoned(const struct staging *staging)
{
    const char *hidden_path = staging->hidden_path;
    const int fd = open(hidden_path, (staging->is_folder ? O_DIRECTORY : O_RDWR) | O_NOFOLLOW |
                                         O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return;
    if (!is_locked_by_another(fd) && names_file(hidden_path, fd))
        remove_name(staging, hidden_path);
    close(fd);
}

static int create(const struct staging *staging, const char *path, int flags, mode_t mode)
{
    struct write_access access = { .folder = staging->read_only_folder };
    int fd;
    do
        fd = !staging->is_folder                    ? open(path, flags | O_RDWR | O_CLOEXEC, mode)
             : mkdir(path, mode & ACCESSPERMS) == 0 ? open(path, O_DIRECTORY | O_CLOEXEC)
                                                    : -1;
    while (write_access_retries(&access, fd));
    return fd;
}

static void note_hidden(struct staging *staging)
{
    staging->is_at_hidden_path = true;
    LIST_INSERT_HEAD(&hidden_files, staging, link);
}

static int fail_to_create(const struct staging *staging)
{
    if (errno == EEXIST)
        return fail(staging->path, "another process is writing it; if none is, remove %s",
                    staging->hidden_path);
    if (errno == ENOENT)
        return fail(staging->path, "its folder does not exist; create the folder, or use -O");
    return fail(staging->path, "cannot create: %s", strerror(errno));
}

static int choose_hidden_path(struct staging *staging, unsigned collisions)
{
    const char *path = staging->path, *name = basename(path);
    free(staging->hidden_path);
    staging->hidden_path = allocate_text("%.*s.clpix-%08x.part", (int)(name - path), path,
                                         libdeflate_crc32(collisions, name, strlen(name)));
    if (!staging->hidden_path)
        return -1;
    remove_abandoned(staging);
    return 0;
}

static int open_hidden(struct staging *staging, mode_t mode)
{
    for (unsigned collisions = 1;; collisions++) {
        pthread_mutex_lock(&names_lock);
        staging->fd = create(staging, staging->hidden_path, O_CREAT | O_EXCL, mode);
        if (staging->fd >= 0)
            note_hidden(staging);
        pthread_mutex_unlock(&names_lock);
        if (staging->fd >= 0)
            return 0;
        if (errno != EEXIST || collisions == MOST_COLLISIONS)
            return fail_to_create(staging);
        if (choose_hidden_path(staging, collisions) != 0)
            return -1;
    }
}

int staging_open(struct staging *staging, const char *path, mode_t mode, bool may_lend)
{
    *staging = (struct staging){ .fd = -1, .path = path, .is_folder = S_ISDIR(mode) };
    staging->folder = allocate_text("%.*s.", (int)(basename(path) - path), path);
    staging->read_only_folder = may_lend ? staging->folder : NULL;
    if (!staging->folder || choose_hidden_path(staging, 0) != 0)
        return -1;
    if (!staging->is_folder && access("/proc/self/fd", F_OK) == 0)
        staging->fd = create(staging, staging->folder, O_TMPFILE, mode);
    if (staging->fd < 0 && open_hidden(staging, mode) != 0)
        return -1;
    if (!is_locked_by_another(staging->fd))
        return 0;
    errno = EEXIST;
    return fail_to_create(staging);
}

/* NFS has no RENAME_NOREPLACE, and some FUSE file systems have no links either. */
static int rename_unless_taken(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0 || link(from, to) == 0)
        return 0;
    if (access(to, F_OK) != 0)
        return rename(from, to);
    errno = EEXIST;
    return -1;
}

static int link_nameless(int fd, const char *path)
{
    char self[32];
    snprintf(self, sizeof self, "/proc/self/fd/%d", fd);
    return linkat(AT_FDCWD, self, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

/* Only a file at its hidden path can replace another. */
static int move_to(const struct staging *staging, const char *path, bool replace)
{
    struct write_access access = { .folder = staging->read_only_folder };
    int status;
    do
        status = !staging->is_at_hidden_path ? link_nameless(staging->fd, path)
                 : replace                   ? rename(staging->hidden_path, path)
                                             : rename_unless_taken(staging->hidden_path, path);
    while (write_access_retries(&access, status));
    return status;
}

/* NFS cannot exchange two names. There the old folder moves aside first. */
static int replace_folder(const struct staging *staging)
{
    const char *path = staging->path, *hidden_path = staging->hidden_path;
    if (renameat2(AT_FDCWD, hidden_path, AT_FDCWD, path, RENAME_EXCHANGE) == 0)
        return 0;
    char *aside = allocate_text("%s.old", hidden_path);
    int status = aside ? rename(path, aside) : -1;
    if (status == 0) {
        status = rename(hidden_path, path);
        const int cause = errno;
        rename(aside, status == 0 ? hidden_path : path);
        errno = cause;
    }
    free(aside);
    return status;
}

static int publish(struct staging *staging, bool replace)
{
    /* Without working locks, another process may have taken this file for an abandoned one. */
    if (staging->is_at_hidden_path && !names_file(staging->hidden_path, staging->fd))
        return fail(staging->path, "another process is writing it");
    if (move_to(staging, staging->path, false) == 0)
        return 0;
    if (errno != EEXIST)
        return fail_to_create(staging);
    if (!replace)
        return 1;
    if (staging->is_folder && zarr_recognises(staging->hidden_path) &&
        !zarr_recognises(staging->path))
        return fail(staging->path, "has appeared, and is not a Zarr store; choose another output");
    if (!staging->is_at_hidden_path) {
        if (move_to(staging, staging->hidden_path, false) != 0)
            return fail_to_create(staging);
        note_hidden(staging);
    }
    if ((staging->is_folder ? replace_folder(staging) : move_to(staging, staging->path, true)) != 0)
        return fail(staging->path, "cannot replace: %s", strerror(errno));
    staging->has_replaced = true;
    return 0;
}

void staging_withdraw(const struct staging *staging)
{
    if (!staging->has_replaced)
        remove_name(staging, staging->path);
}

int staging_publish(struct staging *const *set, size_t count, bool replace)
{
    pthread_mutex_lock(&names_lock);
    size_t done = 0;
    int status = 0;
    while (done < count && (status = publish(set[done], replace)) == 0)
        done++;
    while (status != 0 && done > 0)
        staging_withdraw(set[--done]);
    pthread_mutex_unlock(&names_lock);
    return status;
}

void staging_close(struct staging *staging)
{
    if (staging->is_at_hidden_path) {
        pthread_mutex_lock(&names_lock);
        remove_hidden(staging);
        LIST_REMOVE(staging, link);
        pthread_mutex_unlock(&names_lock);
    }
    if (staging->fd >= 0)
        close(staging->fd);
    free(staging->folder);
    free(staging->hidden_path);
}
