/* rate_control.c: chooses qualities so that a measure, bytes or squared error, meets a target. */
#include "rate_control.h"

#include "presets.h"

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
    if (search->is_last || search->target == TARGET_QUALITY ||
        (measure >= search->least && measure <= search->most))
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

/* The bytes of a predicted frame are mostly residual, which grows faster than a key frame does. */
static double growth(const struct frac_rate_control *rate, bool is_key, double quality)
{
    const double steepness = rate->target == TARGET_BYTES && !is_key ? 1.5 : 1;
    return exp(steepness * frac_target_slope(rate->target) * (quality - 50));
}

static double balanced_quality(const struct frac_rate_control *rate)
{
    double low = 0, high = 100;
    while (high - low > 0.01) {
        const double quality = (low + high) / 2;
        const double total = rate->keys * rate->key_scale * growth(rate, true, quality) +
                             rate->predicted * rate->predicted_scale * growth(rate, false, quality);
        if ((total > rate->left + rate->allowance) == (rate->target == TARGET_BYTES))
            high = quality;
        else
            low = quality;
    }
    return low < 50 ? low : high;
}

/* A frame that is finer than its reference costs more than the model says, and a coarser one less.
 * Large changes would oscillate, so they wait until few frames are left. */
double frac_rate_quality(const struct frac_rate_control *rate, bool is_key)
{
    if (rate->key_scale == 0 && rate->predicted_scale == 0)
        return rate->quality;
    const double most_change =
        is_key || rate->predicted_seen == 0 ? 100 : 1 + 12.0 / (rate->keys + rate->predicted);
    return fmin(fmax(balanced_quality(rate), rate->quality - most_change),
                rate->quality + most_change);
}

void frac_rate_update(struct frac_rate_control *rate, bool is_key, double quality, double measure)
{
    const double scale = (measure + 1) / growth(rate, is_key, quality);
    if (is_key) {
        rate->key_scale = scale;
        rate->predicted_scale = rate->predicted_ratio * scale;
        rate->predicted_seen = 0;
    } else {
        const double weight = fmax(1 / (1.5 + rate->predicted_seen), 0.2);
        rate->predicted_scale +=
            (rate->predicted_scale ? weight : 1) * (scale - rate->predicted_scale);
    }
}

void frac_rate_advance(struct frac_rate_control *rate, bool is_key, double quality, double measure)
{
    rate->left -= measure;
    rate->keys -= is_key;
    rate->predicted -= !is_key;
    rate->predicted_seen += !is_key;
    rate->quality = quality;
}
