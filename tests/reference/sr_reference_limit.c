/* sr_reference_limit.c: the bounds against halos, and the sparing of noise. */
#include "sr_reference.h"

#include <math.h>

/* 1 gives the upper bound, and -1 the lower. */
static struct sr_array bound_of(struct sr_array input, int sign)
{
    const struct sr_array bound = sr_array_new(input.width, input.height);
    FOR_ARRAY(bound, 1)
    {
        double peak = -INFINITY, plateau = -INFINITY;
        for (int i = 0; i < 9; i++)
            peak = fmax(peak, sign * *sr_array_at(input, x + i % 3 - 1, y + i / 3 - 1));
        for (int square = 0; square < 16; square++) {
            double least = INFINITY;
            for (int i = 0; i < 4; i++)
                least = fmin(least, sign * *sr_array_at(input, x + square % 4 - 2 + i % 2,
                                                        y + square / 4 - 2 + i / 2));
            plateau = fmax(plateau, least);
        }
        const double own = *sr_array_at(input, x, y);
        double change = 0;
        for (int i = 1; i < 9; i += 2) /* the pixels at its sides */
            change = fmax(change, fabs(*sr_array_at(input, x + i % 3 - 1, y + i / 3 - 1) - own));
        const double most = fmin(peak + fmax(peak - plateau, 0), sign * own + 4 * change);
        *sr_array_at(bound, x, y) = sign * (peak > 0 ? most : fmin(most, 0));
    }
    return bound;
}

/* Linear for a `sign` of 0; otherwise it stays near the one that is less when multiplied by it. */
static double mix_biased(double a, double b, double fraction, int sign)
{
    if (sign != 0)
        fraction = sign * a < sign * b ? pow(fraction, 4) : 1 - pow(1 - fraction, 4);
    return a + fraction * (b - a);
}

static struct sr_array interpolate(struct sr_array small, struct sr_array like, int sign)
{
    const struct sr_array large = sr_array_new(like.width, like.height);
    FOR_ARRAY(large, ARRAY_MARGIN)
    {
        const double u = fmin(fmax((x + 0.5) * small.width / like.width - 0.5, 0), small.width - 1);
        const double v =
            fmin(fmax((y + 0.5) * small.height / like.height - 0.5, 0), small.height - 1);
        const int i = (int)u, j = (int)v;
        const double left =
            mix_biased(*sr_array_at(small, i, j), *sr_array_at(small, i, j + 1), v - j, sign);
        const double right = mix_biased(*sr_array_at(small, i + 1, j),
                                        *sr_array_at(small, i + 1, j + 1), v - j, sign);
        *sr_array_at(large, x, y) = mix_biased(left, right, u - i, sign);
    }
    return large;
}

static struct sr_array spread(struct sr_array array, int width, int height, double radius)
{
    return sr_array_filter(array, width, height, TENT, (const double[]){ radius, radius });
}

/* By half of the most that each correction's 4x4 coefficients add, but not past zero. */
static struct sr_array widened(struct sr_array input, int sign, const struct sr_array corrections[],
                               int count)
{
    const struct sr_array bound = bound_of(input, sign);
    for (int c = 0; c < count; c++) {
        FOR_ARRAY(bound, 0)
        {
            double most = 0;
            for (int i = 0; i < 16; i++)
                most =
                    fmax(most, sign * *sr_array_at(corrections[c], 2 * x + i % 4, 2 * y + i / 4));
            const double before = sign * *sr_array_at(bound, x, y);
            *sr_array_at(bound, x, y) = sign * fmin(before + most / 2, before > 0 ? INFINITY : 0);
        }
    }
    return bound;
}

static struct sr_array between(struct sr_array large, struct sr_array low, struct sr_array high)
{
    const struct sr_array result = sr_array_new(large.width, large.height);
    FOR_ARRAY(result, ARRAY_MARGIN)
    *sr_array_at(result, x, y) =
        fmin(fmax(*sr_array_at(large, x, y), *sr_array_at(low, x, y)), *sr_array_at(high, x, y));
    return result;
}

