/* encode_video.c: a video, in one pass over its input.
 *
 * A job is a group of --keyint frames. It starts with a key frame and has a budget of its own, so
 * it needs nothing from any other. Only a group too large to hold is cut into several jobs, and
 * then one worker takes them all. */
#include "encode.h"

#include "budget.h"
#include "progress.h"
#include "worker.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_RUN = 1 << 28,
    KEY_BOOST = 7,
    END_BYTES = 5,
    MOST_KEY_ATTEMPTS = 3,
    MOST_RUN_ATTEMPTS = 3
};

struct recording {
    struct task *task;
    const struct encode_options *options;
    struct y4m_reader *video;
    struct shape shape;
    size_t frame_bytes;
    struct frac_writer writer;
    uint64_t contents_bytes;
    int run; /* frames in a job */
    /* With --bpp, a last group of up to this many frames joins the job before it. Alone it could
     * not pay for its key frame. To know, they are read ahead. */
    int tail;
    struct frame_store ahead;
    uint64_t frames_taken;
    bool has_ended;
    struct yield yield;
};

/* Every later frame of its group is built on a key frame, which is worth a finer quality. */
static double frame_quality(const struct recording *recording, bool is_key, double quality)
{
    const double boost = KEY_BOOST * (1 - 1.0 / recording->options->keyint);
    return is_key && recording->task->batch->preset != PRESET_PAPER
               ? fmin(quality + boost * fmin(quality / 20, 1), 100)
               : quality;
}

static int next_run(void *context, void *own)
{
    struct recording *recording = context;
    struct encoding_worker *worker = own;
    struct frame_store *frames = &worker->frames;
    const int keyint = recording->options->keyint;
    const int wanted =
        MIN(recording->run, keyint - (int)(recording->frames_taken % (uint64_t)keyint));
    const int most = wanted + recording->tail;
    if (recording->has_ended)
        return 0;
    if (frame_store_reserve(frames, recording->task->name, recording->frame_bytes,
                            recording->run + recording->tail))
        return -1;
    frame_store_move(frames, &recording->ahead, 0);
    while (frames->count < most && !recording->has_ended) {
        const int found = y4m_next_frame(recording->video, stored_tags(frames, frames->count));
        if (found < 0 ||
            (found && y4m_read_samples(recording->video, stored_samples(frames, frames->count))))
            return -1;
        frames->count += found;
        recording->has_ended = !found;
    }
    if (!recording->has_ended)
        frame_store_move(&recording->ahead, frames, wanted);
    worker->first_frame = recording->frames_taken;
    recording->frames_taken += (uint64_t)frames->count;
    return frames->count > 0;
}

/* The paper's coder is given key frames at cuts too. Returns how many there are, or -1. */
static int find_key_frames(const struct recording *recording, struct encoding_worker *worker,
                           bool *is_key)
{
    int keys = 0;
    for (int i = 0; i < worker->frames.count; i++) {
        const bool is_due =
            (worker->first_frame + (uint64_t)i) % (uint64_t)recording->options->keyint == 0;
        const int starts =
            scene_watch_look(&worker->watch, stored_samples(&worker->frames, i),
                             recording->shape.width, recording->shape.height, is_due);
        if (starts < 0)
            return -1;
        keys += is_key[i] = starts;
    }
    return keys;
}

/* One frame on its way through the budget. */
struct take {
    const struct recording *recording;
    struct analyser *analyser;
    const char *tags;
    bool is_key;
    double quality, measure;
};

static int try_frame(struct take *take, double quality)
{
    const struct attempt *attempt = &take->analyser->attempt;
    take->quality = quality;
    if (analyser_try(take->analyser, frame_quality(take->recording, take->is_key, quality),
                     take->tags, strlen(take->tags)))
        return -1;
    take->measure =
        (double)(goal_of(take->recording->options) == GOAL_BYTES ? record_bytes(attempt->body.size)
                                                                 : attempt_error(attempt));
    return 0;
}

/* A key frame says what its scene costs, so it is tried until it agrees with the budget. The last
 * frame is tried until the whole run is within `margin` of it. */
