/* writeback.c: sends large files to the disk while they are still being written.
 *
 * Linux would hold gigabytes back for half a minute, and the sync at the end would then wait for
 * all of them. A thread of its own serves every writer, however that uses its descriptor. */
#include "output.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PERIOD_MICROSECONDS = 20000, LEAST_BYTES = 4 << 20 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, writeback) files;

void writeback_now(int fd)
{
    sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
}

/* The last part of the file is left, since its writer would wait for a page that is under way. */
static void *write_periodically(void *unused)
{
    for (;;) {
        usleep(PERIOD_MICROSECONDS);
        pthread_mutex_lock(&lock);
        struct stat state;
        for (struct writeback *file = LIST_FIRST(&files); file; file = LIST_NEXT(file, link))
            if (fstat(file->fd, &state) == 0 && state.st_size >= LEAST_BYTES)
                sync_file_range(file->fd, 0, state.st_size - state.st_size % LEAST_BYTES,
                                SYNC_FILE_RANGE_WRITE);
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

void writeback_start(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, write_periodically, NULL) == 0)
        pthread_detach(thread);
}

void writeback_add(struct writeback *file, int fd)
{
    file->fd = fd;
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&files, file, link);
    pthread_mutex_unlock(&lock);
}

void writeback_remove(struct writeback *file)
{
    pthread_mutex_lock(&lock);
    LIST_REMOVE(file, link);
    pthread_mutex_unlock(&lock);
}