struct sr_array sr_reference_bound(struct sr_array large, struct sr_array input)
{
    return between(large, interpolate(bound_of(input, -1), large, -1),
                   interpolate(bound_of(input, 1), large, 1));
}

struct sr_array sr_reference_bound_keeping_light(struct sr_array large, struct sr_array input,
                                                 const struct sr_array corrections[], int count)
{
    const struct sr_array low = interpolate(widened(input, -1, corrections, count), large, -1),
                          high = interpolate(widened(input, 1, corrections, count), large, 1),
                          result = between(large, low, high);
    const struct sr_array lowest = bound_of(input, -1), highest = bound_of(input, 1);
    const int width = (input.width + 1) / 2, height = (input.height + 1) / 2;
    const struct sr_array cut = spread(sr_array_add(large, -1, result), width, height, 1),
                          below = spread(sr_array_add(input, -1, lowest), width, height, 3),
                          above = spread(sr_array_add(highest, -1, input), width, height, 3);
    FOR_ARRAY(cut, 0)
    {
        double *share = sr_array_at(cut, x, y);
        *share /= fmax(*sr_array_at(*share < 0 ? below : above, x, y), fabs(*share) + 0x1p-120);
    }
    const struct sr_array shares = interpolate(spread(cut, input.width, input.height, 3), large, 0);
    FOR_ARRAY(result, 0)
    {
        double *value = sr_array_at(result, x, y);
        const double share = *sr_array_at(shares, x, y);
        *value += fabs(share) * (*sr_array_at(share < 0 ? low : high, x, y) - *value);
    }
    return result;
}

static double response(struct sr_array input, int x, int y, const int across[3], const int down[3])
{
    double sum = 0;
    for (int j = 0; j < 3; j++)
        for (int i = 0; i < 3; i++)
            sum += across[i] * down[j] * *sr_array_at(input, x + i - 1, y + j - 1);
    return sum;
}

static double noisiness_at(struct sr_array input, int x, int y)
{
    static const int sum[] = { 1, 2, 1 }, gradient[] = { -1, 0, 1 }, curvature[] = { 1, -2, 1 };
    double checkerboard = 0, slopes = 0, xx = 0, yy = 0, xy = 0;
    for (int v = y - 1; v <= y + 1; v++) {
        for (int u = x - 1; u <= x + 1; u++) {
            const double dx = response(input, u, v, gradient, sum),
                         dy = response(input, u, v, sum, gradient);
            checkerboard += fabs(response(input, u, v, curvature, curvature)) / 6;
            slopes += (fabs(dx) + fabs(dy)) / (2 * sqrt(12));
            xx += dx * dx;
            yy += dy * dy;
            xy += dx * dy;
        }
    }
    if (slopes == 0)
        return checkerboard > 0;
    const double coherence = (pow(xx - yy, 2) + 4 * xy * xy) / pow(xx + yy, 2);
    return checkerboard / (checkerboard + slopes) * (1 - coherence * coherence);
}

struct sr_array sr_reference_interpolate_noise(struct sr_array large, struct sr_array input)
{
    const struct sr_array noisiness = sr_array_new(input.width, input.height);
    FOR_ARRAY(noisiness, 0)
    *sr_array_at(noisiness, x, y) = noisiness_at(input, x, y);
    const struct sr_array level = interpolate(
                              spread(noisiness, noisiness.width, noisiness.height, 6), large, 0),
                          result = sr_array_resize(input, large.width, large.height, LANCZOS);
    FOR_ARRAY(result, 0)
    {
        const double share = fmin(fmax((*sr_array_at(level, x, y) - 0.27) / (0.4 - 0.27), 0), 1);
        *sr_array_at(result, x, y) =
            mix_biased(*sr_array_at(large, x, y), *sr_array_at(result, x, y), share, 0);
    }
    return result;
}
