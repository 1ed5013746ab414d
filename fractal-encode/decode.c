/* decode.c: a .frac file's pictures, as jobs: a tile, or the frames from one key frame to the next.
 *
 * If a group of frames is too large to hold, it is cut into several jobs for one worker. */
#include "decode.h"

#include "alpha.h"
#include "image_task.h"
#include "progress.h"
#include "sink.h"
#include "worker.h"

#include <string.h>

enum { CANVAS_SAMPLE_BYTES = 12, ZOOMED_SAMPLE_BYTES = 4, MOST_ZOOMED_SAMPLES = 1 << 30 };

struct playback {
    struct task *task;
    double scale;
    struct frac_reader reader;
    struct contents contents;
    struct sink sink;
    int run; /* frames in a job */
    struct image_tile tile;
    struct bytes waiting; /* a frame's record that has been read for the next job */
    int since_key;
    bool has_ended;
    uint64_t frames, bytes_done;
    struct shares shares;
};

static void start_job(struct decoding_worker *worker)
{
    bytes_clear(&worker->bodies);
    bytes_clear(&worker->ends);
    worker->shares = (struct shares){ 0 };
}

static int next_tile(void *context, void *own)
{
    struct playback *playback = context;
    struct decoding_worker *worker = own;
    if (!image_tile_next(&playback->tile, &playback->contents))
        return frac_expect_end(&playback->reader);
    start_job(worker);
    worker->tile = playback->tile;
    return bytes_extend(&worker->bodies, 0) &&
                   frac_read_record(&playback->reader, &worker->bodies) == 0
               ? 1
               : -1;
}

static int next_frames(void *context, void *own)
{
    struct playback *playback = context;
    struct decoding_worker *worker = own;
    struct bytes *waiting = &playback->waiting;
    start_job(worker);
    for (int count = 0; count < playback->run && !playback->has_ended; count++) {
        if (waiting->size == 0 && frac_read_record(&playback->reader, waiting) != 0)
            return -1;
        if ((playback->has_ended = waiting->size == 0))
            return frac_expect_end(&playback->reader) ? -1 : count > 0;
        const bool is_key = waiting->data[0] & PICTURE_IS_KEY;
        if (is_key && count > 0)
            break;
        if (!is_key &&
            (playback->since_key == 0 || playback->since_key == playback->contents.keyint))
            return frac_damaged(playback->task->name, "a key frame is missing");
        playback->since_key = is_key ? 1 : playback->since_key + 1;
        put_bytes(&worker->bodies, waiting->data, waiting->size);
        put_bytes(&worker->ends, &worker->bodies.size, sizeof worker->bodies.size);
        bytes_clear(waiting);
        if (worker->bodies.failed || worker->ends.failed)
            return -1;
    }
    return worker->ends.size > 0;
}

/* A predicted picture needs a key picture that was kept, and that has its kind of domains. */
static bool follows_its_key(struct decoding_worker *worker, unsigned flags)
{
    if (flags & PICTURE_IS_KEY) {
        worker->key_flags = flags;
        return true;
    }
    return worker->key_flags & PICTURE_IS_KEPT &&
           !((flags ^ worker->key_flags) & PICTURE_USES_GRID);
}

/* Leaves the code in the canvas, and the picture's extra bytes in `extra`. */
static bool parse_picture(struct decoding_worker *worker, struct cursor body, struct cursor *extra)
{
    struct picture_code *code = &worker->canvas.code;
    code->head = picture_head_read(&body);
    const size_t size =
        code->head.flags & PICTURE_HAS_EXTRA ? get_number(&body, 1, LONGEST_RECORD) : 0;
    if (!expect(&body, size <= (size_t)(body.end - body.at)) ||
        !follows_its_key(worker, code->head.flags))
        return false;
    *extra = (struct cursor){ body.at, body.at + size, false };
    body.at += size;
    syntax_start(&worker->syntax, &worker->syntax, &code->head);
    return picture_read(body, &worker->syntax, code, &worker->shares);
}

