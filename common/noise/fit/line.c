/* line.c: the line through the measured variances.
 *
 * Texture can only raise a point and clipping only lower it, so the fit is robust, and discounts
 * a point above the line sooner than one below. Errors are relative to the variance. */
#include "curve.h"

#include "base/util.h"
#include "noise/noise_order.h"

/* Clipping this share of a Gaussian takes 4% off its variance. */
static const double CLIPPED_SHARE = 0.02;

struct line_fit {
    struct noise_curve *curve;
    double errors[CURVE_MOST_POINTS];
};

/* 1 for a point on the line, growing with the square of its distance (a Cauchy loss). */
static double misfit_penalty(const struct line_fit *fit, size_t i)
{
    const struct curve_point *point = &fit->curve->points[i];
    const double line = curve_variance(fit->curve, point->level);
    const double distance = (point->variance - line) / MIN(point->variance, line) /
                            (fit->errors[i] * fit->curve->misfit);
    const double scaled = distance / (distance > 0 ? 1.5 : 10);
    return 1 + MIN(scaled * scaled, 1e7);
}

static double clipped_share(const struct noise_curve *curve, const struct curve_point *point)
{
    return (curve->clipped_low ? point->at_lowest : 0) + point->at_highest;
}

/* A clipped point says little, but not nothing: such points may be all there is. */
static void set_errors(struct line_fit *fit)
{
    for (size_t i = 0; i < fit->curve->count; i++) {
        const struct curve_point *point = &fit->curve->points[i];
        const double clipped = clipped_share(fit->curve, point);
        fit->errors[i] = point->error + (clipped > CLIPPED_SHARE ? 4 * clipped : 0);
    }
}

/* Starts from the best of the lines through two points, or level through one. */
static void start_line(struct line_fit *fit)
{
    struct noise_curve *curve = fit->curve;
    const struct curve_point *points = curve->points;
    double least = INFINITY, base = points->variance, gain = 0;
    for (size_t a = 0; a < curve->count; a++)
        for (size_t b = a; b < curve->count; b += 3) {
            const double run = points[b].level - points[a].level;
            curve->gain = run > 0 ? (points[b].variance - points[a].variance) / run : 0;
            curve->base = points[a].variance - curve->gain * (points[a].level - points->level);
            if (curve->gain < 0)
                continue;
            /* A bend is one more parameter, so it must fit clearly better. */
            double loss = curve->base < curve->floor ? 20 : 1; /* at most 1e7 a point, so 1e280 */
            for (size_t i = 0; i < curve->count; i++)
                loss *= misfit_penalty(fit, i);
            if (loss < least) {
                least = loss;
                base = curve->base;
                gain = curve->gain;
            }
        }
    curve->base = base;
    curve->gain = gain;
}

static double measure_misfit(const struct line_fit *fit)
{
    const struct noise_curve *curve = fit->curve;
    double distances[CURVE_MOST_POINTS];
    for (size_t i = 0; i < curve->count; i++) {
        const struct curve_point *point = &curve->points[i];
        const double ratio = point->variance / curve_variance(curve, point->level);
        distances[i] = fabs(log(ratio)) / fit->errors[i];
    }
    return MAX(select_rank(distances, curve->count, curve->count / 2) / 0.6745, 1);
}

/* One step of reweighted least squares. */
static void improve_line(struct line_fit *fit, bool with_gain)
{
    struct noise_curve *curve = fit->curve;
    double total = 0, level = 0, variance = 0, floor_total = 0, floor = 0;
    for (size_t i = 0; i < curve->count; i++) {
        struct curve_point *point = &curve->points[i];
        /* The line gives the error its scale, unless that would discount a point that lies far
         * below it for another reason than saturation. */
        const double line = curve_variance(curve, point->level);
        const double scale =
            point->at_highest > CLIPPED_SHARE ? line : MIN(line, 2 * point->variance);
        const double error = fit->errors[i] * curve->misfit * scale;
        point->weight = 1 / (error * error * misfit_penalty(fit, i));
        if (curve_line(curve, point->level) < curve->floor && i + 2 < curve->count && with_gain) {
            floor_total += point->weight;
            floor += point->weight * point->variance;
            point->weight = 0;
        }
        total += point->weight;
        level += point->weight * (point->level - curve->points->level);
        variance += point->weight * point->variance;
    }
    level /= total;
    variance /= total;
    double spread = 0, covariance = 0;
    for (size_t i = 0; i < curve->count; i++) {
        const struct curve_point *point = &curve->points[i];
        const double deviation = point->level - curve->points->level - level;
        spread += point->weight * deviation * deviation;
        covariance += point->weight * deviation * (point->variance - variance);
    }
    curve->centre = curve->points->level + level;
    curve->centre_error = 1 / sqrt(total);
    curve->gain_error = spread > 0 ? 1 / sqrt(spread) : INFINITY;
    curve->gain = with_gain && spread > 0 ? MAX(covariance / spread, 0) : 0;
    curve->base = variance - curve->gain * level;
    if (floor_total > 0)
        curve->floor = floor / floor_total;
    if (curve->gain == 0)
        curve->floor = MIN(curve->floor, curve->base);
}

