/* noise_fit.c: fit one channel, turn its line into a camera's parameters, and judge the result. */
#include "noise_channel.h"

#include "base/report.h"
#include "base/util.h"
#include "noise_order.h"
#include "noise_spectrum.h"

#include <stdlib.h>

enum { FEWEST_BLOCKS = 4, FEWEST_TRUSTED_BLOCKS = 64, DIFFERENCES = 4096 };

/* For a sample too small, thin or full of gaps to have blocks: additive noise, from the median
 * second difference along the longer side. */
static void fit_without_blocks(struct noise_curve *curve, const struct noise_sample *sample,
                               const struct channel_noise *noise)
{
    double sizes[DIFFERENCES];
    size_t count = 0;
    struct patch_values values;
    for (size_t i = 0; i < sample->count; i++) {
        const size_t quota = (i + 1) * DIFFERENCES / sample->count;
        noise_patch_unpack(&values, &sample->patches[i], noise->sample, noise->survey.zero_border);
        const int dx = values.width >= values.height, dy = !dx;
        for (int y = dy; y < values.height - dy; y++)
            for (int x = dx; x < values.width - dx && count < quota; x++) {
                const double size = fabs(values.at[y - dy][x - dx] - 2 * values.at[y][x] +
                                         values.at[y + dy][x + dx]);
                if (size < 1e60)
                    sizes[count++] = size;
            }
    }
    const double median = count >= 16 ? select_rank(sizes, count, count / 2) : 0;
    const double variance = median * median / (6 * 0.6745 * 0.6745);
    *curve = (struct noise_curve){
        .count = 1,
        .points = { { .level = noise->survey.median, .variance = variance, .weight = 1 } },
        .base = variance
    };
}

/* A spike is a photon if the curve of the other blocks accounts for it, and else a hot pixel or a
 * point source. Enough of those would pass for the photons of a camera with a huge gain. */
static int drop_hot_blocks(struct noise_blocks *blocks, const struct noise_spectrum *white,
                           double lowest, const char *name)
{
    struct noise_blocks calm = *blocks;
    if (!(calm.blocks = allocate(name, blocks->count + 1, sizeof *calm.blocks)))
        return -1;
    calm.count = 0;
    for (size_t i = 0; i < blocks->count; i++)
        if (!blocks->blocks[i].is_spiky)
            calm.blocks[calm.count++] = blocks->blocks[i];
    if (calm.count < blocks->count && 16 * calm.count >= blocks->count) {
        struct noise_curve curve;
        noise_curve_measure(&curve, &calm, white->variances);
        noise_curve_fit(&curve, &calm, lowest);
        size_t kept = 0;
        for (size_t i = 0; i < blocks->count; i++) {
            const struct noise_block block = blocks->blocks[i];
            const double variance =
                curve_variance(&curve, MIN(block.level, calm.blocks[calm.count - 1].level));
            if (!block.is_spiky || block.energy < 4 * BLOCK_AREA * variance)
                blocks->blocks[kept++] = block;
        }
        blocks->count = kept;
    }
    free(calm.blocks);
    return 0;
}

static void fit_curve_and_spectrum(struct noise_curve *curve, struct noise_spectrum *spectrum,
                                   const struct noise_blocks *blocks, double lowest)
{
    /* The curve and the spectrum are each measured against the other. */
    for (int round = 0; round < 3; round++) {
        noise_curve_measure(curve, blocks, spectrum->variances);
        noise_curve_fit(curve, blocks, lowest);
        if (round == 2)
            break;
        noise_spectrum_estimate(spectrum, blocks, curve);
        if (spectrum->is_white && round == 0)
            break;
    }
}

