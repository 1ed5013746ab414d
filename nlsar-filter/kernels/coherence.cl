/* coherence.cl: the coherence of a product that has none, from the scatter of its phases.
 *
 * A mean of phasors is the shorter, the more they scatter. The filter's own mean serves but for
 * the share of the pixel itself, which that of a small window takes. But with many looks, phases
 * scatter so little that a slight slope would pass for a low coherence. There, the mixed difference
 * of the phases at the corners of a square takes over, since no slope enters that. Anything but
 * noise can only lower these estimates, so the higher one counts.
 *
 * Work-item: along a row of `area`. */
#include "matrix.cl"
#include "phase.cl"
#include "planes.cl"

#if CHANNELS == 2
#define NO_SQUARE 4.0f
#define NOISY_COSINE                                                                               \
    0.2f /* a window's mean of them counts not at all here, and fully from twice it */

/* Zero in a gap. */
INLINE struct complex_lanes unit_phasor(SOURCE pixel, int plane_size)
{
    const floats re = FLOATS_AT(pixel + 2 * plane_size), im = FLOATS_AT(pixel + 3 * plane_size);
    const floats factor = quotient(1, sqrt(re * re + im * im + 1e-30f));
    return (struct complex_lanes){ re * factor, im * factor };
}

/* Fills three planes: the cosine of the mixed difference, and the pixel's phasor. Corners are two
 * pixels apart, which few products correlate. */
__kernel void measure_squares(SOURCE samples, struct planes planes, struct area area,
                              __global float *squares)
{
    ALONG_ROW (x, area.width, LANES) {
        const int at = row_start(planes, area) + x;
        struct complex_lanes mixed = { 1, 0 };
        UNROLL
        for (int i = 0; i < 4; i++) {
            const int dx = i % 2 * 2 - 1, dy = i / 2 * 2 - 1;
            const struct complex_lanes corner =
                unit_phasor(samples + at + dy * planes.pitch + dx, planes.size);
            mixed = times(mixed, corner.re, corner.im * (dx * dy));
        }
        const struct complex_lanes own = unit_phasor(samples + at, planes.size);
        FLOATS_AT(squares + at) =
            mixed.re * mixed.re + mixed.im * mixed.im > 0.5f ? mixed.re : (floats)NO_SQUARE;
        FLOATS_AT(squares + at + planes.size) = own.re;
        FLOATS_AT(squares + at + 2 * planes.size) = own.im;
    }
}

struct scatter {
    floats length; /* of the phasors' mean */
    floats cosine; /* the squares' mean, which estimates the fourth power of that */
};

/* In the window around the pixel `at`. Horner's rule takes the phasors along the fringes. */
INLINE struct scatter scatter_around(SOURCE squares, SOURCE fringes, struct planes planes, int at)
{
    const struct phasor across = fringe_phasor(fringes, planes.size, at, 0, 1, 0),
                        down = fringe_phasor(fringes, planes.size, at, 0, 0, 1);
    struct complex_lanes sum = { 0, 0 };
    floats cosines = 0, square_count = 0, count = 0;
    for (int dy = -SCATTER_REACH; dy <= SCATTER_REACH; dy++) {
        struct complex_lanes row = { 0, 0 };
        UNROLL
        for (int dx = -SCATTER_REACH; dx <= SCATTER_REACH; dx++) {
            SOURCE pixel = squares + at + dy * planes.pitch + dx;
            const floats cosine = FLOATS_AT(pixel), re = FLOATS_AT(pixel + planes.size),
                         im = FLOATS_AT(pixel + 2 * planes.size);
            cosines += cosine < NO_SQUARE ? cosine : (floats)0;
            square_count += cosine < NO_SQUARE ? (floats)1 : (floats)0;
            count += re * re + im * im;
            row = times(row, across.cosine, across.sine);
            row = (struct complex_lanes){ row.re + re, row.im + im };
        }
        sum = times(sum, down.cosine, down.sine);
        sum = (struct complex_lanes){ sum.re + row.re, sum.im + row.im };
    }
    /* The squared sum, less each phasor's product with itself. */
    const floats squared =
        quotient(sum.re * sum.re + sum.im * sum.im - count, count * (count - 1) + 1e-3f);
    const floats cosine =
        quotient(cosines, GREATER(square_count, (floats)(SCATTER_REACH * SCATTER_REACH)));
    return (struct scatter){ sqrt(GREATER(squared, (floats)0)), GREATER(cosine, (floats)0) };
}

INLINE floats held_to_unit(floats value)
{
    value = LESSER(value, (floats)1);
    return GREATER(value, (floats)0);
}

INLINE floats coherence_at(floats value, const struct coherence_curve *curve)
{
    floats steps = 0;
    UNROLL
    for (int i = 0; i < COHERENCE_STEPS; i++) {
        const float low = curve->values[i], rise = GREATER(curve->values[i + 1] - low, 1e-7f);
        steps += held_to_unit((value - low) * (1 / rise));
    }
    return steps * (1.0f / COHERENCE_STEPS);
}

/* Corrects the coherence that convert_matrices() left. The squares must be known for SCATTER_REACH
 * around the area. */
__kernel void find_coherence(SOURCE squares, SOURCE fringes, struct planes planes, struct area area,
                             struct scatter_model model, __global float *estimate)
{
    ALONG_ROW (x, area.width, LANES) {
        const int at = row_start(planes, area) + x;
        __global float *coherence = estimate + COHERENCE_PLANE * planes.size + at;
        const struct scatter scatter = scatter_around(squares, fringes, planes, at);
        const floats own_share = held_to_unit(
            quotient(model.own_looks, FLOATS_AT(estimate + ELEMENTS * planes.size + at)));
        const floats of_means =
            (1 - own_share) * coherence_at(FLOATS_AT(coherence), &model.of_estimate) +
            own_share * coherence_at(scatter.length, &model.of_phasors);
        const floats of_squares = coherence_at(sqrt(sqrt(scatter.cosine)), &model.of_phasors);
        FLOATS_AT(coherence) = of_means + held_to_unit(scatter.cosine * (1 / NOISY_COSINE) - 1) *
                                              GREATER(of_squares - of_means, (floats)0);
    }
}
#endif
