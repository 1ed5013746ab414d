/* gop.c: a group of pictures into records, at the qualities that rate control asks for.
 *
 * The device analyses one picture while the host codes the bits of those before. */
#include "encoder.h"

#include "contrast.h"
#include "schedule.h"

#include <math.h>
#include <string.h>

enum { MOST_RESTARTS = 2 };

/* A picture in flight. */
struct frame_slot {
    struct frac_picture_plan plan;
    double quality;
};

/* One pass over the frames. */
struct gop_encoder {
    struct frac_video_encoder *video;
    struct frac_encode_worker *worker;
    struct frac_schedule schedule;
    struct frac_rate_control rate; /* with TARGET_QUALITY, it holds the quality still */
    bool may_restart, must_restart;
    struct frac_model_state *first_models; /* of a job that starts within a group, for a repeat */
    struct frame_slot slots[MOST_SLOTS];
};

/* A longer search for motion saves vectors. It pays where there is more than one new motion for six
 * units with a residual; then this is above 0. */
static int vector_surplus(const struct frac_code *code)
{
    const struct frac_plane plane = plane_of(code->shape, 0);
    const int above = cell_index(plane, 0, UNIT);
    int motions = 0, coded = 0;
    for (int y = UNIT; y < plane.height; y += UNIT) {
        for (int x = UNIT; x < plane.width; x += UNIT) {
            const int at = cell_index(plane, x, y);
            const struct frac_cell *cell = code->cells + at;
            motions += mode_of(*cell) == MODE_MOTION &&
                       !is_same_motion(*cell, cell[-UNIT / CELL]) &&
                       !is_same_motion(*cell, cell[-above]);
            coded += code->coded[at] != 0;
        }
    }
    return 6 * motions - coded;
}

static double frame_unit(const struct gop_encoder *gop, int frame)
{
    return frac_frame_unit(gop->video->shape, gop->video->params,
                           (const uint16_t *)frame_at(&gop->worker->frames, frame)->samples);
}

static int follow_contrast(struct gop_encoder *gop, const struct frac_picture_plan *plan)
{
    double *unit = &gop->worker->analyser.unit;
    const double own = frame_unit(gop, plan->frame);
    *unit = plan->type == TYPE_KEY ? own : frac_steady_unit(*unit, own);
    return own < 0 ? -1 : 0;
}

/* With a target all frames have one unit, since equal steps give the least error for the bytes. */
static int take_largest_unit(struct gop_encoder *gop)
{
    double *unit = &gop->worker->analyser.unit;
    *unit = 0;
    for (int i = 0; i < gop->worker->frames.count; i++) {
        const double own = frame_unit(gop, i);
        if (own < 0)
            return -1;
        *unit = fmax(*unit, own);
    }
    return 0;
}

static int analyse_frame(void *context, int slot)
{
    struct gop_encoder *gop = context;
    struct frac_encode_worker *worker = gop->worker;
    struct frac_analyser *analyser = &worker->analyser;
    struct frac_coded_picture *picture = &worker->pictures[slot];
    struct frame_slot *current = &gop->slots[slot];
    const int found = gop->must_restart ? 0 : frac_schedule_next(&gop->schedule, &current->plan);
    if (found <= 0)
        return found;
    current->quality = frac_rate_quality(&gop->rate);
    current->plan.is_busy = worker->vector_surplus >= 0;
    memcpy(analyser->recon.packed.host, frame_at(&worker->frames, current->plan.frame)->samples,
           frac_packed_bytes(gop->video->shape, (struct frac_packing){ 0 }));
    const bool follows =
        gop->video->shape.depth > 8 && frac_target_of(gop->video->params) == TARGET_QUALITY;
    const bool failed = (follows && follow_contrast(gop, &current->plan)) ||
                        frac_analyser_load(analyser, &current->plan) ||
                        frac_analyse(analyser, current->quality, &picture->code, picture->errors) ||
                        frac_recon_update_references(&analyser->recon) ||
                        frac_book_models(worker, picture);
    if (failed)
        return -1;
    worker->vector_surplus *= current->plan.type == TYPE_KEY ? 0 : 0.9;
    if (picture->code.host.header.steps.residual)
        worker->vector_surplus += vector_surplus(&picture->code.host);
    return 1;
}

static int code_frame(void *context, int slot)
{
    struct gop_encoder *gop = context;
    const char *tags = frame_at(&gop->worker->frames, gop->slots[slot].plan.frame)->line.tags;
    const uint8_t *bytes = (const uint8_t *)tags;
    return frac_entropy_code(gop->worker, &gop->worker->pictures[slot],
                             (struct cursor){ bytes, bytes + strlen(tags), false });
}

static int write_frame(void *context, int slot)
{
    struct gop_encoder *gop = context;
    struct frac_encode_worker *worker = gop->worker;
    const struct frame_slot *current = &gop->slots[slot];
    const struct frac_coded_picture *picture = &worker->pictures[slot];
    struct frac_rate_control *rate = &gop->rate;
    frac_record_append(&worker->records, &picture->body);
    frac_stats_add_picture(&worker->stats, picture, current->quality);
    explain(gop->video->lookahead.video->name,
            "frame %llu%s: level %d, quality %.1f, %zu bytes, squared error %.0f",
            (unsigned long long)worker->frames.first + current->plan.frame,
            current->plan.type == TYPE_KEY ? " (key)" : "", current->plan.level, current->quality,
            picture->body.size, frac_target_measure(TARGET_ERROR, 0, picture->errors));
    if (rate->target == TARGET_QUALITY)
        return 0;
    const bool has_settled = rate->has_settled;
    frac_rate_advance(
        rate, current->plan.level, current->quality,
        frac_target_measure(rate->target, frac_record_bytes(picture->body.size), picture->errors));
    gop->must_restart = gop->may_restart && rate->has_settled && !has_settled &&
                        fabs(frac_rate_even_quality(rate) - rate->quality) > 2.5;
    return 0;
}

