/* encode.c: what encoding images and videos have in common: goals, tallies and --stats. */
#include "encode.h"

#include "image_task.h"
#include "parallel.h"

#include <math.h>

enum { SMALL_NEED = 256 << 20 }; /* enough for any tile, and granted whatever the budget */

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

void yield_add_attempt(struct yield *yield, const struct analyser *analyser, double quality)
{
    const struct picture_code *code = &analyser->canvas.code;
    struct yield part = { .bytes = record_bytes(analyser->attempt.body.size),
                          .pixels = (uint64_t)code->shape.width * code->shape.height,
                          .pictures = 1,
                          .key_pictures = code->head.flags & PICTURE_IS_KEY,
                          .quality_sum = quality,
                          .shares = analyser->attempt.shares };
    for (int i = 0; i < code->shape.planes; i++) {
        const struct plane plane = plane_of(code->shape, i);
        part.errors[i] = analyser->attempt.errors[i];
        part.samples[i] = (uint64_t)plane.visible_width * plane.visible_height;
    }
    yield_add(yield, &part);
}

void yield_add(struct yield *sum, const struct yield *part)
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
    shares_add(&sum->shares, &part->shares);
}

static double sum_over_planes(const uint64_t values[MOST_PLANES])
{
    uint64_t sum = 0;
    for (int i = 0; i < MOST_PLANES; i++)
        sum += values[i];
    return (double)sum;
}

double yield_measure(const struct yield *yield, enum goal goal)
{
    return goal == GOAL_BYTES ? (double)yield->bytes : sum_over_planes(yield->errors);
}

int affordable_workers(const struct task *task, const struct crew *crew, size_t bytes,
                       size_t device_bytes)
{
    const struct device *device = crew->devices[0];
    const size_t need = bytes + (device->shares_host_memory ? device_bytes : device_bytes / 4);
    if (need > MAX(task->batch->total_memory, SMALL_NEED)) {
        fail(task->name, "its pictures do not fit the budget; give --memory %zuM",
             DIV_UP(need, 1 << 20));
        return 0;
    }
    const int processors = processor_count();
    const size_t useful = (size_t)MAX(processors + (processors > 1), crew->device_count);
    const size_t on_device = device->memory / 2 / MAX(device_bytes, 1);
    return (int)MAX(MIN(MIN(task->memory / need, on_device), MIN(useful, (size_t)crew->count)), 1);
}

void note_shares(struct task *task, const struct shares *shares)
{
    static const char *const names[SHARES] = { "flat", "fractal", "motion", "skip", "residual" };
    double samples = 0, bits = 0;
    for (enum share share = 0; share < SHARES; share++) {
        samples += share != SHARE_RESIDUAL ? (double)shares->samples[share] : 0;
        bits += (double)shares->bits[share];
    }
    json_t *modes = json_object();
    for (enum share share = 0; share < SHARES; share++)
        json_object_set_new(modes, names[share],
                            json_pack("{sf sf}", "area",
                                      (double)shares->samples[share] / fmax(samples, 1), "bits",
                                      (double)shares->bits[share] / fmax(bits, 1)));
    json_object_set_new(task->stats, "modes", modes);
}

static double decibels(double samples, double error)
{
    return error > 0 ? 10 * log10(255 * 255 * samples / error) : INFINITY;
}

static json_t *finite_or_null(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static void note_yield(struct task *task, const struct encode_options *options,
                       const struct yield *yield, bool is_video)
{
    const double bpp = 8 * (double)yield->bytes / (double)yield->pixels;
    const double psnr = decibels(sum_over_planes(yield->samples), sum_over_planes(yield->errors));
    json_t *stats = task->stats;
    task->pixels = yield->pixels;
    json_object_set_new(stats, "bpp", finite_or_null(bpp));
    json_object_set_new(stats, "psnr", finite_or_null(psnr));
    if (is_video) {
        json_object_set_new(
            stats, "psnr_luma",
            finite_or_null(decibels((double)yield->samples[0], (double)yield->errors[0])));
        json_object_set_new(stats, "frames", json_integer((json_int_t)yield->pictures));
        json_object_set_new(stats, "key_frames", json_integer((json_int_t)yield->key_pictures));
    }
    json_object_set_new(stats, "quality",
                        finite_or_null(yield->quality_sum / (double)yield->pictures));
    note_shares(task, &yield->shares);
    const enum goal goal = goal_of(options);
    if (goal == GOAL_QUALITY)
        return;
    const bool is_met = goal == GOAL_BYTES
                            ? bpp <= options->bpp && bpp >= options->bpp * (is_video ? 0.9 : 0.97)
                            : psnr >= options->psnr && psnr <= options->psnr + 0.2;
    json_object_set_new(stats, "target_met", json_boolean(is_met));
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
    int status = image_task_read_either(task, task->memory / 4, &image, &video);
    if (status == 0)
        status = image ? encode_image(task, options, image, &yield)
                       : encode_video(task, options, video, &yield);
    if (status == 0)
        note_yield(task, options, &yield, video != NULL);
    reader_close(image);
    y4m_close(video);
    return status;
}
