/* schedule.c: in which order a job's frames are coded, and from which references. */
#include "schedule.h"

#include "base/util.h"

#include <math.h>

/* Anchors lie at fixed places in a group, where jobs may end, and before each key frame. Returns
 * the first from `index` on, or -1. */
static int find_anchor(const struct frac_schedule *schedule, int index)
{
    struct frac_lookahead *lookahead = schedule->lookahead;
    const struct frac_frame_buffer *frames = schedule->frames;
    for (;; index++) {
        const int next = (int)((frames->first + (uint64_t)index + 1) % (uint64_t)lookahead->keyint);
        const int found =
            next % lookahead->span ? frac_lookahead_await(lookahead, frames, index + 1) : 0;
        if (found <= 0 || frame_at(frames, index + 1)->is_key)
            return found < 0 ? -1 : index;
    }
}

/* Matches the mean and the deviation of each plane, if a quarter of the steps from frame `first` to
 * frame `last` are those of a fade. */
static struct frac_fade fade_between(const struct frac_schedule *schedule, int first, int last,
                                     const struct frac_tones *from, const struct frac_tones *to)
{
    struct frac_fade fade = { 0 };
    int steps = 0;
    for (int i = first + 1; i <= last; i++)
        steps += frame_at(schedule->frames, i)->is_fading;
    const struct y4m_format *format = &schedule->lookahead->video->format;
    const double range = format->bits > 8 ? 65536 : 256;
    for (int i = 0; i < format->planes && 4 * steps >= last - first; i++) {
        const double ratio = (to->deviation[i] + 1e-4) / (from->deviation[i] + 1e-4);
        const double contrast = fmin(round(64 * ratio), MOST_CONTRAST / 2.0);
        fade.contrast_change[i] = (int)contrast - 64;
        fade.offset[i] =
            (int)lround(range * (to->mean[i] - 0.5 - (from->mean[i] - 0.5) * contrast / 64));
    }
    return fade;
}

int frac_schedule_next(struct frac_schedule *schedule, struct frac_picture_plan *plan)
{
    struct frac_order *order = &schedule->order;
    const int first = (int)order->shown;
    const int found = frac_lookahead_await(schedule->lookahead, schedule->frames, first);
    if (found <= 0)
        return found;
    const struct frac_frame *frame = frame_at(schedule->frames, first);
    const int later = order->held ? (int)order->places[order->held - 1] : 0;
    const int index = frame->is_key ? first
                      : later       ? (first + later - 1) / 2
                                    : find_anchor(schedule, first);
    if (index < 0)
        return -1;
    *plan = (struct frac_picture_plan){ .type = frame->is_key ? TYPE_KEY : TYPE_PREDICTED,
                                        .frame = index,
                                        .level = frame->is_key ? LEVEL_KEY : LEVEL_ANCHOR,
                                        .distances = { frame->is_key ? 0 : index - first + 1,
                                                       later ? later - index : 0 },
                                        .group = schedule->lookahead->keyint };
    const struct frac_tones *tones = &frame_at(schedule->frames, index)->tones;
    if (!frame->is_key)
        plan->fades[EARLIER] = fade_between(schedule, first - 1, index, &frame->before, tones);
    if (later) {
        plan->level = LEVELS - 1 - (int)log2(later - first + 0.5);
        plan->fades[LATER] =
            fade_between(schedule, index, later, &frame_at(schedule->frames, later)->tones, tones);
    }
    frac_order_add(order, index - first);
    while (frac_order_pop(order))
        continue;
    return 1;
}
