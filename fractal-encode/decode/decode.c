/* decode.c: a .frac file's pictures, from their records to their samples. */
#include "decoder.h"

enum { ZOOMED_SAMPLE_BYTES = 4, MOST_ZOOMED_SAMPLES = 1 << 30 };

size_t frac_zoomed_bytes(const struct frac_decoder *decoder, struct frac_shape shape)
{
    const double samples = picture_samples(shape) * decoder->params->scale * decoder->params->scale;
    if (samples < MOST_ZOOMED_SAMPLES)
        return at_depth(shape, (size_t)samples + 1);
    fail(decoder->reader->name,
         "a picture at --scale %g is past the limit of 2^30 samples; give a smaller one",
         decoder->params->scale);
    return 0;
}

int frac_decoder_workers(const struct frac_decoder *decoder, struct frac_shape shape, int slots,
                         size_t host_bytes)
{
    const size_t coded = at_depth(shape, (size_t)picture_samples(shape)),
                 zoomed = frac_zoomed_bytes(decoder, shape);
    const int held = frac_most_held(decoder->header);
    const size_t device_bytes = coded * (DECODER_SAMPLE_BYTES + (slots - 1) * SLOT_SAMPLE_BYTES) +
                                zoomed * (ZOOMED_SAMPLE_BYTES + held) +
                                (held ? reference_bytes(shape, held) : 0);
    const struct frac_worker_needs needs = { slots, host_bytes, device_bytes };
    return zoomed ? frac_worker_count(decoder->context, needs, decoder->params->memory_limit,
                                      decoder->reader->name)
                  : 0;
}

void frac_decoder_count_job(struct frac_decoder *decoder, const struct frac_decode_worker *worker)
{
    for (int i = 0; i < MOST_SLOTS; i++)
        frac_mode_stats_add(&decoder->stats->modes, &worker->pictures[i].modes);
    decoder->bytes_done += worker->bodies.size;
    if (decoder->reader->file_bytes)
        context_progress(decoder->context,
                         (double)decoder->bytes_done / (double)decoder->reader->file_bytes);
}

int frac_decoder_prepare(const struct frac_decoder *decoder, struct frac_decode_worker *worker,
                         struct frac_shape shape, int slots)
{
    struct frac_recon *recon = &worker->recon;
    const unsigned programs = 1U << PROGRAM_RECONSTRUCT | 1U << PROGRAM_PACK |
                              (decoder->header->keyint > 1) << PROGRAM_REFERENCE |
                              (decoder->params->scale > 1) << PROGRAM_ZOOM_IN |
                              (decoder->params->scale < 1) << PROGRAM_ZOOM_OUT;
    worker->cut_out = NULL;
    for (int i = 0; i < MOST_SLOTS; i++)
        worker->pictures[i].modes = (struct frac_mode_stats){ 0 };
    if (!worker->models)
        worker->models = frac_model_sets_open();
    if (!worker->models || frac_recon_reserve(recon, shape))
        return -1;
    for (int i = 0; i < slots; i++)
        if (frac_code_reserve(&recon->queue, &worker->pictures[i].code, shape) != 0)
            return -1;
    return frac_recon_load_programs(recon, programs);
}

/* A predicted picture needs a key picture that is a reference, and has its kind of domains. */
static bool follows_its_key(struct frac_decode_worker *worker, unsigned flags)
{
    if (flags & PICTURE_IS_KEY) {
        worker->key_flags = flags;
        return true;
    }
    return worker->key_flags & PICTURE_IS_REFERENCE &&
           !((flags ^ worker->key_flags) & PICTURE_USES_GRID);
}

static int refuse_picture(const struct frac_decoder *decoder)
{
    return frac_damaged(decoder->reader->name, "a picture's code is not valid");
}

