/* schedule.h: in which order a job's frames are coded, and from which references.
 *
 * An anchor is predicted from the key frame or anchor before it. The frames between the two follow,
 * the middle one first and then each half in the same way, each from both sides. */
#ifndef FRACTAL_SCHEDULE_H
#define FRACTAL_SCHEDULE_H

#include "lookahead.h"
#include "presets.h"

/* Set the first two fields, and zero the rest. */
struct frac_schedule {
    struct frac_lookahead *lookahead;
    const struct frac_frame_buffer *frames;
    double stillness;        /* of the current span */
    struct frac_order order; /* counts the job's frames */
};

/* Plans the next picture, once the frames that it needs have been read. Returns 1, 0 at the job's
 * end, or -1. */
int frac_schedule_next(struct frac_schedule *schedule, struct frac_picture_plan *plan);

#endif
