/* phase.cl: a filtered phase for the pixels of a pair that found few matches.
 *
 * Bright and textured pixels match few others, which keeps their intensity and leaves their phase
 * noisy. The ground's phase does not follow its brightness, so they take theirs from a Gaussian
 * mean of the unit phasors around them, taken along the fringes.
 *
 * Work-item: along a row of `area`. */
#include "matrix.cl"
#include "planes.cl"

struct complex_lanes {
    floats re, im;
};

INLINE struct complex_lanes times(struct complex_lanes z, floats re, floats im)
{
    return (struct complex_lanes){ z.re * re - z.im * im, z.re * im + z.im * re };
}

#if FRINGES
/* Of phasors `step` floats apart, each turned back by `fringe` for every step. Horner's rule runs
 * inwards from both ends. */
INLINE struct complex_lanes mean_along(SOURCE phasor, int plane_size, int step,
                                       struct phasor fringe,
                                       const struct phase_smoothing *smoothing)
{
    struct complex_lanes sums[2] = { 0 };
    UNROLL
    for (int i = PHASE_REACH; i > 0; i--) {
        UNROLL
        for (int side = 0, sign = 1; side < 2; side++, sign = -1) {
            sums[side].re += smoothing->taps[i] * FLOATS_AT(phasor + sign * i * step);
            sums[side].im += smoothing->taps[i] * FLOATS_AT(phasor + sign * i * step + plane_size);
            sums[side] = times(sums[side], fringe.cosine, -sign * fringe.sine);
        }
    }
    return (struct complex_lanes){ sums[0].re + sums[1].re + smoothing->taps[0] * FLOATS_AT(phasor),
                                   sums[0].im + sums[1].im +
                                       smoothing->taps[0] * FLOATS_AT(phasor + plane_size) };
}

__kernel void smooth_phase_rows(SOURCE phasors, SOURCE fringes, struct planes planes,
                                struct area area, struct phase_smoothing smoothing,
                                __global float *rows)
{
    ALONG_ROW (x, area.width, LANES) {
        const int at = row_start(planes, area) + x;
        const struct complex_lanes mean =
            mean_along(phasors + at, planes.size, 1,
                       fringe_phasor(fringes, planes.size, at, 0, 1, 0), &smoothing);
        FLOATS_AT(rows + at) = mean.re;
        FLOATS_AT(rows + at + planes.size) = mean.im;
    }
}

/* A phase's precision grows as its looks times the squared coherence. One look is always fully
 * coherent, and so does not count. Only the angle of the entry 12 changes. */
__kernel void fill_phase(SOURCE rows, SOURCE fringes, struct planes planes, struct area area,
                         struct phase_smoothing smoothing, __global float *estimate)
{
    ALONG_ROW (x, area.width, LANES) {
        const int at = row_start(planes, area) + x;
        __global float *pixel = estimate + at;
        const struct matrix m = matrix_at(pixel, planes.size);
        const floats power = m.at[2] * m.at[2] + m.at[3] * m.at[3];
        const floats neighbours = FLOATS_AT(pixel + ELEMENTS * planes.size) - 1;
        const floats trust = (smoothing.own_trust + smoothing.neighbour_trust * neighbours) *
                             quotient(power, m.at[0] * m.at[1] + FLT_MIN);
        if (!any_lane(trust < 1))
            continue;
        const struct complex_lanes mean =
            mean_along(rows + at, planes.size, planes.pitch,
                       fringe_phasor(fringes, planes.size, at, 0, 0, 1), &smoothing);
        const floats length = sqrt(power), share = (1 - trust) * (1 - trust) * length;
        const floats re = trust * m.at[2] + share * mean.re, im = trust * m.at[3] + share * mean.im;
        const floats blended = re * re + im * im, factor = quotient(length, sqrt(blended));
        const ints is_filled = (trust < 1) & (blended > FLT_MIN);
        FLOATS_AT(pixel + 2 * planes.size) = is_filled ? re * factor : m.at[2];
        FLOATS_AT(pixel + 3 * planes.size) = is_filled ? im * factor : m.at[3];
    }
}
#endif