static void fit_line(struct line_fit *fit)
{
    struct noise_curve *curve = fit->curve;
    set_errors(fit);
    curve->misfit = 1;
    curve->floor = INFINITY;
    for (size_t i = 0; i < curve->count; i++)
        curve->floor =
            MIN(curve->floor, curve->points[i].variance / (1 + 2 * MIN(fit->errors[i], 1)));
    start_line(fit);
    for (int round = 0; round < 8; round++) {
        curve->misfit = measure_misfit(fit);
        improve_line(fit, true);
    }
    /* Texture that differs with brightness can tilt the line a little, beyond what chance would. */
    const double top = curve_variance(curve, curve->points[curve->count - 1].level);
    if (curve->gain <
        (top > 1.3 * curve_variance(curve, curve->points->level) ? 3 : 4.5) * curve->gain_error)
        for (int round = 0; round < 6; round++)
            improve_line(fit, false);
}

/* Grain in the scene lifts the whole line, which matters most in the dark. The darkest point
 * bounds it there: clipping a share p of a Gaussian, up to a half, keeps exp(-2.2 p) of its
 * variance. */
static void lower_to_darkest(struct noise_curve *curve)
{
    const struct curve_point *darkest = curve->points;
    const double bound = darkest->variance * exp(2 * darkest->error + 2.2 * darkest->at_lowest);
    const bool is_dark = 2 * curve->base < curve_line(curve, curve->points[curve->count / 2].level);
    if (is_dark && darkest->at_lowest <= 0.5)
        curve->base = MIN(curve->base, bound);
}

void noise_curve_fit(struct noise_curve *curve, const struct noise_blocks *blocks, double lowest)
{
    struct line_fit fit = { .curve = curve };
    curve->clipped_low = false;
    fit_line(&fit);
    /* Photon counts pile up at zero too, but their variance vanishes there and nothing is lost. */
    curve->clipped_low =
        blocks->piles_low && curve_line(curve, lowest) > 0.15 * curve->gain * curve->gain;
    if (curve->clipped_low)
        fit_line(&fit);
    lower_to_darkest(curve);
}

bool noise_curve_doubt_gain(struct noise_curve *curve)
{
    const double dark = curve_variance(curve, curve->points->level);
    double flat = 0, raised = 0;
    for (size_t i = 0; i < curve->count; i++)
        if (curve_line(curve, curve->points[i].level) > 2 * dark) {
            flat += curve->points[i].blocks;
            raised += curve->points[i].all_blocks;
        }
    /* Unless it counts photons, few cameras have under an electron of noise in the dark. A gain
     * that implies so needs more flat blocks. */
    const double usual = curve->points->at_lowest > 0.1 ? INFINITY : sqrt(dark);
    if (flat >= MIN(MAX(0.28 * curve->gain / usual, 0.12), 0.62) * raised)
        return false;
    curve->gain = MIN(curve->gain, usual) / 2;
    curve->gain_error = 0.3 * curve->gain;
    curve->base = curve->floor = dark;
    curve->centre = curve->points->level;
    curve->centre_error = dark * curve->points->error;
    return true;
}

void noise_curve_scale(struct noise_curve *curve, double factor)
{
    for (size_t i = 0; i < curve->count; i++) {
        curve->points[i].variance *= factor;
        curve->points[i].corner *= factor;
    }
    curve->base *= factor;
    curve->gain *= factor;
    curve->gain_error *= factor;
    curve->centre_error *= factor;
    curve->floor *= factor;
}

void noise_curve_lower(struct noise_curve *curve, double errors)
{
    double levels[] = { curve->points->level, curve->points[curve->count - 1].level }, shares[2];
    if (curve->gain > 0) /* a gain from the tops of beads holds beyond the points */
        levels[1] = MAX(levels[1], levels[0] + curve_variance(curve, levels[0]) / curve->gain);
    for (int end = 0; end < 2; end++) {
        const double lever =
            isfinite(curve->gain_error) ? (levels[end] - curve->centre) * curve->gain_error : 0;
        const double error = hypot(curve->centre_error, lever);
        shares[end] = 1 / (1 + errors * error / curve_variance(curve, levels[end]));
    }
    const double low = curve->base - (1 - shares[0]) * curve_variance(curve, levels[0]);
    if (curve->gain > 0)
        curve->gain =
            MAX(shares[1] * curve_variance(curve, levels[1]) - low, 0) / (levels[1] - levels[0]);
    curve->base = low;
    curve->floor *= MAX(shares[0], 1 / (1 + errors * curve->points->error));
}

void noise_curve_keep_below_points(struct noise_curve *curve)
{
    /* A floor that rests on few blocks, or lies near the line's end, may be only the darkest that
     * any block gets. The line then runs on, down to the noise of one electron. */
    const double second = curve_line(curve, curve->points[MIN(curve->count - 1, 1)].level);
    const bool is_sure =
        curve->points->error < 0.08 && curve->base < 0.5 * curve->floor && second < curve->floor;
    if (!is_sure && curve->gain > 0)
        curve->floor = MIN(curve->floor, curve->gain * curve->gain);
    const double brightest = curve->points[curve->count - 1].level;
    double share = 1;
    for (size_t i = 0; i < curve->count; i++) {
        const struct curve_point *point = &curve->points[i];
        /* Rare photons vary by more than Gaussian noise, and what lies far below is drawn. */
        if (clipped_share(curve, point) > CLIPPED_SHARE || point->at_lowest > 0.5 ||
            point->variance < 0.1 * curve_variance(curve, point->level))
            continue;
        const double limit = point->variance * exp(0.05 + 2.5 * point->chance);
        const double excess = curve_variance(curve, point->level) - limit;
        /* In the dark, a small shift mends what would take a large change of scale. */
        if (excess > 0 && excess < curve->gain * (brightest - point->level) / 16) {
            curve->base -= excess;
            curve->floor = MIN(curve->floor, limit);
        } else {
            share = MIN(share, limit / (limit + excess));
        }
    }
    noise_curve_scale(curve, share);
}
