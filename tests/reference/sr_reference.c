/* sr_reference.c: the steps from an image to its enlargement. */
#include "sr_reference_temporal.h"

#include <math.h>

struct sr_array sr_reference_back_project(const struct sr_params *params, struct sr_array estimate,
                                          struct sr_array input)
{
    const struct sr_array error =
        sr_array_add(input, -1, sr_array_resize(estimate, input.width, input.height, CUBIC));
    return sr_array_add(estimate, 1,
                        sr_array_resize(error, estimate.width, estimate.height,
                                        params->is_paper ? LANCZOS : SHARP_LANCZOS));
}

static struct sr_array take_step(const struct sr_params *params, struct sr_array before, int width,
                                 int height, struct sr_array input, struct sr_array bounding)
{
    const double blur[] = { pow((double)width / before.width, params->blur_power),
                            pow((double)height / before.height, params->blur_power) };
    const struct sr_array low =
        sr_array_filter(before, before.width, before.height, params->is_paper ? CUBIC : TENT, blur);
    struct sr_array estimate = sr_array_resize(before, width, height, LANCZOS);
    estimate = sr_reference_match(&params->transfer, estimate, low, sr_array_add(before, -1, low));
    estimate = sr_reference_back_project(
        params, params->is_paper ? estimate : sr_reference_bound(estimate, bounding), input);
    if (params->refinement.match_count == 0)
        return estimate;
    return sr_reference_back_project(
        params, sr_reference_match(&params->refinement, estimate, estimate, estimate), input);
}

static struct sr_array enlarge(const struct sr_params *params, struct sr_fusion_state *fusion,
                               const int to[2])
{
    const struct sr_array input = fusion->input;
    const double across = (double)to[0] / input.width, down = (double)to[1] / input.height;
    const int steps = sr_step_count(params, fmax(across, down));
    struct sr_array estimate = input;
    struct sr_params last = *params;
    last.transfer.radius = last.transfer.last_radius;
    last.refinement.radius = last.refinement.last_radius;
    for (int step = 1; step <= steps; step++) {
        estimate = take_step(step == steps && step > 1 ? &last : params, estimate,
                             (int)lround(input.width * sr_step_scale(params, across, step, steps)),
                             (int)lround(input.height * sr_step_scale(params, down, step, steps)),
                             fusion->input, input);
        if (params->last_rounds > 0)
            estimate = sr_reference_lower_rank(params,
                                               step == steps ? params->last_rounds : params->rounds,
                                               estimate, fusion->input);
        if (step == steps - 1 || (step < steps && step == sr_step_count(params, 2)))
            estimate = sr_reference_fuse(fusion, estimate, false);
    }
    if (fmax(across, down) < 1.4)
        estimate = sr_reference_back_project(
            params, sr_reference_back_project(params, estimate, input), input);
    if (!params->is_paper)
        estimate = sr_reference_interpolate_noise(estimate, fusion->input);
    return sr_reference_fuse(fusion, estimate, true);
}

static const double luma_shares[] = { 0.299, 0.587, 0.114 };

static struct sr_array luma_of(const struct sr_array inputs[], int channels)
{
    struct sr_array luma = sr_array_new(inputs->width, inputs->height);
    for (int c = 0; c < channels; c++)
        luma = sr_array_add(luma, channels == 3 ? luma_shares[c] : 1, inputs[c]);
    return luma;
}

static void deblock(struct sr_array inputs[], int channels, const struct jpeg_coding *coding)
{
    const struct sr_array luma = luma_of(inputs, channels),
                          clean = sr_reference_deblock(luma, coding, 0);
    inputs[channels / 2] = clean;
    for (int c = 0; channels == 3 && c < 3; c += 2) {
        const struct sr_array difference =
            sr_reference_deblock(sr_array_add(inputs[c], -1, luma), coding, c ? 1 : 2);
        inputs[c] = sr_array_add(clean, 1, difference);
        inputs[1] = sr_array_add(inputs[1], -luma_shares[c] / luma_shares[1], difference);
    }
}

/* The sum of the channels of each frame, times their shares. */
static struct sr_frames mix_frames(const struct sr_frames frames[], int channels,
                                   const double shares[])
{
    struct sr_frames mixed = { .count = frames->count };
    for (int i = -1; i < frames->count; i++) {
        struct sr_array sum = sr_array_new(frames->own.width, frames->own.height);
        for (int c = 0; c < channels; c++)
            sum = sr_array_add(sum, shares[c], i < 0 ? frames[c].own : frames[c].neighbours[i]);
        *(i < 0 ? &mixed.own : &mixed.neighbours[i]) = sum;
    }
    return mixed;
}

void sr_reference_among(float *result, const int to[2], const float *samples, const int from[2],
                        int channels, const struct sr_params *params,
                        const struct jpeg_coding *coding, int own, int count)
{
    struct sr_frames frames[3] = { 0 };
    struct sr_array inputs[3] = { 0 };
    for (int c = 0; c < channels; c++) {
        for (int i = 0; i < count; i++)
            *(i == own ? &frames[c].own : &frames[c].neighbours[frames[c].count++]) =
                sr_array_read(samples + (ptrdiff_t)i * from[0] * from[1] * channels + c, from[0],
                              from[1], channels);
        inputs[c] = frames[c].own;
    }
    if (coding)
        deblock(inputs, channels, coding);
    for (int c = 0; c < channels; c++)
        inputs[c] = sr_reference_average(inputs[c], &frames[c],
                                         fmax((double)to[0] / from[0], (double)to[1] / from[1]));
    const struct sr_array luma = luma_of(inputs, channels);
    const struct sr_frames lumas = channels == 3 ? mix_frames(frames, 3, luma_shares) : frames[0];
    struct sr_fusion_state fusion;
    sr_reference_start_fusion(&fusion, luma, &lumas);
    const struct sr_array sharp = enlarge(params, &fusion, to);
    for (int c = 0; c < channels; c++) {
        struct sr_array large = sharp;
        if (channels == 3) {
            const struct sr_frames differences = mix_frames(
                (const struct sr_frames[]){ frames[c], lumas }, 2, (const double[]){ 1, -1 });
            large =
                sr_array_add(sharp, 1,
                             sr_reference_fuse_difference(
                                 &fusion, sharp, sr_array_add(inputs[c], -1, luma), &differences));
        }
        if (!params->is_paper)
            large = sr_reference_bound_keeping_light(large, inputs[c], fusion.corrections,
                                                     fusion.count);
        sr_array_write(large, result + c, channels);
    }
    sr_arrays_free();
}

void sr_reference(float *result, const int to[2], const float *samples, const int from[2],
                  int channels, const struct sr_params *params, const struct jpeg_coding *coding)
{
    sr_reference_among(result, to, samples, from, channels, params, coding, 0, 1);
}
