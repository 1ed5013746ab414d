/* gop.c: the frames of one job into records, at the qualities that the goal calls for. */
#include "gop.h"

#include "fractal-encode/budget.h"

#include <limits.h>
#include <math.h>
#include <string.h>

enum { KEY_BOOST = 7, MOST_KEY_ATTEMPTS = 3, MOST_RUN_ATTEMPTS = 3 };

/* One frame on its way through a lane. */
struct take {
    int index;
    const struct stored_frame *frame;
    struct attempt *attempt;
    double quality, measure;
};

/* One pass over the frames. */
struct run {
    const struct run_plan *plan;
    struct feed *feed;
    struct encoding_worker *worker;
    struct budget budget;
    double margin; /* by which the budget may be missed */
    int taken;
    struct take takes[MOST_LANES];
};

/* Every later frame of its group is built on a key frame, which is worth a finer quality. */
static double frame_quality(const struct run_plan *plan, bool is_key, double quality)
{
    const double boost = KEY_BOOST * (1 - 1.0 / plan->options->keyint);
    return is_key && plan->task->batch->preset != PRESET_PAPER
               ? fmin(quality + boost * fmin(quality / 20, 1), 100)
               : quality;
}

static int write_body(struct run *run, const struct take *take)
{
    const uint8_t *tags = (const uint8_t *)take->frame->line.tags;
    return attempt_write(take->attempt, &run->worker->learning,
                         (struct cursor){ tags, tags + strlen(take->frame->line.tags), false });
}

static int try_frame(struct run *run, struct take *take, double quality)
{
    const enum goal goal = run->budget.goal;
    struct attempt *attempt = take->attempt;
    if (analyser_try(&run->worker->analyser, attempt,
                     frame_quality(run->plan, take->frame->is_key, quality)) ||
        (goal == GOAL_BYTES && write_body(run, take)))
        return -1;
    take->quality = quality;
    take->measure = goal_measure(goal, record_bytes(attempt->body.size), attempt->errors);
    return 0;
}

/* The last frame is tried until the whole run is within the margin. */
static int settle_last_frame(struct run *run, struct take *take)
{
    const struct budget *budget = &run->budget;
    struct aim aim = { .goal = budget->goal,
                       .least = fmax(budget->left - run->margin, 0),
                       .most = fmax(budget->left + run->margin, 0),
                       .quality = budget_quality(budget, take->frame->is_key) };
    do
        if (try_frame(run, take, aim.quality) != 0)
            return -1;
    while (aim_again(&aim, take->measure));
    return 0;
}

/* A key frame says what its scene costs, so it is tried until it agrees with the budget. */
static int settle_frame(struct run *run, struct take *take)
{
    struct budget *budget = &run->budget;
    const bool is_key = take->frame->is_key;
    if (budget->goal == GOAL_QUALITY)
        return try_frame(run, take, budget->quality);
    if (budget->keys + budget->predicted == 1)
        return settle_last_frame(run, take);
    for (int left = is_key ? MOST_KEY_ATTEMPTS : 1; left > 0; left--) {
        if (try_frame(run, take, budget_quality(budget, is_key)) != 0)
            return -1;
        budget_learn(budget, is_key, take->quality, take->measure);
        if (fabs(budget_quality(budget, is_key) - take->quality) < 2.5)
            break;
    }
    return 0;
}

static int analyse_frame(void *context, int lane)
{
    struct run *run = context;
    struct encoding_worker *worker = run->worker;
    struct analyser *analyser = &worker->analyser;
    const int index = run->taken++, found = feed_await(run->feed, &worker->frames, index);
    if (found <= 0)
        return found;
    const struct stored_frame *frame = stored_frame(&worker->frames, index);
    struct take *take = &run->takes[lane];
    *take = (struct take){ .index = index, .frame = frame, .attempt = &worker->attempts[lane] };
    memcpy(analyser->canvas.packed.host, frame->samples,
           packed_bytes(run->plan->shape, (struct packing){ 0 }));
    if (analyser_load(analyser, frame->is_key ? ROLE_KEY : ROLE_PREDICTED) ||
        settle_frame(run, take) || analyser_accept(analyser))
        return -1;
    budget_spend(&run->budget, frame->is_key, take->quality, take->measure);
    return 1;
}

