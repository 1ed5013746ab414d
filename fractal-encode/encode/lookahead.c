/* lookahead.c: a video's frames in runs, one for each job, with the key frames marked. */
#include "lookahead.h"

#include "base/util.h"

#include <limits.h>

int feed_open(struct feed *feed)
{
    pthread_mutex_init(&feed->lock, NULL);
    pthread_cond_init(&feed->has_read, NULL);
    return frame_store_reserve(&feed->ahead, feed->video->name,
                               y4m_frame_bytes(&feed->video->format), feed->tail);
}

void feed_close(struct feed *feed)
{
    pthread_mutex_destroy(&feed->lock);
    pthread_cond_destroy(&feed->has_read);
    frame_store_free(&feed->ahead);
    scene_watch_free(&feed->watch);
}

/* Returns as y4m_next_frame() does. The paper's coder is given key frames at cuts too. */
static int read_frame(struct feed *feed, struct stored_frame *frame)
{
    struct y4m_reader *video = feed->video;
    const bool is_due = video->frames % (uint64_t)feed->keyint == 0;
    const int found = y4m_next_frame(video, &frame->line);
    if (found <= 0)
        return found;
    if (y4m_read_samples(video, frame->samples) != 0)
        return -1;
    const int starts = scene_watch_look(&feed->watch, frame->samples, video->format.width,
                                        video->format.height, is_due);
    frame->is_key = starts > 0;
    return starts < 0 ? -1 : 1;
}

/* The lock is held, but not while reading. */
static void fill_further(struct feed *feed)
{
    struct frame_store *store = feed->filling;
    feed->is_reading = true;
    pthread_mutex_unlock(&feed->lock);
    const int found = read_frame(feed, stored_frame(store, store->count));
    pthread_mutex_lock(&feed->lock);
    feed->is_reading = false;
    store->count += found > 0;
    feed->has_ended = found <= 0;
    feed->failed = found < 0 ? store : NULL;
    if (feed->has_ended || store->count == feed->wanted + feed->tail)
        feed->filling = NULL;
    if (!feed->has_ended && !feed->filling)
        frame_store_move(&feed->ahead, store, feed->wanted);
    pthread_cond_broadcast(&feed->has_read);
}

/* The lock is held. */
static void fill_past(struct feed *feed, const struct frame_store *store, int index)
{
    while (store && feed->filling == store && (feed->tail || store->count <= index)) {
        if (feed->is_reading)
            pthread_cond_wait(&feed->has_read, &feed->lock);
        else
            fill_further(feed);
    }
}

int feed_await(struct feed *feed, const struct frame_store *store, int index)
{
    pthread_mutex_lock(&feed->lock);
    fill_past(feed, store, index);
    const int found = feed->failed == store ? -1 : index < store->count;
    pthread_mutex_unlock(&feed->lock);
    return found;
}

static int start_filling(struct feed *feed, struct frame_store *store)
{
    if (frame_store_reserve(store, feed->video->name, y4m_frame_bytes(&feed->video->format),
                            feed->run + feed->tail) != 0)
        return -1;
    frame_store_move(store, &feed->ahead, 0);
    store->first = feed->video->frames - (uint64_t)store->count;
    feed->wanted = MIN(feed->run, feed->keyint - (int)(store->first % (uint64_t)feed->keyint));
    feed->filling = store;
    return 1;
}

int feed_start_run(struct feed *feed, struct frame_store *store)
{
    pthread_mutex_lock(&feed->lock);
    fill_past(feed, feed->filling, INT_MAX);
    const int status = feed->has_ended ? 0 : start_filling(feed, store);
    pthread_mutex_unlock(&feed->lock);
    return status > 0 ? feed_await(feed, store, 0) : status;
}
