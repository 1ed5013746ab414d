/* lookahead.h: a video's frames in runs, one for each job, with the key frames marked.
 *
 * A job starts as soon as its first frame is there. The rest is read by whoever waits for it: the
 * job itself, or the worker that wants the next run. So reading overlaps coding within a run. */
#ifndef FRACTAL_LOOKAHEAD_H
#define FRACTAL_LOOKAHEAD_H

#include "fractal-encode/core/frame_buffer.h"
#include "fractal-encode/scenes.h"

#include <pthread.h>

struct feed {
    struct y4m_reader *video;
    int keyint;
    int run; /* the most frames in one; none goes past a multiple of keyint */
    /* A last group of up to this many frames joins the run before it. To know, they are read ahead,
     * so with a tail a run is handed out whole. */
    int tail;

    /* The rest belongs to feed.c. */
    pthread_mutex_t lock;
    pthread_cond_t has_read;
    bool is_reading, has_ended;
    struct frame_store *filling; /* NULL once the last run that was started is whole */
    const struct frame_store *failed;
    int wanted; /* of `filling`, without the tail */
    struct frame_store ahead;
    struct scene_watch watch;
};

/* For a feed whose first fields are set and whose others are zeroed. Close it even on failure. */
int feed_open(struct feed *feed);
void feed_close(struct feed *feed);

/* Starts the next run in `store`. Returns 1, 0 at the video's end, or -1. One thread at a time. */
int feed_start_run(struct feed *feed, struct frame_store *store);

/* Returns 1 once the run has that frame, 0 once it is whole without it, or -1. Only then may its
 * count be read. */
int feed_await(struct feed *feed, const struct frame_store *store, int index);

#endif
