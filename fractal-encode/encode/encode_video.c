/* encode_video.c: a video, in one pass over its input.
 *
 * A job is a group of --keyint frames. It starts with a key frame and has a budget of its own, so
 * it needs nothing from any other. Only a group too large to hold is cut into several jobs, and
 * then one worker takes them all. */
#include "encode.h"

#include "cli/progress.h"
#include "gop.h"
#include "lookahead.h"

#include <string.h>

enum { LARGEST_RUN = 1 << 28, END_BYTES = 5 };

struct recording {
    struct task *task;
    struct run_plan plan;
    struct feed feed;
    struct frac_writer writer;
    struct yield yield;
};

static int next_run(void *context, void *own)
{
    struct recording *recording = context;
    struct encoding_worker *worker = own;
    return feed_start_run(&recording->feed, &worker->frames);
}

static int encode_run(void *context, void *own)
{
    struct recording *recording = context;
    return run_encode(&recording->plan, &recording->feed, own);
}

static int write_run(void *context, void *own)
{
    struct recording *recording = context;
    struct encoding_worker *worker = own;
    yield_add(&recording->yield, &worker->yield);
    const struct y4m_reader *video = recording->feed.video;
    if (video->file_bytes)
        progress_update((double)recording->yield.pictures *
                        (double)y4m_frame_bytes(&video->format) / (double)video->file_bytes);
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

/* With a budget, the length of a run shows in the result, so it must not depend on --memory. With
 * --bpp a short last group could not pay for its key frame alone. Returns the number of workers, or
 * 0. */
static int plan_runs(struct recording *recording, const struct worker_pool *pool)
{
    struct run_plan *plan = &recording->plan;
    struct feed *feed = &recording->feed;
    const enum goal goal = goal_of(plan->options);
    const int keyint = feed->keyint;
    const size_t pitch = y4m_frame_bytes(&feed->video->format) + sizeof(struct y4m_frame);
    const size_t room = goal == GOAL_QUALITY ? recording->task->context->memory / 2 : LARGEST_RUN;
    const int longest = (int)MIN(MAX(room / pitch, 1), (size_t)keyint);
    feed->run = DIV_UP(keyint, DIV_UP(keyint, longest));
    feed->tail = goal == GOAL_BYTES && feed->run == keyint ? keyint / 4 : 0;
    plan->lanes = goal == GOAL_BYTES ? 1 : affordable_lanes(recording->task, plan->shape);
    const int workers = affordable_workers(
        recording->task, pool, plan->lanes, pitch * (size_t)(feed->run + feed->tail),
        (size_t)picture_samples(plan->shape) *
            (ENCODER_SAMPLE_BYTES + (plan->lanes - 1) * SHEET_SAMPLE_BYTES));
    return feed->run < keyint ? MIN(workers, 1) : workers;
}

static int write_contents(struct recording *recording)
{
    struct task *task = recording->task;
    struct contents contents = { .origin = ORIGIN_Y4M,
                                 .frame = recording->plan.shape,
                                 .keyint = recording->feed.keyint };
    const char *tags = recording->feed.video->format.tags;
    put_bytes(&contents.metadata, tags, strlen(tags));
    task->output_flags |= OUTPUT_SEQUENTIAL;
    recording->writer.output = task_open_output(task, task->output);
    const int status =
        recording->writer.output ? contents_write(&recording->writer, &contents) : -1;
    recording->plan.file_bytes = status == 0 ? recording->writer.output->file.bytes + END_BYTES : 0;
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
    static const struct pool_steps steps = { next_run, encode_run, write_run };
    const struct y4m_format *format = &video->format;
    const struct shape shape = { format->width, format->height, format->planes,
                                 format->is_halved[0], format->is_halved[1] };
    struct recording recording = { .task = task,
                                   .plan = { .task = task, .options = options, .shape = shape },
                                   .feed = { .video = video, .keyint = options->keyint } };
    if (check_video(task->name, format, shape) != 0)
        return -1;
    struct worker_pool *pool = context_pool(task->context, &encoding_pool_spec);
    const int workers = pool ? plan_runs(&recording, pool) : 0;
    if (!workers)
        return -1;
    const bool failed = feed_open(&recording.feed) || write_contents(&recording) ||
                        pool_run(pool, &steps, &recording, workers) || write_end(&recording);
    feed_close(&recording.feed);
    task->bytes_in = video->bytes_read;
    *yield = recording.yield;
    yield->bytes += recording.plan.file_bytes;
    return failed ? -1 : 0;
}
