/* band_queue.c: bands of rows that are compressed on several threads, and stored in order.
 *
 * Threads start only once there is a piece for each of them. Until then the bands wait, so a small
 * image costs no more threads than it has pieces. */
#include "band_queue.h"

#include "base/jobs.h"
#include "base/report.h"
#include "base/util.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct band_queue {
    const char *name;
    const struct band_coder *coder;
    void *context;
    struct report_scope *scope;
    size_t threads, room;
    pthread_t foreman;
    bool has_foreman;
    struct band_piece pieces[JOBS_MOST_WORKERS];

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t added, stored;
    STAILQ_HEAD(, row_band) bands; /* those that are not stored yet */
    struct row_band *next;         /* the first with a piece that is not taken, or NULL */
    size_t bytes, pieces_added;
    bool is_ending, has_failed;
};

struct band_queue *band_queue_open(const char *name, const struct band_coder *coder, void *context,
                                   int threads, size_t room)
{
    struct band_queue *queue = allocate(name, 1, sizeof *queue);
    if (queue)
        *queue = (struct band_queue){ .name = name,
                                      .coder = coder,
                                      .context = context,
                                      .scope = report_scope,
                                      .threads = MIN(threads, JOBS_MOST_WORKERS),
                                      .room = room,
                                      .lock = PTHREAD_MUTEX_INITIALIZER,
                                      .added = PTHREAD_COND_INITIALIZER,
                                      .stored = PTHREAD_COND_INITIALIZER,
                                      .bands = STAILQ_HEAD_INITIALIZER(queue->bands) };
    return queue;
}

struct row_band *row_band_new(const char *name, size_t top, size_t rows, size_t stride)
{
    struct row_band *band = allocate(name, 1, sizeof *band + rows * stride);
    if (band)
        *band =
            (struct row_band){ .top = top, .rows = rows, .piece_count = 1, .bytes = rows * stride };
    return band;
}

static int give_up(struct band_queue *queue)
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
    struct band_queue *queue = context;
    struct band_piece *piece = &queue->pieces[worker];
    pthread_mutex_lock(&queue->lock);
    while (!queue->next && !queue->is_ending && !queue->has_failed)
        pthread_cond_wait(&queue->added, &queue->lock);
    struct row_band *band = queue->has_failed ? NULL : queue->next;
    free(piece->memory);
    *piece = (struct band_piece){ .band = band, .index = band ? band->pieces_taken++ : 0 };
    if (band && band->pieces_taken == band->piece_count)
        queue->next = STAILQ_NEXT(band, link);
    pthread_mutex_unlock(&queue->lock);
    return band != NULL;
}

static int compress_piece(void *context, int worker)
{
    struct band_queue *queue = context;
    return queue->coder->compress(queue->context, &queue->pieces[worker]) == 0 ? 0 : give_up(queue);
}

static void drop_first_band(struct band_queue *queue)
{
    struct row_band *band = STAILQ_FIRST(&queue->bands);
    STAILQ_REMOVE_HEAD(&queue->bands, link);
    queue->bytes -= band->bytes;
    free(band);
}

static int store_piece(void *context, int worker)
{
    struct band_queue *queue = context;
    const struct band_piece *piece = &queue->pieces[worker];
    if (queue->coder->store(queue->context, piece) != 0)
        return give_up(queue);
    pthread_mutex_lock(&queue->lock);
    if (piece->index + 1 == piece->band->piece_count)
        drop_first_band(queue);
    pthread_cond_signal(&queue->stored);
    pthread_mutex_unlock(&queue->lock);
    return 0;
}

static void run_workers(struct band_queue *queue, size_t count)
{
    static const struct job_steps steps = { take_piece, compress_piece, store_piece };
    jobs_run(&steps, queue, (int)count);
}

static void *lead_workers(void *context)
{
    struct band_queue *queue = context;
    report_scope = queue->scope;
    run_workers(queue, queue->threads);
    return NULL;
}

int band_queue_add(struct band_queue *queue, struct row_band *band)
{
    pthread_mutex_lock(&queue->lock);
    STAILQ_INSERT_TAIL(&queue->bands, band, link);
    queue->next = queue->next ? queue->next : band;
    queue->bytes += band->bytes;
    queue->pieces_added += band->piece_count;
    pthread_cond_signal(&queue->added);
    if (!queue->has_foreman &&
        (queue->pieces_added > queue->threads || queue->bytes > queue->room)) {
        const int error = pthread_create(&queue->foreman, NULL, lead_workers, queue);
        queue->has_foreman = error == 0;
        queue->has_failed |=
            error && fail(queue->name, "cannot start a thread: %s", strerror(error));
    }
    while (queue->bytes > queue->room && !queue->has_failed)
        pthread_cond_wait(&queue->stored, &queue->lock);
    const int status = queue->has_failed ? -1 : 0;
    pthread_mutex_unlock(&queue->lock);
    return status;
}

int band_queue_drain(struct band_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->is_ending = true;
    pthread_cond_broadcast(&queue->added);
    pthread_mutex_unlock(&queue->lock);
    if (queue->has_foreman)
        pthread_join(queue->foreman, NULL);
    else if (!queue->has_failed)
        run_workers(queue, queue->pieces_added);
    queue->has_foreman = queue->is_ending = false;
    queue->pieces_added = 0;
    return queue->has_failed ? -1 : 0;
}

void band_queue_close(struct band_queue *queue)
{
    if (!queue)
        return;
    give_up(queue);
    band_queue_drain(queue);
    while (!STAILQ_EMPTY(&queue->bands))
        drop_first_band(queue);
    for (size_t i = 0; i < queue->threads; i++)
        free(queue->pieces[i].memory);
    free(queue);
}