static int record_frame(void *context, int lane)
{
    struct run *run = context;
    struct encoding_worker *worker = run->worker;
    const struct take *take = &run->takes[lane];
    const struct attempt *attempt = take->attempt;
    if (run->budget.goal != GOAL_BYTES && write_body(run, take) != 0)
        return -1;
    attempt_accept(attempt, &worker->learning);
    record_append(&worker->records, &attempt->body);
    yield_add_attempt(&worker->yield, attempt, take->quality);
    explain(run->plan->task->name, "frame %llu%s: quality %.1f, %zu bytes, squared error %llu",
            (unsigned long long)worker->frames.first + take->index,
            take->frame->is_key ? " (key)" : "", take->quality, attempt->body.size,
            (unsigned long long)sum_over_planes(attempt->errors));
    return 0;
}

static int encode_frames(struct run *run)
{
    static const struct job_steps steps = { .next = analyse_frame, .commit = record_frame };
    run->taken = 0;
    bytes_clear(&run->worker->records);
    run->worker->yield = (struct yield){ 0 };
    return jobs_run(&steps, run, run->plan->lanes);
}

/* It aims at the middle of the range that is promised. Sets the margin too. */
static struct budget first_budget(struct run *run)
{
    const struct run_plan *plan = run->plan;
    const struct frame_store *frames = &run->worker->frames;
    const enum goal goal = goal_of(plan->options);
    const int count = frames->count;
    int keys = 0;
    for (int i = 0; i < count; i++)
        keys += stored_frame(frames, i)->is_key;
    const double whole =
        goal_limit(plan->options, (double)plan->shape.width * plan->shape.height * count,
                   (double)packed_bytes(plan->shape, (struct packing){ 0 }) * count);
    run->margin = whole * (goal == GOAL_BYTES ? 0.04 : 0.02);
    const bool pays_for_file = goal == GOAL_BYTES && frames->first == 0;
    const bool is_paper = plan->task->batch->preset == PRESET_PAPER;
    const double likeness = goal == GOAL_ERROR ? 1.5 : is_paper ? 0.9 : 0.13;
    double quality = goal_first_quality(plan->options);
    if (goal == GOAL_BYTES)
        quality = quality + log(count / (keys + likeness * (count - keys))) / goal_slope(goal) -
                  KEY_BOOST * (keys < count);
    return (struct budget){ .goal = goal,
                            .left = whole - run->margin -
                                    (pays_for_file ? (double)plan->file_bytes : 0),
                            .keys = keys,
                            .predicted = count - keys,
                            .likeness = likeness,
                            .quality = fmin(fmax(quality, 0), 100) };
}

/* If a change of scene has made the run miss, it is coded again, with the miss allowed for. */
static int encode_within_budget(struct run *run)
{
    const struct frame_store *frames = &run->worker->frames;
    if (feed_await(run->feed, frames, INT_MAX) < 0)
        return -1;
    struct budget start = first_budget(run);
    for (int left = MOST_RUN_ATTEMPTS; left > 0; left--) {
        run->budget = start;
        if (encode_frames(run) != 0)
            return -1;
        const double mean = run->worker->yield.quality_sum / frames->count;
        if (fabs(run->budget.left) <= run->margin || !stored_frame(frames, 0)->is_key || mean < 2 ||
            mean > 98)
            break;
        start.allowance += 1.5 * run->budget.left;
    }
    return 0;
}

int run_encode(const struct run_plan *plan, struct feed *feed, struct encoding_worker *worker)
{
    struct run run = { .plan = plan,
                       .feed = feed,
                       .worker = worker,
                       .budget = { .goal = GOAL_QUALITY, .quality = plan->options->quality } };
    if (analyser_prepare(&worker->analyser, plan->shape, (struct packing){ 0 },
                         plan->task->batch->preset, plan->options->prune) != 0)
        return -1;
    return goal_of(plan->options) == GOAL_QUALITY ? encode_frames(&run)
                                                  : encode_within_budget(&run);
}
