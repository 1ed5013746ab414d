/* rate_control.c: secant steps on the logarithm of the measure, within the bracket once there is
 * one. */
#include "rate_control.h"

#include "presets.h"

#include <math.h>

enum { MOST_SHOTS = 24 };

/* Qualities this near that give measures on both sides of the range have a jump between them. */
#define NARROWEST_BRACKET 0.03

double goal_slope(enum goal goal)
{
    return (goal == GOAL_BYTES ? 1.15 : -1.35) * M_LN2 / QUALITY_OCTAVE;
}

static double log_measure(double measure)
{
    return log(measure + 0.5);
}

static double next_quality(struct aim *aim, struct shot now)
{
    const double target = log_measure(0.35 * aim->least + 0.65 * aim->most);
    /* A small picture jumps back and forth as its steps change, so it is worth looking around. */
    if (aim->has_under && aim->has_over &&
        (aim->probes || fabs(aim->over.quality - aim->under.quality) < NARROWEST_BRACKET)) {
        const int probe = ++aim->probes;
        return fmin(fmax(aim->best.quality + (probe % 2 ? 0.05 : -0.05) * probe, 0), 100);
    }
    if (aim->has_under && aim->has_over) {
        const double under = log_measure(aim->under.measure), over = log_measure(aim->over.measure);
        const double margin = aim->shots > 4 ? 0.35 : 0.02;
        const double part = fmin(fmax((target - under) / (over - under), margin), 1 - margin);
        return aim->under.quality + part * (aim->over.quality - aim->under.quality);
    }
    double slope = goal_slope(aim->goal);
    if (aim->shots > 1) {
        const double seen = (log_measure(now.measure) - log_measure(aim->latest.measure)) /
                            (now.quality - aim->latest.quality);
        slope *= fmin(fmax(seen / slope, 0.1), 3);
    }
    return fmin(fmax(now.quality + (target - log_measure(now.measure)) / slope, 0), 100);
}

bool aim_again(struct aim *aim, double measure)
{
    if (aim->is_last || aim->goal == GOAL_QUALITY ||
        (measure >= aim->least && measure <= aim->most))
        return false;
    const struct shot now = { aim->quality, measure };
    const bool is_under = measure <= aim->most;
    if (aim->shots == 0 || (is_under ? !aim->has_under || measure > aim->best.measure
                                     : !aim->has_under && measure < aim->best.measure))
        aim->best = now;
    *(is_under ? &aim->under : &aim->over) = now;
    *(is_under ? &aim->has_under : &aim->has_over) = true;
    aim->shots++;
    aim->quality = next_quality(aim, now);
    aim->latest = now;
    const bool will_do = aim->has_under && aim->best.measure >= aim->least;
    if (!will_do && aim->shots < MOST_SHOTS && fabs(aim->quality - now.quality) > 1e-3)
        return true;
    aim->is_last = true;
    aim->quality = aim->best.quality;
    return aim->quality != now.quality;
}
