/* yield.c: what a part of a file came to. */
#include "yield.h"

#include "fractal-encode/format/container.h"

#include <math.h>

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

void yield_add_attempt(struct yield *yield, const struct attempt *attempt, double quality)
{
    const struct picture_code *code = &attempt->sheet.code;
    struct yield part = { .bytes = record_bytes(attempt->body.size),
                          .pixels = (uint64_t)code->shape.width * code->shape.height,
                          .pictures = 1,
                          .key_pictures = code->head.flags & PICTURE_IS_KEY,
                          .quality_sum = quality,
                          .shares = attempt->shares };
    for (int i = 0; i < code->shape.planes; i++) {
        const struct plane plane = plane_of(code->shape, i);
        part.errors[i] = attempt->errors[i];
        part.samples[i] = (uint64_t)plane.visible_width * plane.visible_height;
    }
    yield_add(yield, &part);
}

static double decibels(uint64_t samples, uint64_t error)
{
    return error > 0 ? 10 * log10(255 * 255 * (double)samples / (double)error) : INFINITY;
}

static json_t *finite_or_null(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

double yield_bpp(const struct yield *yield)
{
    return 8 * (double)yield->bytes / (double)yield->pixels;
}

double yield_psnr(const struct yield *yield)
{
    return decibels(sum_over_planes(yield->samples), sum_over_planes(yield->errors));
}

void yield_note(json_t *stats, const struct yield *yield, bool is_video)
{
    json_object_set_new(stats, "bpp", finite_or_null(yield_bpp(yield)));
    json_object_set_new(stats, "psnr", finite_or_null(yield_psnr(yield)));
    if (is_video) {
        json_object_set_new(stats, "psnr_luma",
                            finite_or_null(decibels(yield->samples[0], yield->errors[0])));
        json_object_set_new(stats, "frames", json_integer((json_int_t)yield->pictures));
        json_object_set_new(stats, "key_frames", json_integer((json_int_t)yield->key_pictures));
    }
    json_object_set_new(stats, "quality",
                        finite_or_null(yield->quality_sum / (double)yield->pictures));
    shares_note(stats, &yield->shares);
}
