/* decode_video.c: a video, with a job for the frames from one key frame to the next.
 *
 * A job keeps its frames until all before them have been written, and then writes each at once. If
 * a group is too large to hold, it is cut into several jobs for one worker. */
#include "decoder.h"

#include <string.h>

struct video_decoder {
    struct frac_decoder *decoder;
    struct frac_shape zoomed;
    int job_frames; /* at most */
    int slots;
    struct bytes waiting; /* a frame's record that has been read for the next job */
    int since_key;
    bool has_ended;
    struct frac_order order;         /* of the records that have been read */
    _Atomic uint64_t frames_written; /* the output belongs to the job that has the next */
};

/* One job. The host parses pictures while the device reconstructs one before them. */
struct gop_decoder {
    struct video_decoder *video;
    struct frac_decode_worker *worker;
    struct cursor bodies; /* that are left to parse */
    struct cursor tags[MOST_SLOTS];
};

/* Checks that the waiting picture fits the order, and moves that on. */
static int take_place(struct video_decoder *video)
{
    const struct frac_decoder *decoder = video->decoder;
    struct cursor body = cursor_on(&video->waiting);
    const struct frac_picture_header header =
        frac_picture_header_read(&body, decoder->header->frame);
    const bool is_key = header.flags & PICTURE_IS_KEY,
               is_between = header.flags & PICTURE_IS_BETWEEN;
    if (!is_key && (video->since_key == 0 || video->since_key == decoder->header->keyint))
        return frac_damaged(decoder->reader->name, "a key frame is missing");
    video->since_key = is_key ? 1 : video->since_key + 1;
    if (is_between != (video->order.held > 0) || !frac_order_allows(&video->order, header.ahead) ||
        (header.ahead && video->order.held == frac_most_held(decoder->header)))
        return frac_damaged(decoder->reader->name, "its pictures are out of order");
    frac_order_add(&video->order, header.ahead);
    while (frac_order_pop(&video->order))
        continue;
    return 0;
}

static int end_frames(const struct video_decoder *video)
{
    struct frac_reader *reader = video->decoder->reader;
    return video->order.held ? frac_damaged(reader->name, "a frame is missing")
                             : frac_expect_end(reader);
}

static int next_frames(void *context, void *own)
{
    struct video_decoder *video = context;
    struct frac_decoder *decoder = video->decoder;
    struct frac_decode_worker *worker = own;
    struct bytes *waiting = &video->waiting;
    bytes_clear(&worker->bodies);
    const size_t bytes = frac_packed_bytes(video->zoomed, (struct frac_packing){ 0 });
    if (frac_frames_reserve(&worker->frames, decoder->reader->name, bytes, video->job_frames) ||
        frac_frames_reserve(&worker->held, decoder->reader->name, bytes,
                            frac_most_held(decoder->header)))
        return -1;
    worker->frames.first = video->order.shown;
    for (int count = 0; count < video->job_frames && !video->has_ended; count++) {
        if (waiting->size == 0 && frac_read_record(decoder->reader, waiting) != 0)
            return -1;
        if ((video->has_ended = waiting->size == 0))
            return end_frames(video) ? -1 : count > 0;
        if (waiting->data[0] & PICTURE_IS_KEY && count > 0)
            break;
        if (take_place(video) != 0)
            return -1;
        put_number(&worker->bodies, waiting->size);
        put_bytes(&worker->bodies, waiting->data, waiting->size);
        bytes_clear(waiting);
        if (worker->bodies.failed)
            return -1;
    }
    return worker->bodies.size > 0;
}

static int begin_frame(void *context, int slot)
{
    struct gop_decoder *gop = context;
    const struct frac_decoder *decoder = gop->video->decoder;
    struct frac_decode_worker *worker = gop->worker;
    if (gop->bodies.at == gop->bodies.end)
        return 0;
    const size_t size = get_number(&gop->bodies, 1, LONGEST_RECORD);
    const struct cursor body = { gop->bodies.at, gop->bodies.at + size, false };
    gop->bodies.at = body.end;
    return frac_decoder_begin(decoder, worker, &worker->pictures[slot], body, &gop->tags[slot]) ? -1
                                                                                                : 1;
}

static int parse_frame(void *context, int slot)
{
    const struct gop_decoder *gop = context;
    return frac_decoder_parse(gop->video->decoder, gop->worker, &gop->worker->pictures[slot]);
}

static int write_frame(struct video_decoder *video, struct frac_frame_buffer *frames,
                       const struct y4m_frame *line, uint8_t *samples)
{
    if (frac_output_frame(&video->decoder->output, line, samples) != 0)
        return -1;
    video->frames_written = ++frames->first;
    return 0;
}

