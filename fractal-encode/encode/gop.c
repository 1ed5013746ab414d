/* gop.c: a group of pictures into records, at the qualities that rate control asks for.
 *
 * The device analyses one frame while the host codes the bits of the one before. */
#include "encoder.h"

#include "rate_control.h"

#include <limits.h>
#include <math.h>
#include <string.h>

enum { KEY_BOOST = 7, MOST_KEY_TRIALS = 3, MOST_PASSES = 3 };

/* A frame in flight. */
struct frame_slot {
    int index;
    const struct frac_frame *frame;
    struct frac_coded_picture *picture;
    double quality, measure;
};

/* One pass over the frames. */
struct gop_encoder {
    struct frac_video_encoder *video;
    struct frac_encode_worker *worker;
    struct frac_rate_control rate;
    double margin; /* by which the budget may be missed */
    int next_frame;
    struct frame_slot slots[MOST_SLOTS];
};

/* Every later frame of its group depends on a key frame, so that gets a higher quality. */
static double frame_quality(const struct frac_video_encoder *video, bool is_key, double quality)
{
    const double boost = KEY_BOOST * (1 - 1.0 / video->lookahead.keyint);
    return is_key && video->params->preset != PRESET_PAPER
               ? fmin(quality + boost * fmin(quality / 20, 1), 100)
               : quality;
}

static int write_body(struct gop_encoder *gop, const struct frame_slot *current)
{
    const uint8_t *tags = (const uint8_t *)current->frame->line.tags;
    return frac_entropy_code(
        gop->worker, current->picture,
        (struct cursor){ tags, tags + strlen(current->frame->line.tags), false });
}

static int try_frame(struct gop_encoder *gop, struct frame_slot *current, double quality)
{
    const enum frac_target target = gop->rate.target;
    struct frac_coded_picture *picture = current->picture;
    if (frac_analyse(&gop->worker->analyser,
                     frame_quality(gop->video, current->frame->is_key, quality), &picture->code,
                     picture->errors) ||
        (target == TARGET_BYTES && write_body(gop, current)))
        return -1;
    current->quality = quality;
    current->measure =
        frac_target_measure(target, frac_record_bytes(picture->body.size), picture->errors);
    return 0;
}

/* The last frame is tried until the whole group is within the margin. */
static int search_last_frame(struct gop_encoder *gop, struct frame_slot *current)
{
    const struct frac_rate_control *rate = &gop->rate;
    struct frac_quality_search search = { .target = rate->target,
                                          .least = fmax(rate->left - gop->margin, 0),
                                          .most = fmax(rate->left + gop->margin, 0),
                                          .quality =
                                              frac_rate_quality(rate, current->frame->is_key) };
    do
        if (try_frame(gop, current, search.quality) != 0)
            return -1;
    while (frac_search_continues(&search, current->measure));
    return 0;
}

/* A key frame calibrates the model for its scene, so it is tried until the two agree. */
static int control_frame(struct gop_encoder *gop, struct frame_slot *current)
{
    struct frac_rate_control *rate = &gop->rate;
    const bool is_key = current->frame->is_key;
    if (rate->target == TARGET_QUALITY)
        return try_frame(gop, current, rate->quality);
    if (rate->keys + rate->predicted == 1)
        return search_last_frame(gop, current);
    for (int left = is_key ? MOST_KEY_TRIALS : 1; left > 0; left--) {
        if (try_frame(gop, current, frac_rate_quality(rate, is_key)) != 0)
            return -1;
        frac_rate_update(rate, is_key, current->quality, current->measure);
        if (fabs(frac_rate_quality(rate, is_key) - current->quality) < 2.5)
            break;
    }
    return 0;
}

static int analyse_frame(void *context, int slot)
{
    struct gop_encoder *gop = context;
    struct frac_encode_worker *worker = gop->worker;
    struct frac_analyser *analyser = &worker->analyser;
    const int index = gop->next_frame++,
              found = frac_lookahead_await(&gop->video->lookahead, &worker->frames, index);
    if (found <= 0)
        return found;
    const struct frac_frame *frame = frame_at(&worker->frames, index);
    struct frame_slot *current = &gop->slots[slot];
    *current =
        (struct frame_slot){ .index = index, .frame = frame, .picture = &worker->pictures[slot] };
    memcpy(analyser->recon.packed.host, frame->samples,
           frac_packed_bytes(gop->video->shape, (struct frac_packing){ 0 }));
    if (frac_analyser_load(analyser, frame->is_key ? TYPE_KEY : TYPE_PREDICTED) ||
        control_frame(gop, current) || frac_analyser_accept(analyser))
        return -1;
    frac_rate_advance(&gop->rate, frame->is_key, current->quality, current->measure);
    return 1;
}