static enum noise_verdict judge(const struct noise_curve *curve,
                                const struct noise_spectrum *spectrum,
                                const struct noise_blocks *blocks, bool gain_is_fixed)
{
    double quiet = 0, scatter = 0;
    for (size_t i = 0; i < curve->count; i++) {
        const struct curve_point *point = &curve->points[i];
        quiet += point->blocks;
        scatter += point->blocks * point->scatter;
    }
    const double span = curve->points[curve->count - 1].level - curve->points->level;
    if ((double)blocks->count < FEWEST_TRUSTED_BLOCKS * blocks->overlap)
        return NOISE_FEW_PIXELS;
    /* Smoothing along rows alone is the work of a raw camera's or a scanner's amplifier. */
    if (fabs(spectrum->correlation[1][0]) > 0.15 || spectrum->correlation[0][1] < -0.15)
        return NOISE_CORRELATED;
    if (quiet < 0.5 * (double)blocks->count || scatter > 2.5 * quiet || curve->misfit > 3)
        return NOISE_IRREGULAR;
    if (!gain_is_fixed && (curve->gain_error > 0.2 * curve->gain ||
                           span < 2 * sqrt(curve_variance(curve, curve->points->level))))
        return NOISE_NARROW;
    return NOISE_TRUSTED;
}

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

/* What one set of blocks shows. */
struct finding {
    struct noise_curve curve;
    struct noise_spectrum spectrum;
    enum noise_verdict verdict;
    bool piles_high;
};

static int examine(struct finding *found, const struct noise_sample *sample,
                   enum block_source source, const struct channel_noise *noise, bool gain_is_fixed,
                   const char *name)
{
    const struct channel_survey *survey = &noise->survey;
    *found =
        (struct finding){ .curve = { .count = 1,
                                     .points = { { .level = survey->median, .weight = 1 } } } };
    noise_spectrum_set_white(&found->spectrum);
    struct noise_blocks blocks;
    if (noise_blocks_make(&blocks, sample, source, noise, name) != 0 ||
        drop_hot_blocks(&blocks, &found->spectrum, survey->lowest, name) != 0) {
        noise_blocks_free(&blocks);
        return -1;
    }
    if (blocks.is_drawn || survey->lowest == survey->highest) {
        found->verdict = NOISE_ABSENT;
    } else if (blocks.count < FEWEST_BLOCKS) {
        found->verdict = NOISE_FEW_PIXELS;
        if (source == FROM_PATCHES) {
            fit_without_blocks(&found->curve, sample, noise);
            found->verdict = found->curve.base > 0 ? NOISE_FEW_PIXELS : NOISE_ABSENT;
        }
    } else {
        fit_curve_and_spectrum(&found->curve, &found->spectrum, &blocks, survey->lowest);
        found->verdict = judge(&found->curve, &found->spectrum, &blocks, gain_is_fixed);
        found->piles_high = blocks.piles_high;
    }
    noise_blocks_free(&blocks);
    return 0;
}

/* The grain of a still scene passes for noise in a frame, and cancels between two. So does noise
 * that frames share, as after a running average, and that is still to be removed. But it is shared
 * alike at every level, while grain is small beside the noise of the brightest parts. */
static bool shows_grain(const struct finding *frames, const struct finding *differences)
{
    const struct noise_curve *with = &frames->curve, *without = &differences->curve;
    const double low = without->points->level, high = without->points[without->count - 1].level;
    const double dark = curve_variance(with, low) / curve_variance(without, low);
    const double bright = curve_variance(with, high) / curve_variance(without, high);
    return differences->verdict == NOISE_TRUSTED && MAX(dark, bright) > 1.05 && bright < 1.5;
}

int noise_fit_channel(struct channel_noise *noise, const struct noise_sample *sample,
                      struct noise_given given, const char *name)
{
    const bool gain_is_fixed = !isnan(given.gain) || !isnan(given.offset + given.read_noise);
    struct finding frames, differences;
    if (examine(&frames, sample, FROM_PATCHES, noise, gain_is_fixed, name) != 0 ||
        examine(&differences, sample, FROM_DIFFERENCES, noise, gain_is_fixed, name) != 0)
        return -1;
    const struct finding *found = shows_grain(&frames, &differences) ? &differences : &frames;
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
