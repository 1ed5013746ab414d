/* coherence.cl: the coherence of a product that has none, from the scatter of its phases.
 *
 * The filter's mean of the phases is the shorter, the more they scatter. But with many looks they
 * scatter so little that a slight slope across the window would pass for a low coherence. There,
 * the mixed difference of the phases at the corners of a small square takes over, since no slope
 * enters that. Anything but noise can only lower either estimate, so the higher one counts.
 *
 * Work-item: along a row of `area`. */
#include "matrix.cl"
#include "planes.cl"

#if CHANNELS == 2
#define NO_SQUARE 4.0f
#define TRUSTED_COSINE 0.5f /* below it, the mean of a window's cosines is too noisy */

/* The cosine of the mixed difference. Corners are two pixels apart, which few products correlate.
 */
__kernel void measure_squares(SOURCE samples, struct planes planes, struct area area,
                              __global float *cosines)
{
    ALONG_ROW (x, area.width, LANES) {
        const int at = row_start(planes, area) + x;
        floats re = 1, im = 0;
        UNROLL
        for (int i = 0; i < 4; i++) {
            const int dx = i % 2 * 2 - 1, dy = i / 2 * 2 - 1;
            SOURCE corner = samples + 2 * planes.size + at + dy * planes.pitch + dx;
            const floats a = FLOATS_AT(corner), b = FLOATS_AT(corner + planes.size) * (dx * dy);
            const floats factor = quotient(1, sqrt(a * a + b * b + 1e-30f)), next = re * a - im * b;
            im = (re * b + im * a) * factor;
            re = next * factor;
        }
        FLOATS_AT(cosines + at) = re * re + im * im > 0.5f ? re : (floats)NO_SQUARE;
    }
}

INLINE floats coherence_at(floats value, const struct coherence_curve *curve)
{
    floats steps = 0;
    UNROLL
    for (int i = 0; i < COHERENCE_STEPS; i++) {
        const float low = curve->values[i], rise = GREATER(curve->values[i + 1] - low, 1e-7f);
        const floats share = (value - low) * (1 / rise);
        steps += GREATER(LESSER(share, (floats)1), (floats)0);
    }
    return steps * (1.0f / COHERENCE_STEPS);
}

/* Corrects the estimate's coherence. The cosines must be known for SCATTER_REACH around. */
__kernel void find_coherence(SOURCE cosines, struct planes planes, struct area area,
                             struct scatter_model model, __global float *estimate)
{
    ALONG_ROW (x, area.width, LANES) {
        const int at = row_start(planes, area) + x;
        floats sum = 0, count = 0;
        for (int dy = -SCATTER_REACH; dy <= SCATTER_REACH; dy++) {
            UNROLL
            for (int dx = -SCATTER_REACH; dx <= SCATTER_REACH; dx++) {
                const floats cosine = FLOATS_AT(cosines + at + dy * planes.pitch + dx);
                sum += cosine < NO_SQUARE ? cosine : (floats)0;
                count += cosine < NO_SQUARE ? (floats)1 : (floats)0;
            }
        }
        const floats mean =
            count >= SCATTER_REACH * SCATTER_REACH ? quotient(sum, count) : (floats)0;
        __global float *coherence = estimate + COHERENCE_PLANE * planes.size + at;
        const floats wide = coherence_at(FLOATS_AT(coherence), &model.of_estimate);
        const floats narrow = coherence_at(mean, &model.of_squares);
        FLOATS_AT(coherence) = mean > TRUSTED_COSINE ? GREATER(wide, narrow) : wide;
    }
}
#endif