static int write_waiting_frames(struct video_decoder *video, struct frac_frame_buffer *frames)
{
    for (int i = 0; i < frames->count; i++) {
        struct frac_frame *frame = frame_at(frames, i);
        if (write_frame(video, frames, &frame->line, frame->samples) != 0)
            return -1;
    }
    frames->count = 0;
    return 0;
}

static int keep_frame(const struct video_decoder *video, struct frac_frame *kept,
                      const struct y4m_frame *line, const uint8_t *samples)
{
    kept->line = *line;
    memcpy(kept->samples, samples, frac_packed_bytes(video->zoomed, (struct frac_packing){ 0 }));
    return 0;
}

static int show_frame(struct video_decoder *video, struct frac_frame_buffer *frames,
                      const struct y4m_frame *line, uint8_t *samples)
{
    if (video->frames_written != frames->first)
        return keep_frame(video, frame_at(frames, frames->count++), line, samples);
    return write_waiting_frames(video, frames) ? -1 : write_frame(video, frames, line, samples);
}

static int render_frame(void *context, int slot)
{
    const struct gop_decoder *gop = context;
    struct video_decoder *video = gop->video;
    struct frac_decode_worker *worker = gop->worker;
    const struct frac_device_code *code = &worker->pictures[slot].code;
    struct frac_order *order = &worker->order;
    struct y4m_frame line;
    if (!frac_copy_tags(line.tags, gop->tags[slot]))
        return frac_damaged(video->decoder->reader->name, "a frame's tags are not valid");
    if (frac_decoder_render(video->decoder, worker, code, video->zoomed,
                            (struct frac_packing){ 0 }))
        return -1;
    uint8_t *samples = worker->recon.packed.host;
    if (code->host.header.flags & PICTURE_IS_KEY)
        *order = (struct frac_order){ 0 };
    frac_order_add(order, code->host.header.ahead);
    if (code->host.header.ahead)
        return keep_frame(video, frame_at(&worker->held, order->held - 1), &line, samples);
    int status = show_frame(video, &worker->frames, &line, samples);
    while (status == 0 && frac_order_pop(order)) {
        struct frac_frame *held = frame_at(&worker->held, order->held);
        status = show_frame(video, &worker->frames, &held->line, held->samples);
    }
    return status;
}

static int decode_frames(void *context, void *own)
{
    static const struct job_steps steps = { begin_frame, parse_frame, render_frame };
    struct video_decoder *video = context;
    struct frac_decode_worker *worker = own;
    const struct frac_decoder *decoder = video->decoder;
    if (frac_decoder_prepare(decoder, worker, decoder->header->frame, video->slots) != 0)
        return -1;
    struct gop_decoder gop = { .video = video,
                               .worker = worker,
                               .bodies = cursor_on(&worker->bodies) };
    return jobs_run(&steps, &gop, video->slots);
}

static int write_frames(void *context, void *own)
{
    struct video_decoder *video = context;
    struct frac_decode_worker *worker = own;
    frac_decoder_count_job(video->decoder, worker);
    return write_waiting_frames(video, &worker->frames);
}

/* Returns the number of workers, or 0. */
static int plan_groups(struct video_decoder *video)
{
    const struct frac_decoder *decoder = video->decoder;
    const struct frac_header *header = decoder->header;
    const size_t zoomed = frac_zoomed_bytes(decoder, header->frame);
    const size_t pitch = zoomed + sizeof(struct frac_frame);
    if (!zoomed)
        return 0;
    video->zoomed = frac_scaled_shape(header->frame, decoder->params->scale);
    video->job_frames =
        (int)MIN(MAX(decoder->context->memory / 2 / pitch, 1), (size_t)header->keyint);
    video->slots = frac_slot_count(decoder->context, header->frame, USUAL_SLOTS);
    const int workers =
        frac_decoder_workers(decoder, header->frame, video->slots,
                             pitch * (size_t)(video->job_frames + frac_most_held(header)));
    return video->job_frames < header->keyint ? MIN(workers, 1) : workers;
}

int frac_decode_frames(struct frac_decoder *decoder)
{
    static const struct pool_steps steps = { next_frames, decode_frames, write_frames };
    const struct frac_shape frame = decoder->header->frame;
    struct video_decoder video = { .decoder = decoder };
    const int workers = plan_groups(&video);
    const bool failed = !workers || frac_output_start(&decoder->output) ||
                        pool_run(decoder->context->pool, &steps, &video, workers);
    bytes_free(&video.waiting);
    decoder->stats->frames = video.order.shown;
    decoder->stats->pixels = video.order.shown * (uint64_t)frame.width * (uint64_t)frame.height;
    return failed ? -1 : 0;
}
