/* lookahead.h: reads a video's frames for one job after another, and decides which are key frames.
 *
 * A job starts as soon as its first frame is there. The rest is read by whoever waits for it: the
 * job itself, or the worker that wants the next job. So reading overlaps coding within a job. */
#ifndef FRACTAL_LOOKAHEAD_H
#define FRACTAL_LOOKAHEAD_H

#include "base/bytes.h"
#include "fractal-encode/core/frame_buffer.h"

#include <pthread.h>

struct frac_lookahead {
    struct y4m_reader *video;
    int keyint;
    int span;       /* frames from one anchor to the next, at most */
    int job_frames; /* at most: keyint or a multiple of the span; no job goes past a group */
    /* A last group of up to this many frames joins the job before it. To know, they are read ahead,
     * so with a tail a job starts only when it has all its frames. */
    int tail;

    /* The rest belongs to lookahead.c. */
    pthread_mutex_t lock;
    pthread_cond_t has_read;
    bool is_reading, has_ended;
    struct frac_frame_buffer
        *filling; /* NULL once the last job that was started has all its frames */
    const struct frac_frame_buffer *failed;
    int wanted; /* of `filling`, without the tail */
    struct frac_frame_buffer ahead;
    struct bytes thumbnails[2]; /* of the last frame, and room for the next */
    struct frac_tones tones;    /* of the last frame */
    double change;              /* between the last two frames, or -1 */
};

/* Set the first fields, and zero the others. Close it even on failure. */
int frac_lookahead_open(struct frac_lookahead *lookahead);
void frac_lookahead_close(struct frac_lookahead *lookahead);

/* Starts the next job in `frames`. Returns 1, 0 at the video's end, or -1. One thread at a time. */
int frac_lookahead_start(struct frac_lookahead *lookahead, struct frac_frame_buffer *frames);

/* Returns 1 once the job has that frame, 0 if it ends before, or -1. Only then may its
 * count be read. */
int frac_lookahead_await(struct frac_lookahead *lookahead, const struct frac_frame_buffer *frames,
                         int index);

#endif
