/* encoder.c: a worker's entropy coding of a picture, and the statistics of what was coded. */
#include "encoder.h"

#include <math.h>

static void release_worker(void *own)
{
    struct frac_encode_worker *worker = own;
    for (int i = 0; i < MOST_SLOTS; i++) {
        frac_code_release(&worker->analyser.recon.queue, &worker->pictures[i].code);
        bytes_free(&worker->pictures[i].body);
    }
    frac_analyser_release(&worker->analyser);
    buffer_release(&worker->analyser.recon.queue, &worker->stock);
    frac_model_sets_close(worker->models);
    bytes_free(&worker->records);
    bytes_free(&worker->alpha.values);
    bytes_free(&worker->extra);
    frac_frames_free(&worker->frames);
}

const struct pool_spec frac_encoder_pool = { .cpu_workers = CPU_WORKERS,
                                             .gpu_workers = JOBS_MOST_WORKERS,
                                             .worker_size = sizeof(struct frac_encode_worker),
                                             .release_worker = release_worker };

int frac_book_models(struct frac_encode_worker *worker, struct frac_coded_picture *picture)
{
    if (!worker->models && !(worker->models = frac_model_sets_open()))
        return -1;
    picture->turn = frac_models_book(worker->models, &picture->code.host.header);
    return 0;
}

int frac_entropy_code(struct frac_encode_worker *worker, struct frac_coded_picture *picture,
                      struct cursor extra)
{
    picture->modes = (struct frac_mode_stats){ 0 };
    const int status =
        frac_picture_write(&picture->body, frac_models_await(worker->models, picture->turn),
                           &picture->code.host, extra, &picture->modes);
    frac_models_pass(worker->models, picture->turn);
    return status;
}

void frac_stats_add(struct frac_encode_stats *sum, const struct frac_encode_stats *part)
{
    sum->bytes += part->bytes;
    sum->pixels += part->pixels;
    sum->pictures += part->pictures;
    sum->key_pictures += part->key_pictures;
    sum->quality_sum += part->quality_sum;
    for (int i = 0; i < MOST_PLANES; i++) {
        sum->errors[i] += part->errors[i];
        sum->samples[i] += part->samples[i];
    }
    frac_mode_stats_add(&sum->modes, &part->modes);
}

void frac_stats_add_picture(struct frac_encode_stats *stats,
                            const struct frac_coded_picture *picture, double quality)
{
    const struct frac_code *code = &picture->code.host;
    struct frac_encode_stats part = { .bytes = frac_record_bytes(picture->body.size),
                                      .pixels = (uint64_t)code->shape.width * code->shape.height,
                                      .pictures = 1,
                                      .key_pictures = code->header.flags & PICTURE_IS_KEY,
                                      .quality_sum = quality,
                                      .modes = picture->modes };
    for (int i = 0; i < code->shape.planes; i++) {
        const struct frac_plane plane = plane_of(code->shape, i);
        part.errors[i] = picture->errors[i];
        part.samples[i] = (uint64_t)plane.visible_width * plane.visible_height;
    }
    frac_stats_add(stats, &part);
}

double frac_psnr(const struct frac_encode_stats *stats, int planes)
{
    uint64_t samples = 0, error = 0;
    for (int i = 0; i < planes; i++) {
        samples += stats->samples[i];
        error += stats->errors[i];
    }
    return error > 0 ? 10 * log10(pow(stats->peak, 2) * (double)samples / (double)error) : INFINITY;
}
