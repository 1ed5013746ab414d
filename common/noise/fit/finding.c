/* finding.c: the curve and spectrum that a channel's blocks show, and how sound they are. */
#include "finding.h"

#include "base/report.h"
#include "base/util.h"
#include "noise/noise_order.h"
#include "peaks.h"

#include <stdlib.h>

enum {
    FEWEST_BLOCKS = 4,
    FEWEST_TRUSTED_BLOCKS = 64,
    ROUGH_CURVE_BLOCKS = 2048,
    DIFFERENCES = 4096
};

/* The largest tilt at which a spectrum counts as having levelled off. */
static const double STEEPEST_FLOOR = 1.3;

/* Noise with less of its variance left at the highest frequencies has been smoothed. */
static const double LOWEST_FLOOR = 0.008;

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
    size_t count = 0;
    for (size_t i = 0; i < blocks->count; i++)
        if (!blocks->blocks[i].is_spiky)
            calm.blocks[count++] = blocks->blocks[i];
    if (count < blocks->count && 16 * count >= blocks->count) {
        const size_t stride = DIV_UP(count, ROUGH_CURVE_BLOCKS);
        calm.count = count / stride;
        for (size_t i = 0; i < calm.count; i++)
            calm.blocks[i] = calm.blocks[count - 1 - (calm.count - 1 - i) * stride];
        struct noise_curve curve;
        noise_curve_measure(&curve, &calm, white->variances, false);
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

static void fit_curve(struct finding *found, const struct noise_blocks *blocks, double lowest)
{
    noise_curve_measure(&found->curve, blocks, found->spectrum.variances,
                        found->goal == LOWER_BOUND);
    noise_curve_fit(&found->curve, blocks, lowest);
}

/* Fits white noise, and then correlated noise if the spectrum shows any. The result lies between
 * the two, as near to the second as the signs of texture allow. */
static void fit_curve_and_spectrum(struct finding *found, const struct noise_blocks *blocks,
                                   double lowest)
{
    fit_curve(found, blocks, lowest);
    for (size_t i = 0; i < found->curve.count; i++) {
        const struct curve_point *point = &found->curve.points[i];
        found->measured += point->variance * point->all_blocks / (double)blocks->count;
    }
    struct finding shaped = *found;
    const struct white_floor floor = noise_texture_floor(blocks, &found->curve);
    found->tilt = floor.tilt;
    found->kept = floor.share;
    noise_curve_scale(&found->curve, found->kept);
    /* The curve and the spectrum are each measured against the other. */
    for (int round = 0; round < 2; round++) {
        noise_spectrum_estimate(&shaped.spectrum, blocks, &shaped.curve);
        if (shaped.spectrum.is_white)
            return;
        fit_curve(&shaped, blocks, lowest);
        if (hypot(shaped.spectrum.correlation[0][1], shaped.spectrum.correlation[1][0]) < 0.1)
            break; /* the curve has hardly moved */
    }
    const double support = noise_texture_support(blocks, &shaped.curve, &shaped.spectrum);
    const double level = blocks->blocks[blocks->count / 2].level;
    const double white =
        MIN(curve_variance(&found->curve, level) / curve_variance(&shaped.curve, level), 0.99);
    found->kept = MIN(found->kept, white);
    if (support == 0)
        return;
    shaped.tilt = pow(floor.tilt, 1 - support);
    shaped.kept = pow(white, 1 - support);
    noise_curve_scale(&shaped.curve, shaped.kept);
    noise_spectrum_mix_white(&shaped.spectrum,
                             white * (1 - shaped.kept) / ((1 - white) * shaped.kept));
    *found = shaped;
}

static enum noise_verdict judge(const struct finding *found, const struct noise_blocks *blocks,
                                bool gain_is_fixed)
{
    const struct noise_curve *curve = &found->curve;
    double quiet = 0, scatter = 0;
    for (size_t i = 0; i < curve->count; i++) {
        const struct curve_point *point = &curve->points[i];
        quiet += point->blocks;
        scatter += point->blocks * point->scatter;
    }
    const double span = curve->points[curve->count - 1].level - curve->points->level;
    if ((double)blocks->count < FEWEST_TRUSTED_BLOCKS * blocks->overlap)
        return NOISE_FEW_PIXELS;
    if (found->kept < 0.7 || found->tilt > STEEPEST_FLOOR)
        return NOISE_TEXTURED;
    if (quiet < 0.5 * (double)blocks->count || scatter > 2.5 * quiet)
        return NOISE_IRREGULAR;
    if (!spectrum_is_raw(&found->spectrum))
        return NOISE_CORRELATED;
    if (curve->misfit > 3)
        return NOISE_IRREGULAR;
    if (!gain_is_fixed &&
        (!curve_has_gain(curve) || span < 2 * sqrt(curve_variance(curve, curve->points->level))))
        return NOISE_NARROW;
    return NOISE_TRUSTED;
}

/* A specimen's grain can be as even as correlated noise, but it fades at the highest frequencies.
 * So a bound counts only the white noise that is left there, or all that an amplifier has smoothed
 * along rows. */
static void refit_to_floor(struct finding *found, const struct noise_blocks *blocks, double lowest)
{
    struct noise_curve *curve = &found->curve;
    const struct noise_spectrum *spectrum = &found->spectrum;
    if (spectrum_is_raw(spectrum) &&
        spectrum->correlation[0][1] > fabs(spectrum->correlation[1][0]) + 0.15) {
        noise_curve_scale(curve, MIN(1 - 2 * spectrum->correlation[1][0], 1) / MAX(found->tilt, 1));
        return;
    }
    double corners = 0, variances = 0;
    for (size_t i = 0; i < curve->count; i++) {
        struct curve_point *point = &curve->points[i];
        corners += point->weight * point->corner * point->variance;
        variances += point->weight * point->variance * point->variance;
        point->variance = MAX(point->corner, 1e-6 * point->variance);
        point->error = hypot(point->error, 1.3 * point->chance);
        point->chance *= 1.7; /* a third as many coefficients */
    }
    noise_curve_fit(curve, blocks, lowest);
    /* Where the spectrum still falls, its end lies below the corner's mean. */
    const double fall =
        spectrum->variances[BLOCK_AREA - 1] / spectrum->variances[6 * BLOCK_SIDE + 6];
    noise_curve_scale(curve, sqrt(MIN(fall, 1) / MAX(found->tilt, 1)));
    const bool is_sharpened = MIN(spectrum->correlation[0][1], spectrum->correlation[1][0]) < -0.15;
    if (found->verdict == NOISE_CORRELATED && !is_sharpened && corners >= LOWEST_FLOOR * variances)
        found->verdict = NOISE_TRUSTED;
}

static int fit_blocks(struct finding *found, const struct noise_blocks *blocks,
                      const struct noise_sample *peaks, const struct channel_noise *noise,
                      bool gain_is_fixed, const char *name)
{
    fit_curve_and_spectrum(found, blocks, noise->survey.lowest);
    found->verdict = judge(found, blocks, gain_is_fixed);
    found->piles_high = blocks->piles_high;
    if (found->goal == LOWER_BOUND)
        refit_to_floor(found, blocks, noise->survey.lowest);
    const bool is_doubted = !gain_is_fixed && noise_curve_doubt_gain(&found->curve);
    if (is_doubted || found->verdict == NOISE_NARROW) {
        if (peaks && noise_peaks_fit_gain(&found->curve, peaks, noise, name) != 0)
            return -1;
        found->verdict = is_doubted && !curve_has_gain(&found->curve)
                             ? NOISE_TEXTURED
                             : judge(found, blocks, gain_is_fixed);
    }
    if (found->goal == LOWER_BOUND) {
        noise_curve_lower(&found->curve, 2);
        noise_curve_keep_below_points(&found->curve);
    } else if (noise_is_unsure(found->verdict)) {
        noise_curve_lower(&found->curve, 1);
    }
    return 0;
}

int noise_examine(struct finding *found, const struct noise_sample *sample,
                  enum block_source source, const struct channel_noise *noise, bool gain_is_fixed,
                  enum noise_goal goal, const char *name)
{
    const struct channel_survey *survey = &noise->survey;
    *found =
        (struct finding){ .goal = goal,
                          .curve = { .count = 1,
                                     .points = { { .level = survey->median, .weight = 1 } } } };
    noise_spectrum_set_white(&found->spectrum);
    struct noise_blocks blocks;
    if (noise_blocks_make(&blocks, sample, source, noise, name) != 0 ||
        drop_hot_blocks(&blocks, &found->spectrum, survey->lowest, name) != 0) {
        noise_blocks_free(&blocks);
        return -1;
    }
    int status = 0;
    if (blocks.is_drawn || survey->lowest == survey->highest) {
        found->verdict = NOISE_ABSENT;
    } else if (blocks.count < FEWEST_BLOCKS) {
        found->verdict = NOISE_FEW_PIXELS;
        if (source == FROM_PATCHES) {
            fit_without_blocks(&found->curve, sample, noise);
            found->verdict = found->curve.base > 0 ? NOISE_FEW_PIXELS : NOISE_ABSENT;
        }
    } else {
        status = fit_blocks(found, &blocks, source == FROM_PATCHES ? sample : NULL, noise,
                            gain_is_fixed, name);
    }
    noise_blocks_free(&blocks);
    return status;
}
