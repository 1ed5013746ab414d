/* encode.c: what encoding images and videos have in common: the goal. */
#include "encode.h"

#include "cli/image_task.h"

#include <math.h>

enum goal goal_of(const struct encode_options *options)
{
    return options->bpp > 0 ? GOAL_BYTES : options->psnr > 0 ? GOAL_ERROR : GOAL_QUALITY;
}

double goal_limit(const struct encode_options *options, double pixels, double samples)
{
    return options->bpp > 0 ? options->bpp * pixels / 8
                            : samples * 255 * 255 * exp10(-options->psnr / 10);
}

/* A typical photograph takes 0.8 bits a pixel at quality 50, and has 35 dB. */
double goal_first_quality(const struct encode_options *options)
{
    const enum goal goal = goal_of(options);
    if (goal == GOAL_QUALITY)
        return options->quality;
    const double log_ratio =
        goal == GOAL_BYTES ? log(options->bpp / 0.8) : (35 - options->psnr) * M_LN10 / 10;
    return fmin(fmax(50 + log_ratio / goal_slope(goal), 0), 100);
}

double goal_measure(enum goal goal, uint64_t bytes, const uint64_t errors[MOST_PLANES])
{
    return (double)(goal == GOAL_BYTES ? bytes : sum_over_planes(errors));
}

static void note_target(struct task *task, const struct encode_options *options,
                        const struct yield *yield, bool is_video)
{
    const double bpp = yield_bpp(yield), psnr = yield_psnr(yield);
    const enum goal goal = goal_of(options);
    if (goal == GOAL_QUALITY)
        return;
    const bool is_met = goal == GOAL_BYTES
                            ? bpp <= options->bpp && bpp >= options->bpp * (is_video ? 0.9 : 0.97)
                            : psnr >= options->psnr && psnr <= options->psnr + 0.2;
    json_object_set_new(task->stats, "target_met", json_boolean(is_met));
    if (!is_met && goal == GOAL_BYTES)
        warn_user(task->name, "--bpp %g cannot be reached; the nearest is %.4g", options->bpp, bpp);
    else if (!is_met)
        warn_user(task->name, "--psnr %g cannot be reached; the nearest is %.2f dB", options->psnr,
                  psnr);
}

int encode_file(struct task *task, const struct encode_options *options)
{
    struct reader *image = NULL;
    struct y4m_reader *video = NULL;
    struct yield yield = { 0 };
    int status = image_task_read_either(task, task->context->memory / 4, &image, &video);
    if (status == 0)
        status = image ? encode_image(task, options, image, &yield)
                       : encode_video(task, options, video, &yield);
    if (status == 0) {
        task->pixels = yield.pixels;
        yield_note(task->stats, &yield, video != NULL);
        note_target(task, options, &yield, video != NULL);
    }
    reader_close(image);
    y4m_close(video);
    return status;
}