static int encode_frames(struct gop_encoder *gop)
{
    static const struct job_steps steps = { analyse_frame, code_frame, write_frame };
    struct frac_encode_worker *worker = gop->worker;
    gop->schedule =
        (struct frac_schedule){ .lookahead = &gop->video->lookahead, .frames = &worker->frames };
    gop->must_restart = false;
    bytes_clear(&worker->records);
    worker->stats = (struct frac_encode_stats){ 0 };
    if (gop->first_models) {
        worker->models->state = *gop->first_models;
        if (frac_recon_restore_reference(&worker->analyser.recon) != 0)
            return -1;
    }
    return jobs_run(&steps, gop, gop->video->slots);
}

static int count_levels(struct gop_encoder *gop, int counts[LEVELS])
{
    struct frac_schedule schedule = { .lookahead = &gop->video->lookahead,
                                      .frames = &gop->worker->frames };
    struct frac_picture_plan plan;
    int found;
    while ((found = frac_schedule_next(&schedule, &plan)) > 0)
        counts[plan.level]++;
    return found;
}

/* Whole passes at one quality search for the range. */
static int search_by_passes(struct gop_encoder *gop, struct frac_quality_search range)
{
    struct frac_encode_worker *worker = gop->worker;
    for (int direction = 0;;) {
        struct frac_quality_search search = range;
        do {
            gop->rate = (struct frac_rate_control){ .quality = search.quality };
            if (encode_frames(gop) != 0)
                return -1;
        } while (
            frac_search_continues(&search, frac_target_measure(search.target, worker->stats.bytes,
                                                               worker->stats.errors)));
        if (gop->video->shape.depth == 8 ||
            !frac_shift_unit(&worker->analyser.unit, &direction, &search))
            return 0;
        range.quality = search.quality;
    }
}

/* Steers one pass by feedback, and starts it again if its first pictures show that it began at the
 * wrong quality. Only if it misses even so are there whole passes. */
static int search_for_budget(struct gop_encoder *gop, struct frac_rate_control start,
                             struct frac_quality_search search)
{
    for (int left = MOST_RESTARTS; left == MOST_RESTARTS || gop->must_restart; left--) {
        gop->rate = start;
        gop->may_restart = left > 0;
        if (encode_frames(gop) != 0)
            return -1;
        start.quality = frac_rate_even_quality(&gop->rate);
    }
    if (gop->rate.spent >= search.least && gop->rate.spent <= search.most)
        return 0;
    search.quality = start.quality;
    return search_by_passes(gop, search);
}

/* The range is within the one that the manual promises. */
static int encode_within_budget(struct gop_encoder *gop)
{
    const struct frac_video_encoder *video = gop->video;
    struct frac_encode_worker *worker = gop->worker;
    const enum frac_target target = frac_target_of(video->params);
    struct frac_rate_control start = { .target = target };
    if (count_levels(gop, start.left) || (video->shape.depth > 8 && take_largest_unit(gop)))
        return -1;
    const double count = worker->frames.count;
    const size_t samples =
        frac_packed_bytes(video->shape, (struct frac_packing){ 0 }) / at_depth(video->shape, 1);
    const double whole = frac_target_limit(
        video->params, count * video->shape.width * video->shape.height, count * (double)samples);
    const bool has_header = target == TARGET_BYTES && worker->frames.first == 0;
    const double most = fmax(whole - (has_header ? (double)video->file_bytes : 0), 0);
    const double least = fmax(most - whole * (target == TARGET_BYTES ? 0.08 : 0.04), 0);
    start.budget = (least + most) / 2;
    frac_rate_start(&start, frac_first_quality(video->params));
    if (!frame_at(&worker->frames, 0)->is_key) {
        if (frac_recon_save_reference(&worker->analyser.recon) ||
            !(gop->first_models = allocate(NULL, 1, sizeof *gop->first_models)))
            return -1;
        *gop->first_models = worker->models->state;
    }
    const int status = search_for_budget(
        gop, start, (struct frac_quality_search){ .target = target, .least = least, .most = most });
    free(gop->first_models);
    return status;
}

int frac_encode_gop(struct frac_video_encoder *video, struct frac_encode_worker *worker)
{
    struct gop_encoder gop = { .video = video,
                               .worker = worker,
                               .rate.quality = video->params->quality };
    const struct frac_packing packing = { 0 };
    if (buffer_make_stock(&worker->analyser.recon.queue, &worker->stock,
                          frac_analyser_shared_bytes(video->shape, packing, video->slots)) ||
        frac_analyser_prepare(&worker->analyser, video->shape, packing, video->params) ||
        frac_analyser_load_programs(&worker->analyser, TYPE_KEY))
        return -1;
    return frac_target_of(video->params) == TARGET_QUALITY ? encode_frames(&gop)
                                                           : encode_within_budget(&gop);
}
