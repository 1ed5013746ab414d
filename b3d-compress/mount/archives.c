/* archives.c: opens archives on demand, closes the least recently used, and reads ahead.
 *
 * The kernel asks for far less than a chunk at a time. So while a client reads on in order, other
 * threads touch the chunks ahead of it, which libb3d then has in its cache. */
#include "archives.h"

#include "b3d-compress/libb3d/b3d.h"
#include "base/parallel.h"
#include "base/util.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

enum { MOST_OPEN = 8, MOST_THREADS = 8, CHUNK_BYTES = 4 << 20 };

struct slot {
    struct stat status;
    struct b3d_file *file; /* NULL if the slot is empty, or its one user is opening it */
    int users;
    uint64_t last_use;
    uint64_t run_start, run_end; /* what has been read in order */
    uint64_t ahead, ahead_end;   /* what is still to be read ahead */
};

struct archives {
    pthread_mutex_t lock; /* guards all the rest */
    pthread_cond_t slot_is_ready, has_work;
    struct slot slots[MOST_OPEN];
    uint64_t use_count;
    pthread_t threads[MOST_THREADS];
    int thread_count;
    bool is_closing;
};

static int errno_of(int error)
{
    return error == B3D_ERROR_SYSTEM ? -errno : error == B3D_ERROR_MEMORY ? -ENOMEM : -EIO;
}

int archive_restored_size(const char *path, struct stat *status)
{
    struct b3d_file *file;
    const int error = b3d_open(&file, path, 1);
    if (error)
        return errno_of(error);
    status->st_size = (off_t)b3d_size(file);
    b3d_close(file);
    return 0;
}

static bool is_same(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

/* The slot that has the archive, or else the idle one that was used longest ago, or NULL. */
static struct slot *choose_slot(struct archives *archives, const struct stat *status)
{
    struct slot *idle = NULL;
    for (struct slot *slot = archives->slots; slot < archives->slots + MOST_OPEN; slot++) {
        if (is_same(&slot->status, status))
            return slot->file ? slot : NULL;
        if (slot->users == 0 && (!idle || slot->last_use < idle->last_use))
            idle = slot;
    }
    return idle;
}

/* Called with the lock, which it gives up meanwhile. A client never gets bytes of two archives. */
static int fill_slot(struct archives *archives, struct slot *slot, const char *path,
                     const struct stat *status)
{
    struct b3d_file *file = slot->file;
    *slot = (struct slot){ .status = *status, .users = 1 };
    pthread_mutex_unlock(&archives->lock);
    if (file)
        b3d_close(file);
    struct stat now;
    const int error = b3d_open(&file, path, archives->thread_count);
    int result = error ? errno_of(error) : 0;
    if (!error && (stat(path, &now) != 0 || !is_same(&now, status))) {
        b3d_close(file);
        result = -ESTALE;
    }
    pthread_mutex_lock(&archives->lock);
    *slot = result ? (struct slot){ 0 } : (struct slot){ .status = *status, .file = file };
    pthread_cond_broadcast(&archives->slot_is_ready);
    return result;
}

/* The same as to the lock. */
static ssize_t read_slot(struct archives *archives, struct slot *slot, void *buffer, size_t size,
                         uint64_t offset, bool may_be_short)
{
    slot->users++;
    pthread_mutex_unlock(&archives->lock);
    size_t count;
    const int error = b3d_read(slot->file, buffer, size, offset, &count);
    const ssize_t result = !error || (count > 0 && may_be_short) ? (ssize_t)count : errno_of(error);
    pthread_mutex_lock(&archives->lock);
    if (--slot->users == 0)
        pthread_cond_broadcast(&archives->slot_is_ready);
    return result;
}

/* It reaches no further ahead than the client has come, so reading one page wastes little. The
 * kernel's own requests may arrive a little out of order. */
static void plan_reading_ahead(struct archives *archives, struct slot *slot, uint64_t offset,
                               size_t size)
{
    if (offset + CHUNK_BYTES / 4 < slot->run_end || offset > slot->run_end + CHUNK_BYTES / 4) {
        slot->run_start = offset;
        slot->ahead = 0;
    }
    slot->run_end = offset + size;
    const uint64_t reach = MIN((slot->run_end - MIN(slot->run_start, offset)) / CHUNK_BYTES,
                               (uint64_t)archives->thread_count);
    slot->ahead = MAX(slot->ahead, offset + CHUNK_BYTES);
    slot->ahead_end = reach > 0 ? slot->run_end + reach * CHUNK_BYTES : 0;
    if (slot->ahead < slot->ahead_end)
        pthread_cond_broadcast(&archives->has_work);
}

ssize_t archives_read(struct archives *archives, const char *path, const struct stat *status,
                      void *buffer, size_t size, uint64_t offset, bool may_be_short)
{
    pthread_mutex_lock(&archives->lock);
    struct slot *slot;
    while (!(slot = choose_slot(archives, status)))
        pthread_cond_wait(&archives->slot_is_ready, &archives->lock);
    ssize_t result = is_same(&slot->status, status) ? 0 : fill_slot(archives, slot, path, status);
    if (result == 0) {
        slot->last_use = ++archives->use_count;
        plan_reading_ahead(archives, slot, offset, size);
        result = read_slot(archives, slot, buffer, size, offset, may_be_short);
    }
    pthread_mutex_unlock(&archives->lock);
    return result;
}

static void *read_ahead(void *state)
{
    struct archives *archives = state;
    pthread_mutex_lock(&archives->lock);
    while (!archives->is_closing) {
        struct slot *slot = archives->slots;
        while (slot < archives->slots + MOST_OPEN && slot->ahead >= slot->ahead_end)
            slot++;
        if (slot == archives->slots + MOST_OPEN) {
            pthread_cond_wait(&archives->has_work, &archives->lock);
            continue;
        }
        uint8_t unused[4096];
        slot->ahead += CHUNK_BYTES;
        read_slot(archives, slot, unused, sizeof unused, slot->ahead - CHUNK_BYTES, true);
    }
    pthread_mutex_unlock(&archives->lock);
    return NULL;
}

struct archives *archives_new(void)
{
    struct archives *archives = calloc(1, sizeof *archives);
    if (!archives)
        return NULL;
    pthread_mutex_init(&archives->lock, NULL);
    pthread_cond_init(&archives->slot_is_ready, NULL);
    pthread_cond_init(&archives->has_work, NULL);
    while (archives->thread_count < MIN(processor_count(), MOST_THREADS) &&
           !pthread_create(&archives->threads[archives->thread_count], NULL, read_ahead, archives))
        archives->thread_count++;
    return archives;
}

void archives_free(struct archives *archives)
{
    pthread_mutex_lock(&archives->lock);
    archives->is_closing = true;
    pthread_cond_broadcast(&archives->has_work);
    pthread_mutex_unlock(&archives->lock);
    for (int i = 0; i < archives->thread_count; i++)
        pthread_join(archives->threads[i], NULL);
    for (struct slot *slot = archives->slots; slot < archives->slots + MOST_OPEN; slot++)
        if (slot->file)
            b3d_close(slot->file);
    free(archives);
}