static int write_frame(void *context, int slot)
{
    struct gop_encoder *gop = context;
    struct frac_encode_worker *worker = gop->worker;
    const struct frame_slot *current = &gop->slots[slot];
    const struct frac_coded_picture *picture = current->picture;
    if (gop->rate.target != TARGET_BYTES && write_body(gop, current) != 0)
        return -1;
    frac_models_start(worker->accepted, worker->latest,
                      picture->code.host.header.flags & ~(unsigned)PICTURE_IS_KEY);
    frac_record_append(&worker->records, &picture->body);
    frac_stats_add_picture(&worker->stats, picture, current->quality);
    explain(gop->video->lookahead.video->name,
            "frame %llu%s: quality %.1f, %zu bytes, squared error %.0f",
            (unsigned long long)worker->frames.first + current->index,
            current->frame->is_key ? " (key)" : "", current->quality, picture->body.size,
            frac_target_measure(TARGET_ERROR, 0, picture->errors));
    return 0;
}

static int encode_frames(struct gop_encoder *gop)
{
    static const struct job_steps steps = { .next = analyse_frame, .commit = write_frame };
    gop->next_frame = 0;
    bytes_clear(&gop->worker->records);
    gop->worker->stats = (struct frac_encode_stats){ 0 };
    return jobs_run(&steps, gop, gop->video->slots);
}

/* The budget is the middle of the range that the manual promises. Sets the margin too. */
static struct frac_rate_control first_budget(struct gop_encoder *gop)
{
    const struct frac_video_encoder *video = gop->video;
    const struct frac_frame_buffer *frames = &gop->worker->frames;
    const enum frac_target target = frac_target_of(video->params);
    const int count = frames->count;
    int keys = 0;
    for (int i = 0; i < count; i++)
        keys += frame_at(frames, i)->is_key;
    const double whole =
        frac_target_limit(video->params, (double)video->shape.width * video->shape.height * count,
                          (double)frac_packed_bytes(video->shape, (struct frac_packing){ 0 }) /
                              (double)at_depth(video->shape, 1) * count);
    gop->margin = whole * (target == TARGET_BYTES ? 0.04 : 0.02);
    const bool is_first = target == TARGET_BYTES && frames->first == 0;
    const bool is_paper = video->params->preset == PRESET_PAPER;
    const double predicted_ratio = target == TARGET_ERROR ? 1.5 : is_paper ? 0.9 : 0.13;
    double quality = frac_first_quality(video->params);
    if (target == TARGET_BYTES)
        quality =
            quality +
            log(count / (keys + predicted_ratio * (count - keys))) / frac_target_slope(target) -
            KEY_BOOST * (keys < count);
    return (struct frac_rate_control){ .target = target,
                                       .left = whole - gop->margin -
                                               (is_first ? (double)video->file_bytes : 0),
                                       .keys = keys,
                                       .predicted = count - keys,
                                       .predicted_ratio = predicted_ratio,
                                       .quality = fmin(fmax(quality, 0), 100) };
}

/* A group that a change of scene has made miss its budget is coded again, allowing for that. */
static int encode_within_budget(struct gop_encoder *gop)
{
    const struct frac_frame_buffer *frames = &gop->worker->frames;
    if (frac_lookahead_await(&gop->video->lookahead, frames, INT_MAX) < 0)
        return -1;
    struct frac_rate_control start = first_budget(gop);
    for (int left = MOST_PASSES; left > 0; left--) {
        gop->rate = start;
        if (encode_frames(gop) != 0)
            return -1;
        const double mean = gop->worker->stats.quality_sum / frames->count;
        if (fabs(gop->rate.left) <= gop->margin || !frame_at(frames, 0)->is_key || mean < 2 ||
            mean > 98)
            break;
        start.allowance += 1.5 * gop->rate.left;
    }
    return 0;
}

int frac_encode_gop(struct frac_video_encoder *video, struct frac_encode_worker *worker)
{
    struct gop_encoder gop = { .video = video,
                               .worker = worker,
                               .rate = { .target = TARGET_QUALITY,
                                         .quality = video->params->quality } };
    if (frac_analyser_prepare(&worker->analyser, video->shape, (struct frac_packing){ 0 },
                              video->params) != 0)
        return -1;
    return frac_target_of(video->params) == TARGET_QUALITY ? encode_frames(&gop)
                                                           : encode_within_budget(&gop);
}