static int settle_frame(struct take *take, struct budget *budget, double margin)
{
    if (budget->goal != GOAL_QUALITY && budget->keys + budget->predicted == 1) {
        struct aim aim = { .goal = budget->goal,
                           .least = fmax(budget->left - margin, 0),
                           .most = fmax(budget->left + margin, 0),
                           .quality = budget_quality(budget, take->is_key) };
        do
            if (try_frame(take, aim.quality) != 0)
                return -1;
        while (aim_again(&aim, take->measure));
        return 0;
    }
    for (int left = take->is_key ? MOST_KEY_ATTEMPTS : 1; left > 0; left--) {
        if (try_frame(take, budget_quality(budget, take->is_key)) != 0)
            return -1;
        budget_learn(budget, take->is_key, take->quality, take->measure);
        if (fabs(budget_quality(budget, take->is_key) - take->quality) < 2.5)
            break;
    }
    return 0;
}

static int encode_frames(const struct recording *recording, struct encoding_worker *worker,
                         const bool *is_key, struct budget *budget, double margin)
{
    struct analyser *analyser = &worker->analyser;
    bytes_clear(&worker->records);
    worker->yield = (struct yield){ 0 };
    for (int i = 0; i < worker->frames.count; i++) {
        struct take take = { .recording = recording,
                             .analyser = analyser,
                             .tags = stored_tags(&worker->frames, i)->tags,
                             .is_key = is_key[i] };
        memcpy(analyser->canvas.packed.host, stored_samples(&worker->frames, i),
               recording->frame_bytes);
        if (analyser_load(analyser, is_key[i] ? ROLE_KEY : ROLE_PREDICTED) ||
            settle_frame(&take, budget, margin) || analyser_accept(analyser))
            return -1;
        budget_spend(budget, is_key[i], take.quality, take.measure);
        record_append(&worker->records, &analyser->attempt.body);
        yield_add_attempt(&worker->yield, analyser, take.quality);
        explain(recording->task->name, "frame %llu%s: quality %.1f, %zu bytes, squared error %llu",
                (unsigned long long)worker->first_frame + i, is_key[i] ? " (key)" : "",
                take.quality, analyser->attempt.body.size,
                (unsigned long long)attempt_error(&analyser->attempt));
    }
    return 0;
}

/* The run aims at the middle of the range that is promised. If a change of scene has made it miss,
 * it is coded again, with the miss allowed for. */
static int encode_within_budget(const struct recording *recording, struct encoding_worker *worker,
                                const bool *is_key, int keys)
{
    const enum goal goal = goal_of(recording->options);
    const int count = worker->frames.count;
    const double whole = goal_limit(
        recording->options, (double)recording->shape.width * recording->shape.height * count,
        (double)recording->frame_bytes * count);
    const double margin = whole * (goal == GOAL_BYTES ? 0.04 : 0.02);
    const bool pays_for_file = goal == GOAL_BYTES && worker->first_frame == 0;
    const double wanted =
        whole - margin - (pays_for_file ? (double)recording->contents_bytes + END_BYTES : 0);
    const bool is_paper = recording->task->batch->preset == PRESET_PAPER;
    const double likeness = goal == GOAL_ERROR ? 1.5 : is_paper ? 0.9 : 0.13;
    double quality = goal_first_quality(recording->options);
    if (goal == GOAL_BYTES)
        quality =
            fmin(quality + log(count / (keys + likeness * (count - keys))) / goal_slope(goal) -
                     KEY_BOOST * (keys < count),
                 100);
    double allowance = 0;
    for (int left = MOST_RUN_ATTEMPTS; left > 0; left--) {
        struct budget budget = { .goal = goal,
                                 .left = wanted,
                                 .keys = keys,
                                 .predicted = count - keys,
                                 .likeness = likeness,
                                 .quality = fmax(quality, 0),
                                 .allowance = allowance };
        if (encode_frames(recording, worker, is_key, &budget, margin) != 0)
            return -1;
        const double mean = worker->yield.quality_sum / count;
        if (goal == GOAL_QUALITY || fabs(budget.left) <= margin || !is_key[0] || mean < 2 ||
            mean > 98)
            break;
        allowance += 1.5 * budget.left;
    }
    return 0;
}

static int encode_run(void *context, void *own)
{
    const struct recording *recording = context;
    struct encoding_worker *worker = own;
    worker->analyser.preset = recording->task->batch->preset;
    worker->analyser.prune = recording->options->prune;
    bool *is_key = allocate(recording->task->name, (size_t)worker->frames.count, sizeof *is_key);
    const int keys = is_key ? find_key_frames(recording, worker, is_key) : -1;
    const bool failed =
        keys < 0 || analyser_shape(&worker->analyser, recording->shape, (struct packing){ 0 }) ||
        encode_within_budget(recording, worker, is_key, keys);
    free(is_key);
    return failed ? -1 : 0;
}

