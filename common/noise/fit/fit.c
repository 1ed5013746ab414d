/* fit.c: choose between a channel's frames and their differences, allow for what is unsure,
 * and turn the line into a camera's parameters. */
#include "noise/noise_channel.h"

#include "base/util.h"
#include "finding.h"

#include <stdlib.h>

/* Refits the line with the offset or gain held, keeping the free fit's weights. Returns it in
 * noise->gain and, as the variance at `origin`, in noise->read_variance. */
static void hold_given(struct channel_noise *noise, const struct noise_curve *curve,
                       struct noise_given given, double origin)
{
    const bool has_offset = !isnan(given.offset);
    double total = 0, x = 0, y = 0, xx = 0, xy = 0; /* weighted means of signal and variance */
    for (size_t i = 0; i < curve->count; i++)
        total += curve->points[i].weight;
    for (size_t i = 0; i < curve->count; i++) {
        const struct curve_point *point = &curve->points[i];
        const double weight = point->weight / total, signal = MAX(point->level - origin, 0);
        x += weight * signal;
        y += weight * point->variance;
        xx += weight * signal * signal;
        xy += weight * signal * point->variance;
    }
    double gain = given.gain;
    if (isnan(gain) && has_offset && !isnan(given.read_noise)) {
        /* The root of y = gain * x + (gain * read_noise)^2. */
        const double sum = x + sqrt(x * x + 4 * given.read_noise * given.read_noise * y);
        gain = sum > 0 ? 2 * y / sum : 0;
    } else if (isnan(gain)) {
        gain = curve->gain;
        if (gain > 0 && xx > x * x * (1 + 1e-9))
            gain = MAX((xy - x * y) / (xx - x * x), 0);
        if (has_offset && gain * x > y) /* the read variance cannot be negative */
            gain = y / x;
    }
    noise->gain = gain;
    noise->read_variance = has_offset ? MAX(y - gain * x, 0) : y - gain * x;
}

/* The line fixes only read_variance - gain * offset. Unless told, take the read noise to be one
 * electron: few cameras have less, so pixels darker than any sampled do not get too much noise.
 * The offset stays between zero and the darkest level, where the line is known to hold. */
static void set_parameters(struct channel_noise *noise, const struct noise_curve *curve,
                           struct noise_given given)
{
    const bool has_offset = !isnan(given.offset), has_read_noise = !isnan(given.read_noise);
    const double origin = has_offset ? given.offset : curve->points->level;
    noise->gain = curve->gain;
    noise->read_variance = curve->base;
    if (has_offset || !isnan(given.gain))
        hold_given(noise, curve, given, origin);
    const double gain = noise->gain, at_origin = noise->read_variance;
    noise->offset = has_offset ? given.offset : 0;
    noise->offset_is_known = has_offset || (has_read_noise && gain > 0);
    if (gain == 0)
        return;
    if (has_read_noise) {
        noise->read_variance = gain * given.read_noise * gain * given.read_noise;
        if (!has_offset)
            noise->offset = origin - (at_origin - noise->read_variance) / gain;
    } else if (!has_offset && at_origin < curve->floor) {
        noise->offset = origin + (curve->floor - at_origin) / gain;
        noise->read_variance = curve->floor;
        noise->offset_is_known = curve->count > 1 && noise->offset > curve->points[1].level;
    } else if (!has_offset) {
        const double drop = MAX(at_origin - gain * gain, 0) / gain;
        noise->offset = MAX(origin - drop, MIN(noise->survey.lowest, 0));
        noise->read_variance = at_origin - gain * (origin - noise->offset);
    }
}

static void set_correlation(struct channel_noise *noise, const struct noise_spectrum *spectrum)
{
    noise->is_white = spectrum->is_white;
    for (int y = 0; y < NOISE_LAGS; y++)
        for (int x = 0; x < NOISE_LAGS; x++)
            noise->correlation[y][x] =
                spectrum->correlation[abs(y - NOISE_REACH)][abs(x - NOISE_REACH)];
}

/* The grain of a still scene passes for noise in a frame, and cancels between two. So does noise
 * that frames share, as after a running average. A bound leaves that out, but it is still to be
 * removed. It is shared alike at every level and has the spectrum of the rest, while grain is small
 * beside the noise of the brightest parts, or else smooth. */
static bool differences_are_better(const struct finding *frames, const struct finding *differences,
                                   enum noise_goal goal)
{
    if (frames->verdict == NOISE_ABSENT || differences->verdict == NOISE_ABSENT ||
        differences->verdict == NOISE_FEW_PIXELS)
        return false;
    const struct noise_curve *with = &frames->curve, *without = &differences->curve;
    const double low = without->points->level, high = without->points[without->count - 1].level;
    const double dark = curve_variance(with, low) / curve_variance(without, low);
    const double bright = curve_variance(with, high) / curve_variance(without, high);
    const bool is_trusted = differences->verdict == NOISE_TRUSTED;
    if (goal == LOWER_BOUND && !is_trusted)
        return MIN(dark, bright) > 1.15;
    if (goal == LOWER_BOUND && frames->verdict == NOISE_TEXTURED) /* unless the texture moves */
        return frames->measured > 1.05 * differences->measured;
    if (goal == LOWER_BOUND)
        return frames->verdict != NOISE_TRUSTED || MAX(dark, bright) > 1;
    if (noise_is_unsure(differences->verdict))
        return false;
    return noise_is_unsure(frames->verdict) ||
           (frames->verdict == NOISE_CORRELATED && differences->spectrum.is_white) ||
           (is_trusted && MAX(dark, bright) > 1.05 && bright < 1.5);
}

int noise_fit_channel(struct channel_noise *noise, const struct noise_sample *sample,
                      struct noise_given given, enum noise_goal goal, const char *name)
{
    const bool gain_is_fixed = !isnan(given.gain) || !isnan(given.offset + given.read_noise);
    struct finding frames, differences;
    if (noise_examine(&frames, sample, FROM_PATCHES, noise, gain_is_fixed, goal, name) != 0 ||
        noise_examine(&differences, sample, FROM_DIFFERENCES, noise, gain_is_fixed, goal, name) !=
            0)
        return -1;
    const struct finding *found =
        differences_are_better(&frames, &differences, goal) ? &differences : &frames;
    const struct noise_curve *curve = &found->curve;
    noise->verdict =
        isnan(given.gain + given.offset + given.read_noise) ? found->verdict : NOISE_GIVEN;
    noise->clip_low = frames.curve.clipped_low ? noise->survey.lowest : -INFINITY;
    noise->clip_high = frames.piles_high ? noise->survey.highest : INFINITY;
    noise->fit_low = curve->points->level;
    noise->fit_high = curve->points[curve->count - 1].level;
    set_parameters(noise, curve, given);
    set_correlation(noise, &found->spectrum);
    return 0;
}