/* Leaves the samples in canvas.packed.host. `zoomed` may have no area. */
static int decode_picture(const struct playback *playback, struct decoding_worker *worker,
                          struct cursor body, struct shape zoomed, struct packing packing,
                          struct cursor *extra)
{
    struct canvas *canvas = &worker->canvas;
    struct queue *queue = &canvas->queue;
    const struct shape shape = canvas->code.shape;
    const bool zooms = zoomed.width != shape.width || zoomed.height != shape.height;
    if (!parse_picture(worker, body, extra))
        return frac_damaged(playback->task->name, "a picture's code is not valid");
    if (zoomed.width == 0 || zoomed.height == 0)
        return 0;
    if (buffer_reserve_shared(queue, &canvas->packed, packed_bytes(zoomed, packing)) ||
        canvas_move_code(canvas, buffer_upload) || canvas_paint(canvas) ||
        canvas_add_residual(canvas) || canvas_smooth(canvas))
        return -1;
    const struct buffer *picture =
        zooms ? zoom_picture(&worker->zoom, canvas, zoomed) : &canvas->picture;
    if (!picture ||
        LAUNCH(queue, canvas_program(canvas, PROGRAM_PACK), "pack",
               team_grid(queue->device, plane_of(zoomed, 0), zoomed.planes), ARG(zoomed),
               ARG(packing), ARG(picture->memory), ARG(canvas->packed.memory)) ||
        buffer_download(queue, &canvas->packed, packed_bytes(zoomed, packing)) ||
        queue_finish(queue))
        return -1;
    /* This does not touch the code, so it runs while the next picture is parsed. */
    return canvas->code.head.flags & PICTURE_IS_KEPT ? canvas_keep(canvas) : 0;
}

static int decode_tile(void *context, void *own)
{
    const struct playback *playback = context;
    struct decoding_worker *worker = own;
    const struct image_tile *tile = &worker->tile;
    const struct region region = scaled_region(tile, playback->scale);
    struct shape zoomed = image_tile_shape(tile);
    struct page layout = tile->layout;
    struct cursor alpha = { 0 };
    if (canvas_shape(&worker->canvas, zoomed) != 0)
        return -1;
    layout.width = zoomed.width = region.width;
    layout.height = zoomed.height = region.height;
    worker->key_flags = 0;
    if (decode_picture(playback, worker, cursor_on(&worker->bodies), zoomed, page_packing(&layout),
                       &alpha))
        return -1;
    if (region.width == 0 || region.height == 0)
        return 0;
    const int status =
        layout.alpha >= 0 ? alpha_inflate(worker->canvas.packed.host, &layout, alpha, &tile->region)
                          : alpha.at != alpha.end;
    return status > 0 ? frac_damaged(playback->task->name, "its alpha is not valid") : status;
}

static int decode_frames(void *context, void *own)
{
    const struct playback *playback = context;
    struct decoding_worker *worker = own;
    struct frame_store *frames = &worker->frames;
    const struct shape zoomed = scaled_shape(playback->contents.frame, playback->scale);
    const struct packing planar = { 0 };
    const size_t *ends = (const size_t *)worker->ends.data, bytes = packed_bytes(zoomed, planar);
    if (canvas_shape(&worker->canvas, playback->contents.frame) ||
        frame_store_reserve(frames, playback->task->name, bytes, playback->run))
        return -1;
    for (size_t i = 0; i < worker->ends.size / sizeof *ends; i++, frames->count++) {
        const struct cursor body = { worker->bodies.data + (i ? ends[i - 1] : 0),
                                     worker->bodies.data + ends[i], false };
        struct cursor tags = { 0 };
        if (decode_picture(playback, worker, body, zoomed, planar, &tags) != 0)
            return -1;
        if (!copy_tags(stored_tags(frames, frames->count)->tags, tags))
            return frac_damaged(playback->task->name, "a frame's tags are not valid");
        memcpy(stored_samples(frames, frames->count), worker->canvas.packed.host, bytes);
    }
    return 0;
}

static void count_job(struct playback *playback, const struct decoding_worker *worker)
{
    shares_add(&playback->shares, &worker->shares);
    playback->bytes_done += worker->bodies.size;
    if (playback->reader.file_bytes)
        progress_update((double)playback->bytes_done / (double)playback->reader.file_bytes);
}

