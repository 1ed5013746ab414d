/* strip_queue.c: strips of rows that are compressed on several threads, and stored in order.
 *
 * Threads start only once there is a piece for each of them. Until then the strips wait, so a small
 * image costs no more threads than it has pieces. */
#include "strip_queue.h"

#include "base/jobs.h"
#include "base/report.h"
#include "base/util.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    STRIPS_PER_THREAD = 4,
    MEMORY_SHARE = 32,            /* a task may have this many outputs */
    MOST_WAITING_BYTES = 32 << 20 /* takes a GPU's job at once, so that the device can go on */
};

struct strip_queue {
    const char *name;
    const struct strip_coder *coder;
    void *context;
    struct report_scope *scope;
    size_t threads, room;
    struct strip *partial; /* the one being filled, or NULL */
    pthread_t leader;
    bool has_leader;
    struct strip_piece pieces[JOBS_MOST_WORKERS];

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t added, stored;
    STAILQ_HEAD(, strip) strips; /* those that are not stored yet */
    struct strip *next;          /* the first with a piece that is not taken, or NULL */
    size_t bytes, pieces_added;
    bool is_ending, has_failed;
};

struct strip_queue *strip_queue_open(const char *name, const struct strip_coder *coder,
                                     void *context, int threads, size_t memory)
{
    const size_t least = (size_t)threads * STRIPS_PER_THREAD * STRIP_BYTES;
    struct strip_queue *queue = allocate(name, 1, sizeof *queue);
    if (queue)
        *queue = (struct strip_queue){ .name = name,
                                       .coder = coder,
                                       .context = context,
                                       .scope = report_scope,
                                       .threads = MIN(threads, JOBS_MOST_WORKERS),
                                       .room = MIN(MAX(memory / MEMORY_SHARE, least),
                                                   MOST_WAITING_BYTES),
                                       .lock = PTHREAD_MUTEX_INITIALIZER,
                                       .added = PTHREAD_COND_INITIALIZER,
                                       .stored = PTHREAD_COND_INITIALIZER,
                                       .strips = STAILQ_HEAD_INITIALIZER(queue->strips) };
    return queue;
}

static int give_up(struct strip_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->has_failed = true;
    pthread_cond_broadcast(&queue->added);
    pthread_cond_broadcast(&queue->stored);
    pthread_mutex_unlock(&queue->lock);
    return -1;
}

static int take_piece(void *context, int worker)
{
    struct strip_queue *queue = context;
    struct strip_piece *piece = &queue->pieces[worker];
    pthread_mutex_lock(&queue->lock);
    while (!queue->next && !queue->is_ending && !queue->has_failed)
        pthread_cond_wait(&queue->added, &queue->lock);
    struct strip *strip = queue->has_failed ? NULL : queue->next;
    free(piece->memory);
    *piece = (struct strip_piece){ .strip = strip, .index = strip ? strip->pieces_taken++ : 0 };
    if (strip && strip->pieces_taken == strip->layout.piece_count)
        queue->next = STAILQ_NEXT(strip, link);
    pthread_mutex_unlock(&queue->lock);
    return strip != NULL;
}

static int compress_piece(void *context, int worker)
{
    struct strip_queue *queue = context;
    return queue->coder->compress(queue->context, &queue->pieces[worker]) == 0 ? 0 : give_up(queue);
}

static void drop_first_strip(struct strip_queue *queue)
{
    struct strip *strip = STAILQ_FIRST(&queue->strips);
    STAILQ_REMOVE_HEAD(&queue->strips, link);
    queue->bytes -= strip->bytes;
    free(strip);
}

static int store_piece(void *context, int worker)
{
    struct strip_queue *queue = context;
    const struct strip_piece *piece = &queue->pieces[worker];
    if (queue->coder->store(queue->context, piece) != 0)
        return give_up(queue);
    pthread_mutex_lock(&queue->lock);
    if (piece->index + 1 == piece->strip->layout.piece_count)
        drop_first_strip(queue);
    pthread_cond_signal(&queue->stored);
    pthread_mutex_unlock(&queue->lock);
    return 0;
}

static void run_workers(struct strip_queue *queue, size_t count)
{
    static const struct job_steps steps = { take_piece, compress_piece, store_piece };
    jobs_run(&steps, queue, (int)count);
}

static void *lead_workers(void *context)
{
    struct strip_queue *queue = context;
    report_scope = queue->scope;
    run_workers(queue, queue->threads);
    return NULL;
}

static int add_strip(struct strip_queue *queue, struct strip *strip)
{
    pthread_mutex_lock(&queue->lock);
    STAILQ_INSERT_TAIL(&queue->strips, strip, link);
    queue->next = queue->next ? queue->next : strip;
    queue->bytes += strip->bytes;
    queue->pieces_added += strip->layout.piece_count;
    pthread_cond_signal(&queue->added);
    if (!queue->has_leader &&
        (queue->pieces_added > queue->threads || queue->bytes > queue->room)) {
        const int error = pthread_create(&queue->leader, NULL, lead_workers, queue);
        queue->has_leader = error == 0;
        queue->has_failed |=
            error && fail(queue->name, "cannot start a thread: %s", strerror(error));
    }
    while (queue->bytes > queue->room && !queue->has_failed)
        pthread_cond_wait(&queue->stored, &queue->lock);
    const int status = queue->has_failed ? -1 : 0;
    pthread_mutex_unlock(&queue->lock);
    return status;
}

static struct strip *new_strip(const char *name, const struct strip_layout *layout, size_t top)
{
    const size_t rows = MIN(layout->rows, layout->page->height - top);
    const size_t bytes = rows * row_bytes(layout->page);
    struct strip *strip = allocate(name, 1, sizeof *strip + bytes);
    if (strip)
        *strip = (struct strip){ .layout = *layout, .top = top, .rows = rows, .bytes = bytes };
    return strip;
}

int strip_queue_append(struct strip_queue *queue, const struct strip_layout *layout,
                       const uint8_t *samples, size_t top, size_t rows)
{
    const size_t stride = row_bytes(layout->page);
    for (size_t y = top, end = top + rows, taken; y < end; y += taken) {
        if (!queue->partial && !(queue->partial = new_strip(queue->name, layout, y)))
            return -1;
        struct strip *strip = queue->partial;
        taken = MIN(end, strip->top + strip->rows) - y;
        memcpy(strip->samples + (y - strip->top) * stride, samples + (y - top) * stride,
               taken * stride);
        if (y + taken < strip->top + strip->rows)
            break;
        queue->partial = NULL;
        if (add_strip(queue, strip) != 0)
            return -1;
    }
    return 0;
}

int strip_queue_drain(struct strip_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->is_ending = true;
    pthread_cond_broadcast(&queue->added);
    pthread_mutex_unlock(&queue->lock);
    if (queue->has_leader)
        pthread_join(queue->leader, NULL);
    else if (!queue->has_failed)
        run_workers(queue, queue->pieces_added);
    queue->has_leader = queue->is_ending = false;
    queue->pieces_added = 0;
    return queue->has_failed ? -1 : 0;
}

void strip_queue_close(struct strip_queue *queue)
{
    if (!queue)
        return;
    give_up(queue);
    strip_queue_drain(queue);
    while (!STAILQ_EMPTY(&queue->strips))
        drop_first_strip(queue);
    for (size_t i = 0; i < queue->threads; i++)
        free(queue->pieces[i].memory);
    free(queue->partial);
    free(queue);
}
