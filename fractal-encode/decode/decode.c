/* decode.c: a .frac file's pictures, from their records to their samples. */
#include "decode.h"

#include "cli/progress.h"
#include "decoder.h"

enum { ZOOMED_SAMPLE_BYTES = 4, MOST_ZOOMED_SAMPLES = 1 << 30 };

size_t playback_zoomed_bytes(const struct playback *playback, struct shape shape)
{
    const double samples = picture_samples(shape) * playback->scale * playback->scale;
    if (samples < MOST_ZOOMED_SAMPLES)
        return (size_t)samples + 1;
    fail(playback->task->name,
         "a picture at --scale %g is past the limit of 2^30 samples; give a smaller one",
         playback->scale);
    return 0;
}

size_t playback_device_bytes(struct shape shape, size_t zoomed_bytes, int lanes)
{
    return (size_t)picture_samples(shape) *
               (DECODER_SAMPLE_BYTES + (lanes - 1) * SHEET_SAMPLE_BYTES) +
           zoomed_bytes * ZOOMED_SAMPLE_BYTES;
}

void playback_start_job(struct decoding_worker *worker)
{
    bytes_clear(&worker->bodies);
    bytes_clear(&worker->ends);
    worker->shares = (struct shares){ 0 };
}

void playback_count_job(struct playback *playback, const struct decoding_worker *worker)
{
    shares_add(&playback->shares, &worker->shares);
    playback->bytes_done += worker->bodies.size;
    if (playback->reader.file_bytes)
        progress_update((double)playback->bytes_done / (double)playback->reader.file_bytes);
}

int playback_prepare(const struct playback *playback, struct decoding_worker *worker,
                     struct shape shape, int lanes)
{
    struct canvas *canvas = &worker->canvas;
    const unsigned programs =
        1U << PROGRAM_PAINT | 1U << PROGRAM_PACK | (playback->contents.keyint > 1) << PROGRAM_KEEP |
        (playback->scale > 1) << PROGRAM_ZOOM | (playback->scale < 1) << PROGRAM_COARSE;
    if (!worker->syntax)
        worker->syntax = allocate(playback->task->name, 1, sizeof *worker->syntax);
    if (!worker->syntax || canvas_load_programs(canvas, programs))
        return -1;
    for (int i = 0; i < lanes; i++)
        if (sheet_shape(&canvas->queue, &worker->sheets[i], shape) != 0)
            return -1;
    return canvas_shape(canvas, shape);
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

static bool is_parsed(struct decoding_worker *worker, struct picture_code *code, struct cursor body,
                      struct cursor *extra)
{
    code->head = picture_head_read(&body);
    const size_t size =
        code->head.flags & PICTURE_HAS_EXTRA ? get_number(&body, 1, LONGEST_RECORD) : 0;
    if (!expect(&body, size <= (size_t)(body.end - body.at)) ||
        !follows_its_key(worker, code->head.flags))
        return false;
    *extra = (struct cursor){ body.at, body.at + size, false };
    body.at += size;
    syntax_start(worker->syntax, worker->syntax, code->head.flags);
    return picture_read(body, worker->syntax, code, &worker->shares);
}

int playback_parse(const struct playback *playback, struct decoding_worker *worker,
                   struct sheet *sheet, struct cursor body, struct cursor *extra)
{
    return is_parsed(worker, &sheet->code, body, extra)
               ? 0
               : frac_damaged(playback->task->name, "a picture's code is not valid");
}

int playback_render(const struct playback *playback, struct decoding_worker *worker,
                    const struct sheet *sheet, struct shape zoomed, struct packing packing)
{
    struct canvas *canvas = &worker->canvas;
    struct queue *queue = &canvas->queue;
    const bool is_referred_to =
        sheet->code.head.flags & PICTURE_IS_KEPT && playback->contents.keyint > 1;
    canvas->sheet = sheet;
    if (buffer_reserve_shared(queue, &canvas->packed, packed_bytes(zoomed, packing)) ||
        sheet_move(queue, sheet, buffer_upload))
        return -1;
    const struct buffer *picture = zoom_evaluate(&worker->zoom, canvas, zoomed, is_referred_to);
    if (!picture ||
        LAUNCH(queue, canvas_program(canvas, PROGRAM_PACK), "pack",
               square_grid(queue->device, plane_of(zoomed, 0), zoomed.planes), ARG(zoomed),
               ARG(packing), ARG(picture->memory), ARG(canvas->packed.memory)) ||
        buffer_download(queue, &canvas->packed, packed_bytes(zoomed, packing)) ||
        queue_finish(queue))
        return -1;
    /* This touches neither the code nor the samples, so nothing waits for it. */
    return is_referred_to ? canvas_keep(canvas) : 0;
}

static int play(struct playback *playback)
{
    struct task *task = playback->task;
    if (!(playback->pool = context_pool(task->context, &decoding_pool_spec)) ||
        (playback->contents.origin == ORIGIN_Y4M ? play_frames : play_tiles)(playback) ||
        sink_finish(&playback->sink))
        return -1;
    task->bytes_in = playback->reader.bytes_read;
    shares_note(task->stats, &playback->shares);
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
    contents_free(&playback.contents);
    frac_close(&playback.reader);
    return failed ? -1 : 0;
}
