/* budget.c: spreads a run of frames' bytes, or its squared error, over them as they are coded. */
#include "budget.h"

#include <math.h>

/* The bytes of a predicted frame are mostly residual, which grows faster than a key frame does. */
static double growth(const struct budget *budget, bool is_key, double quality)
{
    const double steepness = budget->goal == GOAL_BYTES && !is_key ? 1.5 : 1;
    return exp(steepness * goal_slope(budget->goal) * (quality - 50));
}

static double balanced_quality(const struct budget *budget)
{
    double low = 0, high = 100;
    while (high - low > 0.01) {
        const double quality = (low + high) / 2;
        const double total =
            budget->keys * budget->key_scale * growth(budget, true, quality) +
            budget->predicted * budget->predicted_scale * growth(budget, false, quality);
        *((total > budget->left + budget->allowance) == (budget->goal == GOAL_BYTES) ? &high
                                                                                     : &low) =
            quality;
    }
    return low < 50 ? low : high;
}

/* A frame that is finer than its reference pays for the difference as well, and a coarser one lives
 * off it. Large steps would swing, so they wait until few frames are left. */
double budget_quality(const struct budget *budget, bool is_key)
{
    if (budget->key_scale == 0 && budget->predicted_scale == 0)
        return budget->quality;
    const double leap =
        is_key || budget->predicted_seen == 0 ? 100 : 1 + 12.0 / (budget->keys + budget->predicted);
    return fmin(fmax(balanced_quality(budget), budget->quality - leap), budget->quality + leap);
}

void budget_learn(struct budget *budget, bool is_key, double quality, double measure)
{
    const double scale = (measure + 1) / growth(budget, is_key, quality);
    if (is_key) {
        budget->key_scale = scale;
        budget->predicted_scale = budget->likeness * scale;
        budget->predicted_seen = 0;
    } else {
        const double trust = fmax(1 / (1.5 + budget->predicted_seen), 0.2);
        budget->predicted_scale +=
            (budget->predicted_scale ? trust : 1) * (scale - budget->predicted_scale);
    }
}

void budget_spend(struct budget *budget, bool is_key, double quality, double measure)
{
    budget->left -= measure;
    budget->keys -= is_key;
    budget->predicted -= !is_key;
    budget->predicted_seen += !is_key;
    budget->quality = quality;
}
