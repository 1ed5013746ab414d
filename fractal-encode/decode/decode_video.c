/* decode_video.c: a video, with a job for the frames from one key frame to the next.
 *
 * A job holds its frames until all before them have been written, and then writes each at once. If
 * a group is too large to hold, it is cut into several jobs for one worker. */
#include "decoder.h"

#include <string.h>

struct screening {
    struct playback *playback;
    struct shape zoomed;
    int run; /* frames in a job */
    int lanes;
    struct bytes waiting; /* a frame's record that has been read for the next job */
    int since_key;
    bool has_ended;
    uint64_t frames_read;
    _Atomic uint64_t frames_written; /* the sink belongs to the job that has the next */
};

/* A job on its way through the lanes. */
struct showing {
    struct screening *screening;
    struct decoding_worker *worker;
    size_t parsed;
    struct y4m_frame lines[MOST_LANES];
};

static int next_frames(void *context, void *own)
{
    struct screening *screening = context;
    struct playback *playback = screening->playback;
    struct decoding_worker *worker = own;
    struct bytes *waiting = &screening->waiting;
    playback_start_job(worker);
    if (frame_store_reserve(&worker->frames, playback->task->name,
                            packed_bytes(screening->zoomed, (struct packing){ 0 }), screening->run))
        return -1;
    worker->frames.first = screening->frames_read;
    for (int count = 0; count < screening->run && !screening->has_ended; count++) {
        if (waiting->size == 0 && frac_read_record(&playback->reader, waiting) != 0)
            return -1;
        if ((screening->has_ended = waiting->size == 0))
            return frac_expect_end(&playback->reader) ? -1 : count > 0;
        const bool is_key = waiting->data[0] & PICTURE_IS_KEY;
        if (is_key && count > 0)
            break;
        if (!is_key &&
            (screening->since_key == 0 || screening->since_key == playback->contents.keyint))
            return frac_damaged(playback->task->name, "a key frame is missing");
        screening->since_key = is_key ? 1 : screening->since_key + 1;
        put_bytes(&worker->bodies, waiting->data, waiting->size);
        put_bytes(&worker->ends, &worker->bodies.size, sizeof worker->bodies.size);
        bytes_clear(waiting);
        screening->frames_read++;
        if (worker->bodies.failed || worker->ends.failed)
            return -1;
    }
    return worker->ends.size > 0;
}

static int parse_frame(void *context, int lane)
{
    struct showing *showing = context;
    const struct playback *playback = showing->screening->playback;
    struct decoding_worker *worker = showing->worker;
    const size_t *ends = (const size_t *)worker->ends.data, i = showing->parsed++;
    if (i == worker->ends.size / sizeof *ends)
        return 0;
    const struct cursor body = { worker->bodies.data + (i ? ends[i - 1] : 0),
                                 worker->bodies.data + ends[i], false };
    struct cursor tags = { 0 };
    if (playback_parse(playback, worker, &worker->sheets[lane], body, &tags) != 0)
        return -1;
    return copy_tags(showing->lines[lane].tags, tags)
               ? 1
               : frac_damaged(playback->task->name, "a frame's tags are not valid");
}

static int write_frame(struct screening *screening, struct frame_store *frames,
                       const struct y4m_frame *line, uint8_t *samples)
{
    if (sink_put_frame(&screening->playback->sink, line, samples) != 0)
        return -1;
    screening->frames_written = ++frames->first;
    return 0;
}

static int write_held_frames(struct screening *screening, struct frame_store *frames)
{
    for (int i = 0; i < frames->count; i++) {
        struct stored_frame *frame = stored_frame(frames, i);
        if (write_frame(screening, frames, &frame->line, frame->samples) != 0)
            return -1;
    }
    frames->count = 0;
    return 0;
}

static int render_frame(void *context, int lane)
{
    const struct showing *showing = context;
    struct screening *screening = showing->screening;
    struct decoding_worker *worker = showing->worker;
    struct frame_store *frames = &worker->frames;
    const struct packing planar = { 0 };
    if (playback_render(screening->playback, worker, &worker->sheets[lane], screening->zoomed,
                        planar))
        return -1;
    uint8_t *samples = worker->canvas.packed.host;
    if (screening->frames_written == frames->first)
        return write_held_frames(screening, frames)
                   ? -1
                   : write_frame(screening, frames, &showing->lines[lane], samples);
    struct stored_frame *held = stored_frame(frames, frames->count++);
    held->line = showing->lines[lane];
    memcpy(held->samples, samples, packed_bytes(screening->zoomed, planar));
    return 0;
}

static int decode_frames(void *context, void *own)
{
    static const struct job_steps steps = { .next = parse_frame, .commit = render_frame };
    struct screening *screening = context;
    struct decoding_worker *worker = own;
    const struct playback *playback = screening->playback;
    if (playback_prepare(playback, worker, playback->contents.frame, screening->lanes) != 0)
        return -1;
    return jobs_run(&steps, &(struct showing){ .screening = screening, .worker = worker },
                    screening->lanes);
}

static int write_frames(void *context, void *own)
{
    struct screening *screening = context;
    struct decoding_worker *worker = own;
    playback_count_job(screening->playback, worker);
    return write_held_frames(screening, &worker->frames);
}

/* Returns the number of workers, or 0. */
static int plan_groups(struct screening *screening)
{
    const struct playback *playback = screening->playback;
    const struct contents *contents = &playback->contents;
    const size_t zoomed = playback_zoomed_bytes(playback, contents->frame);
    const size_t pitch = zoomed + sizeof(struct stored_frame);
    if (!zoomed)
        return 0;
    screening->zoomed = scaled_shape(contents->frame, playback->scale);
    screening->run =
        (int)MIN(MAX(playback->task->context->memory / 2 / pitch, 1), (size_t)contents->keyint);
    screening->lanes = affordable_lanes(playback->task, contents->frame);
    const int workers = affordable_workers(
        playback->task, playback->pool, screening->lanes, pitch * (size_t)screening->run,
        playback_device_bytes(contents->frame, zoomed, screening->lanes));
    return screening->run < contents->keyint ? MIN(workers, 1) : workers;
}

int play_frames(struct playback *playback)
{
    static const struct pool_steps steps = { next_frames, decode_frames, write_frames };
    struct task *task = playback->task;
    const struct shape frame = playback->contents.frame;
    struct screening screening = { .playback = playback };
    const int workers = plan_groups(&screening);
    const bool failed =
        !workers ||
        sink_open(&playback->sink, task, &playback->reader, &playback->contents, playback->scale) ||
        pool_run(playback->pool, &steps, &screening, workers);
    bytes_free(&screening.waiting);
    if (failed)
        return -1;
    task->pixels = screening.frames_read * (uint64_t)frame.width * (uint64_t)frame.height;
    json_object_set_new(task->stats, "frames", json_integer((json_int_t)screening.frames_read));
    return 0;
}
