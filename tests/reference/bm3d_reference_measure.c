/* bm3d_reference_measure.c: faint spots and the camera's ceiling, pixel by pixel. */
#include "bm3d_reference.h"

#include <stdlib.h>
#include <string.h>

enum { TAPS = 2 * SPOT_RADIUS + 1 };

static double tap(int i)
{
    static const double binomial[TAPS] = { 1, 8, 28, 56, 70, 56, 28, 8, 1 };
    return binomial[i / TAPS] * binomial[i % TAPS] / 65536;
}

static int offset_of(int i, int pitch)
{
    return (i / TAPS - SPOT_RADIUS) * pitch + i % TAPS - SPOT_RADIUS;
}

static double response(const float *noisy, const float *estimate, int pitch, int at)
{
    double sum = 0;
    for (int i = 0; i < TAPS * TAPS; i++)
        sum += tap(i) * (noisy[at + offset_of(i, pitch)] - estimate[at + offset_of(i, pitch)]);
    return sum;
}

static double filtered_deviation(const float *correlation)
{
    double variance = 0;
    for (int i = 0; i < TAPS * TAPS; i++)
        for (int j = 0; j < TAPS * TAPS; j++)
            if (abs(i / TAPS - j / TAPS) < PATCH && abs(i % TAPS - j % TAPS) < PATCH)
                variance +=
                    tap(i) * tap(j) *
                    correlation[CORRELATION_LAGS * CORRELATION_LAGS / 2 +
                                offset_of(i, CORRELATION_LAGS) - offset_of(j, CORRELATION_LAGS)];
    return sqrt(variance);
}

static double ramp(double value)
{
    return fmax(fmin(value, 1), 0);
}

/* The flux of the least-squares spot at `at`, times the share of it that is given back. */
static double spot_flux(const float *signal, const float *noisy, const float *estimate, int pitch,
                        int at, double deviation)
{
    const double peak = response(noisy, estimate, pitch, at);
    for (int i = 0; i < 9; i++)
        if (response(noisy, estimate, pitch, at + (i / 3 - 1) * pitch + i % 3 - 1) > peak)
            return 0;
    static const int ring[][2] = { { 5, 0 }, { 0, 5 }, { 4, 4 }, { -4, 4 } };
    double background = -INFINITY, energy = 0;
    for (int i = 0; i < 4; i++) {
        const int offset = ring[i][1] * pitch + ring[i][0];
        if (isnan(signal[at + offset]) || isnan(signal[at - offset]))
            return 0;
        background = fmax(background, (estimate[at + offset] + estimate[at - offset]) / 2);
    }
    for (int i = 0; i < TAPS * TAPS; i++)
        energy += tap(i) * tap(i);
    return 0.87 * ramp(peak / deviation - 1.65) *
           ramp(((peak + 0.9 * (estimate[at] - background)) / deviation - 4.15) / 2) * peak /
           energy;
}

void bm3d_reference_spots(const struct planes *planes, const float *correlation,
                          const float *signal, const float *noisy, float *estimate)
{
    float *before = malloc(planes->size * sizeof *before);
    if (!before)
        abort();
    memcpy(before, estimate, planes->size * sizeof *before);
    const double deviation = filtered_deviation(correlation);
    for (int y = SPOT_EDGE; y < planes->height - SPOT_EDGE; y++) {
        for (int x = SPOT_EDGE; x < planes->width - SPOT_EDGE; x++) {
            const int at = y * planes->pitch + x;
            const double flux = spot_flux(signal, noisy, before, planes->pitch, at, deviation);
            for (int i = 0; i < TAPS * TAPS; i++)
                estimate[at + offset_of(i, planes->pitch)] += (float)(flux * tap(i));
        }
    }
    free(before);
}

double bm3d_reference_bound(const double *page, int width, int height, int x, int y, double sampled,
                            double sigma, bool *is_saturated)
{
    double bound = sampled;
    int ties = 0;
    for (int row = y / CELL * CELL; row < height && row / CELL == y / CELL; row++) {
        for (int column = x / CELL * CELL; column < width && column / CELL == x / CELL; column++) {
            const double value = page[row * width + column];
            ties = value > bound ? 1 : ties + (value == bound);
            bound = fmax(bound, value);
        }
    }
    bool is_ceiling = ties >= 3 && ties * sigma >= 64;
    for (int bits = 8; bits <= 16; bits++)
        is_ceiling |= bound == (1 << bits) - 1;
    *is_saturated = is_ceiling && page[y * width + x] == bound;
    return bound;
}
