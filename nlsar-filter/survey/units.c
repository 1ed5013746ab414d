/* units.c: whether a band's samples hold speckle, and can be in the units that are stated.
 *
 * Linear speckle is skewed upwards and has a deviation in proportion to its mean. In decibels it is
 * skewed downwards, and its deviation is at most 5.6 at any level. */
#include "units.h"

#include <math.h>

/* Speckle with a correlation of 0.9 has a tenth of its deviation at the highest frequency. */
#define LEAST_ROUGHNESS 0.05f
#define LEAST_LINEAR_ROUGHNESS 0.003f /* over the mean */
#define LARGEST_DB 150
#define SMALLEST_DB_DEVIATION 0.3f
#define LARGEST_DB_DEVIATION 15
#define LEAST_VARIATION 0.23f /* of the linear samples that skewness can tell from decibels */
#define CLEAR_SKEWNESS 0.1f

enum { FEWEST_SAMPLES = BLOCK_SIDE * BLOCK_SIDE / 4, FEWEST_PATCHES = 4 };

struct nlsar_patch nlsar_patch_measure(const float *samples, int pitch, int width, int height)
{
    float values[BLOCK_SIDE * BLOCK_SIDE] = { 0 };
    struct nlsar_patch patch = { 0 };
    double squares = 0;
    int count = 0, repeats = 0;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            float *at = &values[y * width + x];
            *at = samples[y * pitch + x] == 0 ? NAN : samples[y * pitch + x];
            patch.negatives += *at < 0;
            if (x % 3 != 1 || y % 3 != 1) /* an odd step, since an enlarged image repeats in twos */
                continue;
            const double difference = (double)at[0] - at[-1] - at[-width] + at[-width - 1];
            if (!isnan(difference)) {
                squares += difference * difference / 4;
                repeats += at[0] == at[-width - 1];
                count++;
            }
        }
    patch.moments = nlsar_moments_measure(values, width, width, height);
    patch.roughness = repeats * 2 < count ? (float)sqrt(squares / count) : 0;
    return patch;
}

bool nlsar_patches_are_smooth(const struct nlsar_patch *patches, size_t count, enum form form)
{
    double all = 0, varying = 0, rough = 0;
    for (const struct nlsar_patch *patch = patches; patch < patches + count; patch++) {
        const struct nlsar_moments *m = &patch->moments;
        const float least = fmaxf(LEAST_ROUGHNESS * m->deviation,
                                  form == FORM_DB ? 0 : LEAST_LINEAR_ROUGHNESS * m->mean);
        all += m->count;
        varying += m->deviation > 0 ? m->count : 0;
        rough += m->deviation > 0 && patch->roughness > least ? m->count : 0;
    }
    return all > 0 && rough <= varying / 5;
}

/* Quantiles over the patches that are large enough and vary. */
struct summary {
    size_t count;
    float mean, deviation;             /* medians */
    float low_skewness, high_skewness; /* quartiles, or 0 if the patches are too few */
};

static struct summary summarise(const struct nlsar_patch *patches, size_t count, float *scratch)
{
    struct summary summary = { 0 };
    float *const results[] = { &summary.mean, &summary.deviation, &summary.low_skewness,
                               &summary.high_skewness };
    for (int which = 0; which < 4; which++) {
        summary.count = 0;
        for (const struct nlsar_patch *patch = patches; patch < patches + count; patch++) {
            const struct nlsar_moments *m = &patch->moments;
            if (m->count >= FEWEST_SAMPLES && m->deviation > 0)
                scratch[summary.count++] = which == 0   ? m->mean
                                           : which == 1 ? m->deviation
                                                        : m->skewness;
        }
        if (summary.count >= (which < 2 ? 1 : FEWEST_PATCHES))
            *results[which] =
                nlsar_quantile(scratch, summary.count, (double[]){ 0.5, 0.5, 0.25, 0.75 }[which]);
    }
    return summary;
}

enum nlsar_verdict nlsar_units_judge(const struct nlsar_patch *patches, size_t count,
                                     enum form form, float *scratch)
{
    double samples = 0, negatives = 0, unexplained = 0;
    for (const struct nlsar_patch *patch = patches; patch < patches + count; patch++) {
        const struct nlsar_moments *m = &patch->moments;
        samples += m->count;
        negatives += m->deviation > 0 ? patch->negatives : 0; /* not those of a fill */
        /* Subtracting thermal noise leaves negative intensities about a mean that is not. */
        const bool is_noise = form != FORM_AMPLITUDE && m->mean > -m->deviation / 2;
        unexplained += is_noise ? 0 : patch->negatives;
    }
    const struct summary typical = summarise(patches, count, scratch);
    const float size = fabsf(typical.mean) + typical.deviation;
    const bool may_be_db = size > (negatives > samples / 4 ? SMALLEST_DB_DEVIATION : 1) &&
                           size < LARGEST_DB && typical.deviation < LARGEST_DB_DEVIATION;
    if (form == FORM_DB) {
        const bool is_linear = negatives < samples / 1000 &&
                               typical.low_skewness > CLEAR_SKEWNESS &&
                               typical.deviation > LEAST_VARIATION * typical.mean;
        return typical.count && (!may_be_db || is_linear) ? NOT_DECIBELS : SAMPLES_FIT;
    }
    if (may_be_db && (typical.high_skewness < -CLEAR_SKEWNESS || negatives > samples / 3))
        return LIKE_DECIBELS;
    return unexplained > (form == FORM_AMPLITUDE ? 0 : samples / 3) ? NEGATIVE_SAMPLES
                                                                    : SAMPLES_FIT;
}
