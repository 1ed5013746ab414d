/* encode_video.c: a video, in one pass over its input.
 *
 * A job is a group of pictures: keyint frames, from a key frame on. It has a budget of its own, so
 * it needs nothing from any other. Only a group too large to hold is cut into several jobs, and
 * then one worker takes them all. */
#include "encoder.h"

#include "rate_control.h"

enum { MOST_JOB_BYTES = 1 << 28 };

/* The frames of a span are held at once. It shows in the result, so it depends only on their size.
 */
static int span_for(enum preset preset, size_t pitch)
{
    int span = preset == PRESET_PAPER ? 1 : LONGEST_SPAN;
    while (span > 1 && span * pitch > MOST_JOB_BYTES)
        span /= 2;
    return span;
}

static int next_gop(void *context, void *own)
{
    struct frac_video_encoder *video = context;
    struct frac_encode_worker *worker = own;
    return frac_lookahead_start(&video->lookahead, &worker->frames);
}

static int encode_gop(void *context, void *own)
{
    return frac_encode_gop(context, own);
}

static int write_gop(void *context, void *own)
{
    struct frac_video_encoder *video = context;
    struct frac_encode_worker *worker = own;
    frac_stats_add(video->stats, &worker->stats);
    const struct y4m_reader *input = video->lookahead.video;
    if (input->file_bytes)
        context_progress(video->context, (double)video->stats->pictures *
                                             (double)y4m_frame_bytes(&input->format) /
                                             (double)input->file_bytes);
    return frac_write_records(&video->writer, &worker->records);
}

/* With a target, the length of a job shows in the result, so it must not depend on the memory. With
 * a target rate, a short last group's budget would not cover its key frame. Returns the number of
 * workers, or 0. */
static int plan_jobs(struct frac_video_encoder *video)
{
    struct frac_lookahead *lookahead = &video->lookahead;
    const enum frac_target target = frac_target_of(video->params);
    const int keyint = lookahead->keyint;
    const size_t pitch = y4m_frame_bytes(&lookahead->video->format) + sizeof(struct y4m_frame);
    const size_t room = target == TARGET_QUALITY ? video->context->memory / 2 : MOST_JOB_BYTES;
    const int span = lookahead->span = span_for(video->params->preset, pitch);
    const int longest = (int)MIN(MAX(room / pitch / (size_t)span, 1) * span, LONGEST_GROUP);
    const int frames = lookahead->job_frames =
        room / pitch >= (size_t)keyint
            ? keyint
            : MIN(ROUND_UP(DIV_UP(keyint, DIV_UP(keyint, longest)), span), keyint);
    lookahead->tail = target == TARGET_BYTES && frames == keyint ? keyint / 4 : 0;
    const bool is_gpu = video->context->pool->devices[0]->kind == DEVICE_GPU;
    /* Rate control needs each picture's measure before the next starts. */
    video->slots = target == TARGET_QUALITY ? frac_slot_count(video->context, video->shape,
                                                              is_gpu ? MOST_SLOTS : USUAL_SLOTS)
                                            : 1;
    const struct frac_worker_needs needs = {
        .slots = video->slots,
        .host_bytes = pitch * (size_t)(frames + lookahead->tail),
        .device_bytes = at_depth(video->shape, (size_t)picture_samples(video->shape)) *
                            (ENCODER_SAMPLE_BYTES + (video->slots - 1) * SLOT_SAMPLE_BYTES) +
                        reference_bytes(video->shape, __builtin_ctz((unsigned)span))
    };
    const int workers = frac_worker_count(video->context, needs, video->params->memory_limit,
                                          lookahead->video->name);
    return frames < keyint ? MIN(workers, 1) : workers;
}

static int write_end(struct frac_writer *writer)
{
    struct bytes record = { 0 };
    frac_record_append(&record, &(struct bytes){ 0 });
    const int status = frac_write_records(writer, &record);
    bytes_free(&record);
    return status;
}

int frac_encode_video(struct context *context, const struct frac_encode_params *params,
                      const struct frac_header *header, struct y4m_reader *video, struct file *file,
                      struct frac_encode_stats *stats)
{
    static const struct pool_steps steps = { next_gop, encode_gop, write_gop };
    struct frac_encode_params own = *params;
    own.peak = MAX(header->samples.span, 255);
    struct frac_video_encoder encoder = { .context = context,
                                          .params = &own,
                                          .shape = header->frame,
                                          .lookahead = { .video = video, .keyint = header->keyint },
                                          .writer.file = file,
                                          .stats = stats };
    const int workers = context_pool(context, &frac_encoder_pool) ? plan_jobs(&encoder) : 0;
    if (!workers || frac_header_write(&encoder.writer, header))
        return -1;
    encoder.file_bytes = file->bytes + frac_record_bytes(0);
    *stats = (struct frac_encode_stats){ .bytes = encoder.file_bytes, .peak = own.peak };
    const bool failed = frac_lookahead_open(&encoder.lookahead) ||
                        pool_run(context->pool, &steps, &encoder, workers) ||
                        write_end(&encoder.writer);
    frac_lookahead_close(&encoder.lookahead);
    return failed ? -1 : 0;
}
