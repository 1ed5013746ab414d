/* aim.c: secant steps on the logarithm of the measure, kept inside the bracket once there is one.
 */
#include "aim.h"

#include "recipe.h"

#include <math.h>

enum { MOST_SHOTS = 16 };

double goal_slope(enum goal goal)
{
    return (goal == GOAL_BYTES ? 1.15 : -1.35) * M_LN2 / QUALITY_OCTAVE;
}

static double log_measure(double measure)
{
    return log(measure + 0.5);
}

static double next_quality(const struct aim *aim, struct shot now)
{
    const double target = log_measure(0.35 * aim->least + 0.65 * aim->most);
    if (aim->has_under && aim->has_over) {
        const double under = log_measure(aim->under.measure), over = log_measure(aim->over.measure);
        const double margin = aim->shots > 5 ? 0.3 : 0.02;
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
    if (measure <= aim->most && (!aim->has_under || measure >= aim->under.measure)) {
        aim->under = now;
        aim->has_under = true;
    } else if (measure > aim->most && (!aim->has_over || measure <= aim->over.measure)) {
        aim->over = now;
        aim->has_over = true;
    }
    aim->shots++;
    aim->quality = next_quality(aim, now);
    aim->latest = now;
    if (aim->shots < MOST_SHOTS && fabs(aim->quality - now.quality) > 1e-3)
        return true;
    aim->is_last = true;
    aim->quality = aim->has_under ? aim->under.quality : aim->over.quality;
    return aim->quality != now.quality;
}
