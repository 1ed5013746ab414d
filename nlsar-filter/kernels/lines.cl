/* lines.cl: thin dark lines, put back from the ratio of the samples to their estimate.
 *
 * A road or a river fills too little of a square patch to tell it from coarse speckle, and is
 * averaged away. It then shows in the ratio, whose mean along the line is lower than speckle's can
 * be. The estimate is scaled by that mean.
 *
 * Work-item: along a row of `area`. */
#include "matrix.cl"
#include "planes.cl"

/* On a CPU, so many vectors share the work of finding a tap. */
#define LINE_VECTORS (LANES == 1 ? 1 : 4)

/* The mean over the channels, less 1; or 0 where there is no data. */
__kernel void take_residuals(SOURCE samples, SOURCE estimate, struct planes planes,
                             struct area area, __global float *residuals)
{
    ALONG_ROW (x, area.width, LANES) {
        const int at = row_start(planes, area) + x;
        floats sum = 0;
        FOR_CHANNELS (i) {
            const floats sample = FLOATS_AT(samples + at + i * planes.size);
            const floats mean = FLOATS_AT(estimate + at + i * planes.size);
            sum += mean > 1e-30f ? quotient(sample, mean) - 1 : (floats)0;
        }
        FLOATS_AT(residuals + at) = FLOATS_AT(samples + at) < 0 ? (floats)0 : sum / CHANNELS;
    }
}

/* The change that the darkest direction asks for. The last vectors run into the halo. */
__kernel void find_lines(SOURCE residuals, __constant struct line *lines, struct planes planes,
                         struct area area, __global float *changes)
{
    ALONG_ROW (x, area.width, LINE_VECTORS * LANES) {
        const int at = row_start(planes, area) + x;
        floats darkest[LINE_VECTORS] = { 0 };
        for (__constant struct line *line = lines; line < lines + LINE_DIRECTIONS; line++) {
            floats sums[LINE_VECTORS] = { 0 };
            UNROLL
            for (int i = 0; i < LINE_TAPS; i++) {
                SOURCE tap = residuals + (at + line->taps[i][1] * planes.pitch + line->taps[i][0]);
                UNROLL
                for (int v = 0; v < LINE_VECTORS; v++)
                    sums[v] += FLOATS_AT(tap + v * LANES);
            }
            UNROLL
            for (int v = 0; v < LINE_VECTORS; v++) {
                const floats mean = sums[v] * (1.0f / LINE_TAPS);
                const floats share = GREATER((line->doubtful - mean) * line->steepness, (floats)0);
                const floats change = mean * LESSER(share, (floats)1);
                darkest[v] = LESSER(change, darkest[v]);
            }
        }
        UNROLL
        for (int v = 0; v < LINE_VECTORS; v++)
            FLOATS_AT(changes + at + v * LANES) = darkest[v];
    }
}

/* Chance darkens lone pixels, but a line goes on both ways: so a pixel changes no more than two of
 * its neighbours do. One that is worth a single look is its own sample, and stays. */
__kernel void restore_lines(SOURCE changes, struct planes planes, struct area area,
                            __global float *estimate)
{
    ALONG_ROW (x, area.width, LANES) {
        const int at = row_start(planes, area) + x;
        const floats own = FLOATS_AT(changes + at);
        if (!any_lane(own < 0))
            continue;
        floats first = 0, second = 0;
        UNROLL
        for (int i = 0; i < 9; i++) {
            const floats other =
                i == 4 ? (floats)0
                       : FLOATS_AT(changes + at + (i / 3 - 1) * planes.pitch + i % 3 - 1);
            const floats lighter = GREATER(other, first);
            second = LESSER(lighter, second);
            first = LESSER(other, first);
        }
        const floats looks = FLOATS_AT(estimate + at + ELEMENTS * planes.size);
        const floats factor = 1 + GREATER(own, second) * (1 - quotient(1, looks));
        FOR_ELEMENTS (i)
            FLOATS_AT(estimate + at + i * planes.size) *= factor;
    }
}
