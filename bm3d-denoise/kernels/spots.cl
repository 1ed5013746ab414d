/* spots.cl: give faint spots their light back.
 *
 * A spot that stands 6 deviations above the noise for a matched filter spreads over many transform
 * coefficients, none of which passes a threshold, so it ends up in the residual. There the matched
 * filter finds it. Where it is significant, a spot of the fitted flux is added to the estimate.
 *
 * The filter is the binomial of 9 taps, a Gaussian of 1.41 pixels. It keeps nine tenths of the
 * significance of spots from 0.9 to 2.2 pixels. Only the own frames' first channel is treated. */
#include "cl/lanes.h"
#include "layout.h"

/* Of the filter, whose taps sum to 1: the sum of their squares along one axis. It is also the
 * deviation of filtered white noise. */
#define SPOT_NORM (12870.0f / 65536)

/* In deviations. A spot's weight rises over one from the first, which spares bright structure,
 * whose residual is noise. It rises over two from the second, so that the rare peaks of noise that
 * get so far stay faint. */
#define LEAST_RESIDUAL 1.65f
#define LEAST_SIGNIFICANCE 4.15f

/* Filtering spreads a part of what it takes from a spot around it, where that still counts. */
#define RETURNED_SHARE 0.87f

/* Filters the rows of plane - subtrahend, fed one by one from the top, over the square whose top
 * left corner is `at`. The result is that of the square which ends in this row. Down a column the
 * binomial is repeated sums of neighbours, which round alike wherever the column starts. */
INLINE floats filter_row(floats sums[2 * SPOT_RADIUS], __global const float *plane,
                         __global const float *subtrahend, bool subtracts, int at)
{
    floats v[2 * SPOT_RADIUS + 1];
    UNROLL
    for (int i = 0; i <= 2 * SPOT_RADIUS; i++)
        v[i] = subtracts ? FLOATS_AT(plane + at + i) - FLOATS_AT(subtrahend + at + i)
                         : FLOATS_AT(plane + at + i);
    floats value =
        v[0] + v[8] + 8 * (v[1] + v[7]) + 28 * (v[2] + v[6]) + 56 * (v[3] + v[5]) + 70 * v[4];
    UNROLL
    for (int i = 0; i < 2 * SPOT_RADIUS; i++) {
        const floats above = sums[i];
        sums[i] = value;
        value += above;
    }
    return value * 0x1p-16f;
}

/* Work-item, here and in add_spots: along SPOT_ROWS rows. Pixels within SPOT_RADIUS of the planes'
 * edges get no valid response. */
__kernel void filter_residual(__global const float *noisy, __global const float *estimate,
                              struct planes planes, __global float *restrict response)
{
    const int top = get_global_id(1) * SPOT_ROWS, own = OWN_FRAME(planes) * planes.size;
    const int rows = LESSER(SPOT_ROWS + 2 * SPOT_RADIUS, planes.height - top);
    ALONG_ROW (x, planes.width, LANES) {
        floats sums[2 * SPOT_RADIUS] = { 0 };
        for (int i = 0, at = top * planes.pitch + x; i < rows; i++, at += planes.pitch) {
            const floats value = filter_row(sums, noisy + own, estimate + own, true, at);
            if (i >= 2 * SPOT_RADIUS)
                FLOATS_AT(response + own + at - SPOT_RADIUS * (planes.pitch - 1)) = value;
        }
    }
}

INLINE floats ramp(floats value)
{
    return GREATER(LESSER(value, (floats)1), (floats)0);
}

/* How far the estimate stands above a ring around it, in the direction in which that is least: an
 * edge or a line is no spot. NaN beside pixels without data, whose mirrored noise counts twice. */
INLINE floats prominence(__global const float *estimate, __global const float *signal, int pitch)
{
    const int offsets[] = { SPOT_RING, SPOT_RING * pitch, (SPOT_RING - 1) * (pitch + 1),
                            (SPOT_RING - 1) * (pitch - 1) };
    floats ring = -INFINITY, data = 0;
    UNROLL
    for (int i = 0; i < 4; i++) {
        const floats pair = FLOATS_AT(estimate + offsets[i]) + FLOATS_AT(estimate - offsets[i]);
        ring = GREATER(pair, ring);
        data += FLOATS_AT(signal + offsets[i]) + FLOATS_AT(signal - offsets[i]);
    }
    return data == data ? FLOATS_AT(estimate) - ring / 2 : (floats)NAN;
}

/* Work-item: along a row of `fluxes`, which has a margin of SPOT_RADIUS on every side. A spot is a
 * peak of the response whose ring lies within `width` and `height`. Its significance includes most
 * of the height that the estimate kept of it. */
__kernel void find_spots(__global const float *response, __global const float *estimate,
                         __global const float *signal, __global const struct channel *channels,
                         int sample, float strength, struct planes planes, int width, int height,
                         __global float *restrict fluxes)
{
    const int y = get_global_id(1) - SPOT_RADIUS, pitch = planes.pitch;
    const int own = OWN_FRAME(planes) * planes.size;
    response += own;
    fluxes += own;
    const float per_deviation = 1 / (strength * channels[sample].spot_noise);
    const bool has_ring = y >= SPOT_EDGE && y < height - SPOT_EDGE;
    ALONG_ROW (column, planes.width + 2 * SPOT_RADIUS, LANES) {
        const int x = column - SPOT_RADIUS, at = y * pitch + x;
        floats flux = 0;
        if (has_ring && x + LANES > SPOT_EDGE && x < width - SPOT_EDGE) {
            const floats peak = FLOATS_AT(response + at);
            ints is_spot = (peak * per_deviation > LEAST_RESIDUAL) &
                           (x + LANE_NUMBERS >= SPOT_EDGE) & (x + LANE_NUMBERS < width - SPOT_EDGE);
            const int offsets[] = { 1, pitch - 1, pitch, pitch + 1 };
            UNROLL
            for (int i = 0; i < 4; i++)
                is_spot &= (peak >= FLOATS_AT(response + at + offsets[i])) &
                           (peak > FLOATS_AT(response + at - offsets[i]));
            if (any_lane(is_spot)) {
                const floats whole =
                    peak + 0.9f * prominence(estimate + own + at, signal + own + at, pitch);
                const floats weight = ramp(peak * per_deviation - LEAST_RESIDUAL) *
                                      ramp((whole * per_deviation - LEAST_SIGNIFICANCE) / 2);
                is_spot &= whole == whole;
                flux = is_spot ? weight * peak * (RETURNED_SHARE / (SPOT_NORM * SPOT_NORM)) : flux;
            }
        }
        FLOATS_AT(fluxes + get_global_id(1) * pitch + column) = flux;
    }
}

__kernel void add_spots(__global const float *fluxes, struct planes planes,
                        __global float *restrict estimate)
{
    const int top = get_global_id(1) * SPOT_ROWS;
    const int rows = LESSER(SPOT_ROWS, planes.height - top) + 2 * SPOT_RADIUS;
    fluxes += OWN_FRAME(planes) * planes.size;
    estimate += OWN_FRAME(planes) * planes.size;
    ALONG_ROW (x, planes.width, LANES) {
        floats sums[2 * SPOT_RADIUS] = { 0 };
        for (int i = 0, at = top * planes.pitch + x; i < rows; i++, at += planes.pitch) {
            const floats light = filter_row(sums, fluxes, fluxes, false, at);
            if (i >= 2 * SPOT_RADIUS && any_lane(light > 0))
                FLOATS_AT(estimate + at - 2 * SPOT_RADIUS * planes.pitch) += light;
        }
    }
}
