/* schedule.c: in which order a job's frames are coded, and from which references. */
#include "schedule.h"

#include "base/util.h"

#include <math.h>
#include <stdlib.h>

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

static int sample_at(const struct frac_frame *frame, size_t at, int bits)
{
    return bits > 8 ? ((const uint16_t *)frame->samples)[at] : frame->samples[at];
}

/* The share of a frame's detail that another still has in place. A run of samples has lost its
 * detail if it has changed by as much as a shift of one sample would change it. */
static double kept_detail(const struct y4m_format *format, const struct frac_frame *frame,
                          const struct frac_frame *other)
{
    enum { RUN = 16, ROW_STEP = 16 };
    const int bits = format->bits;
    int64_t all = 1, kept = 0;
    for (int y = 0; y + 1 < format->height; y += ROW_STEP) {
        for (int x = 0; x + RUN < format->width; x += RUN) {
            const size_t first = (size_t)y * format->width + x;
            int detail = 0, change = 0;
            for (size_t at = first; at < first + RUN; at++) {
                const int own = sample_at(frame, at, bits);
                detail += abs(own - sample_at(frame, at + 1, bits)) +
                          abs(own - sample_at(frame, at + format->width, bits));
                change += abs(own - sample_at(other, at, bits));
            }
            all += detail;
            kept += MAX(detail - 2 * change, 0);
        }
    }
    return (double)kept / (double)all;
}

/* For the span that starts at `index`; a short one counts for less. Returns its anchor, or -1. */
static int start_span(struct frac_schedule *schedule, int index)
{
    const struct frac_lookahead *lookahead = schedule->lookahead;
    const int anchor = find_anchor(schedule, index);
    if (anchor >= 0)
        schedule->stillness =
            pow((anchor - index) / (LONGEST_SPAN - 1.0), 2) *
            kept_detail(&lookahead->video->format, frame_at(schedule->frames, index),
                        frame_at(schedule->frames, anchor));
    return anchor;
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
    const int next = later ? (first + later - 1) / 2 : start_span(schedule, first);
    if (next < 0)
        return -1;
    const int index = frame->is_key ? first : next;
    *plan = (struct frac_picture_plan){ .type = frame->is_key ? TYPE_KEY : TYPE_PREDICTED,
                                        .frame = index,
                                        .level = frame->is_key ? LEVEL_KEY : LEVEL_ANCHOR,
                                        .distances = { frame->is_key ? 0 : index - first + 1,
                                                       later ? later - index : 0 },
                                        .group = schedule->lookahead->keyint,
                                        .stillness = schedule->stillness };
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
