/* rate_control.c: chooses qualities so that a measure, bytes or squared error, meets a target. */
#include "rate_control.h"

#include <math.h>

enum { MOST_TRIALS = 24 };

/* Qualities this near that give measures on both sides of the range have a jump between them. */
#define NARROWEST_BRACKET 0.03

double frac_target_slope(enum frac_target target)
{
    return (target == TARGET_BYTES ? 1.15 : -1.35) * M_LN2 / QUALITY_OCTAVE;
}

enum frac_target frac_target_of(const struct frac_encode_params *params)
{
    return params->bpp > 0 ? TARGET_BYTES : params->psnr > 0 ? TARGET_ERROR : TARGET_QUALITY;
}

double frac_target_limit(const struct frac_encode_params *params, double pixels, double samples)
{
    return params->bpp > 0 ? params->bpp * pixels / 8
                           : samples * pow(params->peak, 2) * exp10(-params->psnr / 10);
}

/* A typical photograph takes 0.8 bits a pixel at quality 50, and has 35 dB. */
double frac_first_quality(const struct frac_encode_params *params)
{
    const enum frac_target target = frac_target_of(params);
    if (target == TARGET_QUALITY)
        return params->quality;
    if (target == TARGET_ERROR && params->peak > 255)
        return 50; /* see contrast.c */
    const double log_ratio =
        target == TARGET_BYTES ? log(params->bpp / 0.8) : (35 - params->psnr) * M_LN10 / 10;
    return fmin(fmax(50 + log_ratio / frac_target_slope(target), 0), 100);
}

double frac_target_measure(enum frac_target target, uint64_t bytes,
                           const uint64_t errors[MOST_PLANES])
{
    uint64_t error = 0;
    for (int i = 0; i < MOST_PLANES; i++)
        error += errors[i];
    return (double)(target == TARGET_BYTES ? bytes : error);
}

static double log_measure(double measure)
{
    return log(measure + 0.5);
}

static double next_quality(struct frac_quality_search *search, struct frac_trial now)
{
    const double wanted = log_measure(0.35 * search->least + 0.65 * search->most);
    /* The measure of a small picture is not monotonic, so qualities near the best are probed. */
    if (search->has_under && search->has_over &&
        (search->probes ||
         fabs(search->over.quality - search->under.quality) < NARROWEST_BRACKET)) {
        const int probe = ++search->probes;
        return fmin(fmax(search->best.quality + (probe % 2 ? 0.05 : -0.05) * probe, 0), 100);
    }
    if (search->has_under && search->has_over) {
        const double under = log_measure(search->under.measure),
                     over = log_measure(search->over.measure);
        const double margin = search->trials > 4 ? 0.35 : 0.02;
        const double part = fmin(fmax((wanted - under) / (over - under), margin), 1 - margin);
        return search->under.quality + part * (search->over.quality - search->under.quality);
    }
    double slope = frac_target_slope(search->target);
    if (search->trials > 1) {
        const double seen = (log_measure(now.measure) - log_measure(search->latest.measure)) /
                            (now.quality - search->latest.quality);
        slope *= fmin(fmax(seen / slope, 0.1), 3);
    }
    return fmin(fmax(now.quality + (wanted - log_measure(now.measure)) / slope, 0), 100);
}

bool frac_search_continues(struct frac_quality_search *search, double measure)
{
    search->is_met =
        search->target == TARGET_QUALITY || (measure >= search->least && measure <= search->most);
    if (search->is_last || search->is_met)
        return false;
    const struct frac_trial now = { search->quality, measure };
    const bool is_under = measure <= search->most;
    if (search->trials == 0 || (is_under ? !search->has_under || measure > search->best.measure
                                         : !search->has_under && measure < search->best.measure))
        search->best = now;
    *(is_under ? &search->under : &search->over) = now;
    *(is_under ? &search->has_under : &search->has_over) = true;
    search->trials++;
    search->quality = next_quality(search, now);
    search->latest = now;
    const bool is_in_range = search->has_under && search->best.measure >= search->least;
    if (!is_in_range && search->trials < MOST_TRIALS && fabs(search->quality - now.quality) > 1e-3)
        return true;
    search->is_last = true;
    search->quality = search->best.quality;
    return search->quality != now.quality;
}

int frac_search_lack(const struct frac_quality_search *search)
{
    const int excess = search->is_met ? 0 : search->has_over - search->has_under;
    return search->target == TARGET_BYTES ? excess : -excess;
}

/* The bytes of a predicted frame are mostly residual, which grows faster than a key frame does. */
static double growth(enum frac_target target, int level, double quality)
{
    const double steepness = target == TARGET_BYTES && level != LEVEL_KEY ? 1.4 : 1;
    return exp(steepness * frac_target_slope(target) * (quality - 50));
}

/* The quality at which pictures whose scales add up to these have the measure. */
static double quality_for(enum frac_target target, const double sums[LEVELS], double measure)
{
    double low = 0, high = 100;
    while (high - low > 0.01) {
        const double quality = (low + high) / 2;
        double total = 0;
        for (int level = 0; level < LEVELS; level++)
            total += sums[level] * growth(target, level, quality);
        if ((total > measure) == (target == TARGET_BYTES))
            high = quality;
        else
            low = quality;
    }
    return low < 50 ? low : high;
}

void frac_rate_start(struct frac_rate_control *rate, double still_quality)
{
    /* Beside a still picture's, in typical clips. */
    static const double bytes[LEVELS] = { 1.9, 0.9, 0.3, 0.17, 0.08, 0.03 };
    double sums[LEVELS], count = 0;
    for (int level = 0; level < LEVELS; level++) {
        sums[level] = rate->left[level] * bytes[level];
        count += rate->left[level];
    }
    const bool has_motion = count > rate->left[LEVEL_KEY];
    rate->quality = rate->target == TARGET_BYTES && has_motion
                        ? quality_for(TARGET_BYTES, sums,
                                      count * growth(TARGET_BYTES, LEVEL_KEY, still_quality))
                        : still_quality;
}

/* Quality that swings costs bytes, so it stays near the start. */
double frac_rate_quality(const struct frac_rate_control *rate)
{
    if (!rate->has_settled)
        return rate->quality;
    double sums[LEVELS];
    for (int level = 0; level < LEVELS; level++)
        sums[level] = rate->left[level] * rate->scales[level];
    return fmin(
        fmax(quality_for(rate->target, sums, rate->budget - rate->spent), rate->quality - 5),
        rate->quality + 5);
}

void frac_rate_advance(struct frac_rate_control *rate, int level, double quality, double measure)
{
    const double scale = (measure + 1) / growth(rate->target, level, quality);
    rate->scales[level] += fmax(1.0 / ++rate->seen[level], 0.25) * (scale - rate->scales[level]);
    rate->scale_sums[level] += scale;
    rate->left[level]--;
    rate->spent += measure;
    rate->has_settled = true;
    for (int i = 0; i < LEVELS; i++)
        rate->has_settled &= rate->seen[i] || !rate->left[i];
}

double frac_rate_even_quality(const struct frac_rate_control *rate)
{
    double sums[LEVELS];
    for (int level = 0; level < LEVELS; level++)
        sums[level] = rate->scale_sums[level] + rate->left[level] * rate->scales[level];
    return quality_for(rate->target, sums, rate->budget);
}