int frac_decoder_begin(const struct frac_decoder *decoder, struct frac_decode_worker *worker,
                       struct frac_parsed_picture *picture, struct cursor body,
                       struct cursor *extra)
{
    struct frac_picture_header *header = &picture->code.host.header;
    *header = frac_picture_header_read(&body, picture->code.host.shape);
    const size_t size =
        header->flags & PICTURE_HAS_EXTRA ? get_number(&body, 1, LONGEST_RECORD) : 0;
    const bool has_steps = !(header->flags & PICTURE_KEEPS_STEPS) ||
                           worker->models->state.in_use >> header->model_set & 1;
    if (!expect(&body, has_steps && size <= (size_t)(body.end - body.at)) ||
        !follows_its_key(worker, header->flags))
        return refuse_picture(decoder);
    *extra = (struct cursor){ body.at, body.at + size, false };
    picture->bits = (struct cursor){ extra->end, body.end, false };
    picture->turn = frac_models_book(worker->models, header);
    return 0;
}

int frac_decoder_parse(const struct frac_decoder *decoder, struct frac_decode_worker *worker,
                       struct frac_parsed_picture *picture)
{
    const bool is_valid =
        frac_picture_read(picture->bits, frac_models_await(worker->models, picture->turn),
                          &picture->code.host, &picture->modes);
    frac_models_pass(worker->models, picture->turn);
    return is_valid ? 0 : refuse_picture(decoder);
}

int frac_decoder_render(const struct frac_decoder *decoder, struct frac_decode_worker *worker,
                        const struct frac_device_code *code, struct frac_shape zoomed,
                        struct frac_packing packing)
{
    struct frac_recon *recon = &worker->recon;
    struct queue *queue = &recon->queue;
    const bool is_referred_to =
        code->host.header.flags & PICTURE_IS_REFERENCE && decoder->header->keyint > 1;
    recon->code = code;
    if (buffer_reserve_shared(queue, &recon->packed, frac_packed_bytes(zoomed, packing)) ||
        frac_code_transfer(queue, code, buffer_upload) ||
        frac_recon_choose_references(recon, &code->host.header))
        return -1;
    const struct buffer *picture =
        frac_zoom_evaluate(recon, zoomed, is_referred_to, worker->cut_out);
    if (!picture ||
        LAUNCH(queue, frac_recon_program(recon, PROGRAM_PACK), "pack",
               square_grid(queue->device, plane_of(zoomed, 0), zoomed.planes), ARG(zoomed),
               ARG(packing), ARG(picture->memory), ARG(recon->packed.memory)) ||
        buffer_download(queue, &recon->packed, frac_packed_bytes(zoomed, packing)) ||
        queue_finish(queue))
        return -1;
    /* This touches neither the code nor the samples, so nothing waits for it. */
    return decoder->header->keyint > 1 ? frac_recon_update_references(recon) : 0;
}

static void release_worker(void *own)
{
    struct frac_decode_worker *worker = own;
    for (int i = 0; i < MOST_SLOTS; i++)
        frac_code_release(&worker->recon.queue, &worker->pictures[i].code);
    frac_recon_release(&worker->recon);
    frac_model_sets_close(worker->models);
    frac_frames_free(&worker->held);
    bytes_free(&worker->bodies);
    bytes_free(&worker->premultiplied);
    bytes_free(&worker->alpha.values);
    frac_frames_free(&worker->frames);
}

int frac_decode(struct context *context, const struct frac_decode_params *params,
                struct frac_input *input, struct writer *image, struct file *video,
                struct frac_decode_stats *stats)
{
    static const struct pool_spec pool = { .cpu_workers = CPU_WORKERS,
                                           .gpu_workers = JOBS_MOST_WORKERS,
                                           .worker_size = sizeof(struct frac_decode_worker),
                                           .release_worker = release_worker };
    struct frac_decoder decoder = {
        .context = context,
        .params = params,
        .reader = &input->reader,
        .header = &input->header,
        .output = { .scale = params->scale, .writer = image, .video = video },
        .stats = stats
    };
    struct frac_output *output = &decoder.output;
    const bool is_video = input->header.source == SOURCE_Y4M;
    *stats = (struct frac_decode_stats){ 0 };
    if (((is_video || video) && frac_video_format(&output->format, input, params->scale)) ||
        !context_pool(context, &pool))
        return -1;
    const bool failed = (is_video ? frac_decode_frames : frac_decode_tiles)(&decoder) ||
                        (image && writer_finish(image));
    bytes_free(&output->tile_row);
    bytes_free(&output->converted);
    return failed ? -1 : 0;
}
