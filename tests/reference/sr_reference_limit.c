/* sr_reference_limit.c: the bounds against halos, and the sparing of noise. */
#include "sr_reference.h"

#include <math.h>

/* 1 gives the upper bound, and -1 the lower. */
static struct sheet bound_of(struct sheet input, int sign)
{
    const struct sheet bound = sheet_new(input.width, input.height);
    FOR_SHEET (bound, 1) {
        double peak = -INFINITY, plateau = -INFINITY;
        for (int i = 0; i < 9; i++)
            peak = fmax(peak, sign * *sheet_at(input, x + i % 3 - 1, y + i / 3 - 1));
        for (int square = 0; square < 16; square++) {
            double least = INFINITY;
            for (int i = 0; i < 4; i++)
                least = fmin(least, sign * *sheet_at(input, x + square % 4 - 2 + i % 2,
                                                     y + square / 4 - 2 + i / 2));
            plateau = fmax(plateau, least);
        }
        *sheet_at(bound, x, y) =
            sign * fmin(peak + fmax(peak - plateau, 0), peak > 0 ? INFINITY : 0);
    }
    return bound;
}

/* Linear for a `sign` of 0; otherwise it stays near the one that is less when multiplied by it. */
static double lean(double a, double b, double way, int sign)
{
    if (sign != 0)
        way = sign * a < sign * b ? pow(way, 4) : 1 - pow(1 - way, 4);
    return a + way * (b - a);
}

static struct sheet interpolate(struct sheet small, struct sheet like, int sign)
{
    const struct sheet large = sheet_new(like.width, like.height);
    FOR_SHEET (large, SHEET_MARGIN) {
        const double u = fmin(fmax((x + 0.5) * small.width / like.width - 0.5, 0), small.width - 1);
        const double v =
            fmin(fmax((y + 0.5) * small.height / like.height - 0.5, 0), small.height - 1);
        const int i = (int)u, j = (int)v;
        const double left = lean(*sheet_at(small, i, j), *sheet_at(small, i, j + 1), v - j, sign);
        const double right =
            lean(*sheet_at(small, i + 1, j), *sheet_at(small, i + 1, j + 1), v - j, sign);
        *sheet_at(large, x, y) = lean(left, right, u - i, sign);
    }
    return large;
}

static struct sheet spread(struct sheet sheet, int width, int height, double radius)
{
    return sheet_filter(sheet, width, height, TENT, (const double[]){ radius, radius });
}

struct sheet sr_reference_bound(struct sheet large, struct sheet input)
{
    const struct sheet low = interpolate(bound_of(input, -1), large, -1),
                       high = interpolate(bound_of(input, 1), large, 1),
                       result = sheet_new(large.width, large.height);
    FOR_SHEET (result, SHEET_MARGIN)
        *sheet_at(result, x, y) =
            fmin(fmax(*sheet_at(large, x, y), *sheet_at(low, x, y)), *sheet_at(high, x, y));
    return result;
}

struct sheet sr_reference_bound_keeping_light(struct sheet large, struct sheet input)
{
    const struct sheet result = sr_reference_bound(large, input);
    const struct sheet lowest = bound_of(input, -1), highest = bound_of(input, 1);
    const int width = (input.width + 1) / 2, height = (input.height + 1) / 2;
    const struct sheet cut = spread(sheet_add(large, -1, result), width, height, 1),
                       below = spread(sheet_add(input, -1, lowest), width, height, 3),
                       above = spread(sheet_add(highest, -1, input), width, height, 3);
    FOR_SHEET (cut, 0) {
        double *share = sheet_at(cut, x, y);
        *share /= fmax(*sheet_at(*share < 0 ? below : above, x, y), fabs(*share) + 0x1p-120);
    }
    const struct sheet shares = interpolate(spread(cut, input.width, input.height, 3), large, 0),
                       low = interpolate(lowest, large, -1), high = interpolate(highest, large, 1);
    FOR_SHEET (result, 0) {
        double *value = sheet_at(result, x, y);
        const double share = *sheet_at(shares, x, y);
        *value += fabs(share) * (*sheet_at(share < 0 ? low : high, x, y) - *value);
    }
    return result;
}

static double response(struct sheet input, int x, int y, const int across[3], const int down[3])
{
    double sum = 0;
    for (int j = 0; j < 3; j++)
        for (int i = 0; i < 3; i++)
            sum += across[i] * down[j] * *sheet_at(input, x + i - 1, y + j - 1);
    return sum;
}

static double grain_at(struct sheet input, int x, int y)
{
    static const int sum[] = { 1, 2, 1 }, rise[] = { -1, 0, 1 }, bend[] = { 1, -2, 1 };
    double checkerboard = 0, slopes = 0, xx = 0, yy = 0, xy = 0;
    for (int v = y - 1; v <= y + 1; v++) {
        for (int u = x - 1; u <= x + 1; u++) {
            const double dx = response(input, u, v, rise, sum),
                         dy = response(input, u, v, sum, rise);
            checkerboard += fabs(response(input, u, v, bend, bend)) / 6;
            slopes += (fabs(dx) + fabs(dy)) / (2 * sqrt(12));
            xx += dx * dx;
            yy += dy * dy;
            xy += dx * dy;
        }
    }
    if (slopes == 0)
        return checkerboard > 0;
    const double order = (pow(xx - yy, 2) + 4 * xy * xy) / pow(xx + yy, 2);
    return checkerboard / (checkerboard + slopes) * (1 - order * order);
}

struct sheet sr_reference_spare_grain(struct sheet large, struct sheet input)
{
    const struct sheet grain = sheet_new(input.width, input.height);
    FOR_SHEET (grain, 0)
        *sheet_at(grain, x, y) = grain_at(input, x, y);
    const struct sheet level = interpolate(spread(grain, grain.width, grain.height, 6), large, 0),
                       result = sheet_resize(input, large.width, large.height, LANCZOS);
    FOR_SHEET (result, 0) {
        const double share = fmin(fmax((*sheet_at(level, x, y) - 0.27) / (0.4 - 0.27), 0), 1);
        *sheet_at(result, x, y) = lean(*sheet_at(large, x, y), *sheet_at(result, x, y), share, 0);
    }
    return result;
}
