/* ratios.c: speckle, from the ratio of two images of the same ground on different dates.
 *
 * Texture cancels, however fine. The logarithm of the ratio has twice the variance of one date's
 * speckle, and more where the ground has changed. */
#include "ratios.h"

#include "base/util.h"

#include <math.h>

#define LEAST_DEVIATION 0.01f /* less is one image twice, or 20000 looks */

struct nlsar_moments nlsar_log_measure(const float *first, const float *second, int pitch,
                                       int width, int height)
{
    float logs[BLOCK_SIDE * BLOCK_SIDE] = { 0 };
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            const float a = first[y * pitch + x], b = second ? second[y * pitch + x] : 1;
            logs[y * width + x] = a > 0 && b > 0 ? logf(a / b) : NAN;
        }
    const struct nlsar_moments moments = nlsar_moments_measure(logs, width, width, height);
    return moments.count > BLOCK_SIDE * BLOCK_SIDE / 4 ? moments : (struct nlsar_moments){ 0 };
}

struct nlsar_moments nlsar_ratio_measure(const float *first, const float *second, int pitch,
                                         int width, int height)
{
    const struct nlsar_moments moments = nlsar_log_measure(first, second, pitch, width, height);
    return moments.deviation > LEAST_DEVIATION ? moments : (struct nlsar_moments){ 0 };
}

/* That of intensities whose logarithms have the given one, by bisection. */
static double intensity_correlation(double of_logs, double looks)
{
    double weights[LOG_ORDERS], low = 0, high = MOST_CORRELATION;
    const double rest = nlsar_log_weights(weights, looks);
    for (int round = 0; round < 10; round++) {
        const double middle = (low + high) / 2;
        double covariance = 0, variance = rest;
        for (int order = LOG_ORDERS - 1; order >= 0; order--) {
            covariance = (covariance + weights[order]) * middle;
            variance += weights[order];
        }
        *(covariance < of_logs * variance ? &low : &high) = middle;
    }
    return low;
}

static int compare_deviations(const void *left, const void *right)
{
    const float a = ((const struct nlsar_moments *)left)->deviation,
                b = ((const struct nlsar_moments *)right)->deviation;
    return (a > b) - (a < b);
}

struct nlsar_speckle nlsar_ratios_speckle(struct nlsar_moments *blocks, size_t count)
{
    qsort(blocks, count, sizeof *blocks, compare_deviations);
    for (; count > 0 && blocks->deviation == 0; count--)
        blocks++;
    if (count == 0)
        return (struct nlsar_speckle){ 0 };
    const size_t unchanged = DIV_UP(count * 2, 3);
    const double deviation = blocks[unchanged / 2].deviation;
    struct nlsar_speckle speckle = { .looks =
                                         nlsar_looks_of_log_variance(deviation * deviation / 2) };
    for (int axis = 0; axis < 2; axis++) {
        double sum = 0;
        for (size_t i = 0; i < unchanged; i++)
            sum += blocks[i].correlation[axis];
        speckle.correlation[axis] = intensity_correlation(sum / (double)unchanged, speckle.looks);
    }
    return speckle;
}