static int write_tile(void *context, void *own)
{
    struct playback *playback = context;
    struct decoding_worker *worker = own;
    count_job(playback, worker);
    return sink_put_tile(&playback->sink, &worker->tile, worker->canvas.packed.host);
}

static int write_frames(void *context, void *own)
{
    struct playback *playback = context;
    struct decoding_worker *worker = own;
    const struct frame_store *frames = &worker->frames;
    count_job(playback, worker);
    playback->frames += (uint64_t)frames->count;
    for (int i = 0; i < frames->count; i++)
        if (sink_put_frame(&playback->sink, stored_tags(frames, i), stored_samples(frames, i)) != 0)
            return -1;
    return 0;
}

/* Returns the number of workers, or 0. */
static int plan_jobs(struct playback *playback, const struct crew *crew)
{
    const struct contents *contents = &playback->contents;
    const bool is_video = contents->origin == ORIGIN_Y4M;
    struct shape shape = is_video ? contents->frame : (struct shape){ 1, 1, 1, 0, 0 };
    size_t band = 0;
    for (size_t i = 0; i < page_run_count(contents); i++) {
        const struct page *page = &page_runs(contents)[i].page;
        shape.width = MAX(shape.width, MIN(page->width, contents->tile_width));
        shape.height = MAX(shape.height, MIN(page->height, contents->tile_height));
        shape.planes = MAX(shape.planes, MIN(page->channels, MOST_PLANES));
        band = MAX(band, (size_t)((double)row_bytes(page) * shape.height * playback->scale *
                                  playback->scale));
    }
    const size_t samples = (size_t)picture_samples(shape);
    const size_t zoomed =
        (size_t)((double)samples * playback->scale * playback->scale) + sizeof(struct y4m_frame);
    if (zoomed > MOST_ZOOMED_SAMPLES) {
        fail(playback->task->name,
             "a picture at --scale %g is past the limit of 2^30 samples; give a smaller one",
             playback->scale);
        return 0;
    }
    playback->run =
        is_video ? (int)MIN(MAX(playback->task->memory / 2 / zoomed, 1), (size_t)contents->keyint)
                 : 0;
    const int workers =
        affordable_workers(playback->task, crew, band + zoomed * (size_t)playback->run,
                           samples * CANVAS_SAMPLE_BYTES + zoomed * ZOOMED_SAMPLE_BYTES);
    if (is_video)
        return playback->run < contents->keyint ? MIN(workers, 1) : workers;
    return (int)MIN((uint64_t)workers, image_totals(contents).tiles);
}

static int play(struct playback *playback)
{
    static const struct crew_steps tile_steps = { next_tile, decode_tile, write_tile };
    static const struct crew_steps frame_steps = { next_frames, decode_frames, write_frames };
    struct task *task = playback->task;
    const struct contents *contents = &playback->contents;
    const bool is_video = contents->origin == ORIGIN_Y4M;
    struct crew *crew = task_crew(task, &decoding_crew);
    const int workers = crew ? plan_jobs(playback, crew) : 0;
    if (!workers ||
        sink_open(&playback->sink, task, &playback->reader, contents, playback->scale) ||
        crew_run(crew, is_video ? &frame_steps : &tile_steps, playback, workers) ||
        sink_finish(&playback->sink))
        return -1;
    task->bytes_in = playback->reader.bytes_read;
    task->pixels = image_totals(contents).pixels + playback->frames *
                                                       (uint64_t)contents->frame.width *
                                                       (uint64_t)contents->frame.height;
    if (is_video)
        json_object_set_new(task->stats, "frames", json_integer((json_int_t)playback->frames));
    note_shares(task, &playback->shares);
    return 0;
}

int decode_file(struct task *task, double scale)
{
    struct playback playback = { .task = task, .scale = scale };
    /* A stack is planned from its number of pages, which a video tells only at its end. */
    const bool may_count = task->output && !image_task_wants_video(task, true);
    const bool failed = frac_open(&playback.reader, task->input, task->name, may_count) ||
                        contents_read(&playback.reader, &playback.contents) || play(&playback);
    sink_close(&playback.sink);
    bytes_free(&playback.waiting);
    contents_free(&playback.contents);
    frac_close(&playback.reader);
    return failed ? -1 : 0;
}