static int write_run(void *context, void *own)
{
    struct recording *recording = context;
    struct encoding_worker *worker = own;
    yield_add(&recording->yield, &worker->yield);
    if (recording->video->file_bytes)
        progress_update((double)recording->yield.pictures * (double)recording->frame_bytes /
                        (double)recording->video->file_bytes);
    return frac_write_records(&recording->writer, &worker->records);
}

static int check_video(const char *name, const struct y4m_format *format, struct shape shape)
{
    if (format->bits != 8)
        return fail(name,
                    "its samples have %d bits, and a .frac file holds only 8; convert it, as "
                    "with ffmpeg -pix_fmt yuv420p",
                    format->bits);
    if (!shape_is_allowed(shape))
        return fail(name,
                    "frames of %dx%d are past the limit of %d a side and 2^26 samples; crop or "
                    "scale the video",
                    shape.width, shape.height, LONGEST_PICTURE_SIDE);
    return 0;
}

/* With a budget, the length of a run shows in the result, so it must not depend on --memory.
 * Returns the number of workers, or 0. */
static int plan_runs(struct recording *recording, const struct crew *crew)
{
    const enum goal goal = goal_of(recording->options);
    const int keyint = recording->options->keyint;
    const size_t pitch = recording->frame_bytes + sizeof(struct y4m_frame);
    const size_t room = goal == GOAL_QUALITY ? recording->task->memory / 2 : LARGEST_RUN;
    recording->run = (int)MIN(MAX(room / pitch, 1), (size_t)keyint);
    recording->run = DIV_UP(keyint, DIV_UP(keyint, recording->run));
    recording->tail = goal == GOAL_BYTES && recording->run == keyint ? keyint / 4 : 0;
    const int workers = affordable_workers(
        recording->task, crew, pitch * (size_t)(recording->run + recording->tail),
        (size_t)picture_samples(recording->shape) * ANALYSER_SAMPLE_BYTES);
    return recording->run < keyint ? MIN(workers, 1) : workers;
}

static int write_contents(struct recording *recording)
{
    struct task *task = recording->task;
    struct contents contents = { .origin = ORIGIN_Y4M,
                                 .frame = recording->shape,
                                 .keyint = recording->options->keyint };
    const char *tags = recording->video->format.tags;
    put_bytes(&contents.metadata, tags, strlen(tags));
    task->output_flags |= OUTPUT_SEQUENTIAL;
    recording->writer.output = task_open_output(task, task->output);
    const int status =
        recording->writer.output ? contents_write(&recording->writer, &contents) : -1;
    recording->contents_bytes = status == 0 ? recording->writer.output->bytes : 0;
    contents_free(&contents);
    return status;
}

static int write_end(struct recording *recording)
{
    struct bytes record = { 0 };
    record_append(&record, &(struct bytes){ 0 });
    const int status = frac_write_records(&recording->writer, &record);
    bytes_free(&record);
    return status;
}

int encode_video(struct task *task, const struct encode_options *options, struct y4m_reader *video,
                 struct yield *yield)
{
    static const struct crew_steps steps = { next_run, encode_run, write_run };
    const struct y4m_format *format = &video->format;
    struct recording recording = { .task = task,
                                   .options = options,
                                   .video = video,
                                   .shape = { format->width, format->height, format->planes,
                                              format->is_halved[0], format->is_halved[1] },
                                   .frame_bytes = y4m_frame_bytes(format) };
    if (check_video(task->name, format, recording.shape) != 0)
        return -1;
    struct crew *crew = task_crew(task, &encoding_crew);
    const int workers = crew ? plan_runs(&recording, crew) : 0;
    const bool failed =
        !workers ||
        frame_store_reserve(&recording.ahead, task->name, recording.frame_bytes, recording.tail) ||
        write_contents(&recording) || crew_run(crew, &steps, &recording, workers) ||
        write_end(&recording);
    frame_store_free(&recording.ahead);
    task->bytes_in = video->bytes_read;
    *yield = recording.yield;
    yield->bytes += recording.contents_bytes + END_BYTES;
    return failed ? -1 : 0;
}
