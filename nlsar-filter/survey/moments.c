/* moments.c: the moments and correlations of one block of values, and quantiles over blocks. */
#include "moments.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LEAST_DEVIATION 1e-4f /* over the mean magnitude; less is rounding */

enum {
    LONG_LAG = 6,
    PADDED = BLOCK_SIDE + 8 /* so that a lag runs into zeros */
};

/* Every loop keeps a sum for each column, so that the compiler can use vectors. */
static float total(const float sums[BLOCK_SIDE])
{
    float sum = 0;
    for (int x = 0; x < BLOCK_SIDE; x++)
        sum += sums[x];
    return sum;
}

static float lagged_sum(const float *deviations, int height, int lag)
{
    float sums[BLOCK_SIDE] = { 0 };
    for (const float *row = deviations; row < deviations + height * PADDED; row += PADDED)
#pragma GCC unroll 8
        for (int x = 0; x < BLOCK_SIDE; x++)
            sums[x] += row[x] * row[x + lag];
    return total(sums);
}

static void find_correlations(struct nlsar_moments *moments, const float *deviations, int width,
                              int height, float variance)
{
    const float filled = (float)moments->count / (float)(width * height);
    for (int axis = 0; axis < 2; axis++) {
        const int step = axis ? PADDED : 1, along = axis ? height : width;
        const float line = (float)(axis ? width : height) * filled * filled * variance;
        if (along <= LONG_LAG)
            continue;
        moments->correlation[axis] =
            lagged_sum(deviations, height, step) / ((float)(along - 1) * line);
        for (int lag = LONG_LAG - 1; lag <= LONG_LAG; lag++)
            moments->texture += fabsf(lagged_sum(deviations, height, lag * step)) /
                                (4 * (float)(along - lag) * line);
    }
}

struct nlsar_moments nlsar_moments_measure(const float *values, int pitch, int width, int height)
{
    float deviations[PADDED * PADDED] = { 0 }, counts[BLOCK_SIDE] = { 0 }, sums[BLOCK_SIDE] = { 0 },
                              magnitudes[BLOCK_SIDE] = { 0 }, cubes[BLOCK_SIDE] = { 0 };
    for (int y = 0; y < height; y++) {
        float *row = memcpy(deviations + y * PADDED, values + y * pitch, width * sizeof *values);
        for (int x = width; x < BLOCK_SIDE; x++)
            row[x] = NAN;
        for (int x = 0; x < BLOCK_SIDE; x++) {
            const float value = isnan(row[x]) ? 0 : row[x];
            counts[x] += (float)!isnan(row[x]);
            sums[x] += value;
            magnitudes[x] += fabsf(value);
        }
    }
    const float count = total(counts), magnitude = total(magnitudes) / count;
    struct nlsar_moments moments = { .count = (int)count };
    if (!isnormal(magnitude))
        return moments;
    moments.mean = total(sums) / count;
    const float per_magnitude = 1 / magnitude; /* keeps the cubes within a float's range */
    for (float *row = deviations; row < deviations + height * PADDED; row += PADDED)
        for (int x = 0; x < BLOCK_SIDE; x++) {
            const float deviation = (row[x] - moments.mean) * per_magnitude;
            row[x] = isnan(deviation) ? 0 : deviation;
        }
    for (float *row = deviations; row < deviations + height * PADDED; row += PADDED)
#pragma GCC unroll 8
        for (int x = 0; x < BLOCK_SIDE; x++)
            cubes[x] += row[x] * row[x] * row[x];
    const float variance = lagged_sum(deviations, height, 0) / count, root = sqrtf(variance);
    if (root > LEAST_DEVIATION) {
        moments.deviation = root * magnitude;
        moments.skewness = total(cubes) / (count * variance * root);
        find_correlations(&moments, deviations, width, height, variance);
    }
    return moments;
}

static int compare_floats(const void *left, const void *right)
{
    const float a = *(const float *)left, b = *(const float *)right;
    return (a > b) - (a < b);
}

float nlsar_quantile(float *values, size_t count, double share)
{
    qsort(values, count, sizeof *values, compare_floats);
    return values[(size_t)(share * (double)(count - 1) + 0.5)];
}
