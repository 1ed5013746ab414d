/* encode_task.c: opens the encoder's input and output, and reports what it reached. */
#include "tasks.h"

#include "cli/image_task.h"

#include <math.h>

void frac_note_modes(struct task *task, const struct frac_mode_stats *modes)
{
    static const char *const names[CLASSES] = { "flat", "fractal", "motion", "skip", "residual" };
    double samples = 0, bits = 0;
    for (int i = 0; i < CLASSES; i++) {
        samples += i != CLASS_RESIDUAL ? (double)modes->samples[i] : 0;
        bits += (double)modes->bits[i];
    }
    json_t *object = json_object();
    for (int i = 0; i < CLASSES; i++)
        json_object_set_new(object, names[i],
                            json_pack("{sf sf}", "area",
                                      (double)modes->samples[i] / fmax(samples, 1), "bits",
                                      (double)modes->bits[i] / fmax(bits, 1)));
    json_object_set_new(task->stats, "modes", object);
}

static void note_real(struct task *task, const char *name, double value)
{
    json_object_set_new(task->stats, name, isfinite(value) ? json_real(value) : json_null());
}

static void note_target(struct task *task, const struct frac_encode_params *params, double bpp,
                        double psnr, bool is_video)
{
    const bool is_met = params->bpp > 0
                            ? bpp <= params->bpp && bpp >= params->bpp * (is_video ? 0.9 : 0.97)
                            : psnr >= params->psnr && psnr <= params->psnr + 0.2;
    json_object_set_new(task->stats, "target_met", json_boolean(is_met));
    if (!is_met && params->bpp > 0)
        warn_user(task->name, "--bpp %g cannot be reached; the nearest is %.4g", params->bpp, bpp);
    else if (!is_met)
        warn_user(task->name, "--psnr %g cannot be reached; the nearest is %.2f dB", params->psnr,
                  psnr);
}

static bool has_target(const struct frac_encode_params *params)
{
    return params->bpp > 0 || params->psnr > 0;
}

static void note_stats(struct task *task, const struct frac_encode_params *params,
                       const struct frac_encode_stats *stats, bool is_video)
{
    const double bpp = 8 * (double)stats->bytes / (double)stats->pixels;
    const double psnr = frac_psnr(stats, MOST_PLANES);
    task->pixels = stats->pixels;
    note_real(task, "bpp", bpp);
    note_real(task, "psnr", psnr);
    json_object_set_new(task->stats, "depth", json_integer(ilogb(stats->peak) + 1));
    if (is_video) {
        note_real(task, "psnr_luma", frac_psnr(stats, 1));
        json_object_set_new(task->stats, "frames", json_integer((json_int_t)stats->pictures));
        json_object_set_new(task->stats, "key_frames",
                            json_integer((json_int_t)stats->key_pictures));
    }
    note_real(task, "quality", stats->quality_sum / (double)stats->pictures);
    frac_note_modes(task, &stats->modes);
    if (has_target(params))
        note_target(task, params, bpp, psnr, is_video);
}

static int check_preset(const struct task *task, const struct frac_header *header,
                        enum preset preset)
{
    if (preset == PRESET_PAPER && header->samples.type != SAMPLE_U8)
        return fail(task->name, "--preset paper is a design for samples of 8 bits; choose another");
    return 0;
}

int frac_encode_task(struct task *task, const struct frac_encode_params *params, int keyint)
{
    struct reader *image;
    struct y4m_reader *video;
    if (image_task_read_either(task, task->context->memory / READER_SHARE, &image, &video) != 0)
        return -1;
    if (video || !has_target(params))
        task->output_flags |= OUTPUT_SEQUENTIAL;
    struct frac_header header;
    struct frac_encode_stats stats;
    struct output *output;
    const bool failed =
        (video ? frac_describe_video(&header, video, keyint)
               : frac_describe_image(&header, image)) ||
        check_preset(task, &header, params->preset) ||
        !(output = task_open_output(task, task->output)) ||
        (video ? frac_encode_video(task->context, params, &header, video, &output->file, &stats)
               : frac_encode_image(task->context, params, &header, image, &output->file, &stats));
    if (video)
        task->bytes_in = video->bytes_read;
    if (!failed)
        note_stats(task, params, &stats, video != NULL);
    frac_header_free(&header);
    reader_close(image);
    y4m_close(video);
    return failed ? -1 : 0;
}
