/* guide.cl: the steps before and after a sweep, pixel by pixel.
 *
 * Work-item: along a row of `area`. Intensities are in units of the image's typical one. */
#include "matrix.cl"
#include "planes.cl"

#define DARKEST 1e-6f
#define BRIGHTEST 1e9f          /* its cube is well inside a float's range */
#define LEAST_DETERMINANT 1e-5f /* over its diagonal's product; above what rounding leaves */

/* Mesa's compiler crashes on a kernel's argument that is indexed by a variable. */
INLINE float tap_at(const struct smoothing *smoothing, int index)
{
    float tap = 0;
    UNROLL
    for (int i = 0; i < LARGEST_SCALE; i++)
        tap += i == index ? smoothing->taps[i] : 0;
    return tap;
}

/* The Gaussian mean of the neighbours that have data. */
INLINE struct matrix smoothed(SOURCE samples, SOURCE fringes, struct planes planes, int at,
                              const struct smoothing *smoothing)
{
    const int half_side = smoothing->half_side;
    struct matrix sum = { 0 };
    floats total = FLT_MIN;
    for (int dy = -half_side; dy <= half_side; dy++)
        for (int dx = -half_side; dx <= half_side; dx++) {
            const struct phasor phasor = fringe_phasor(fringes, planes.size, at, 0, dx, dy);
            const struct matrix m = without_fringes(
                matrix_at(samples + at + dy * planes.pitch + dx, planes.size), phasor);
            const floats tap =
                tap_at(smoothing, half_side + dx) * tap_at(smoothing, half_side + dy);
            const floats weight = m.at[0] < 0 ? (floats)0 : tap;
            total += weight;
            FOR_ELEMENTS (i)
                sum.at[i] += weight * m.at[i];
        }
    FOR_ELEMENTS (i)
        sum.at[i] = quotient(sum.at[i], total) * (i < CHANNELS ? 1 : smoothing->loading);
    return sum;
}

__kernel void make_guide(SOURCE samples, SOURCE fringes, SOURCE pilot, struct planes planes,
                         struct area area, struct smoothing smoothing, __global float *guide)
{
    ALONG_ROW (x, area.width, LANES) {
        const int at = row_start(planes, area) + x;
        struct matrix m = smoothed(samples, fringes, planes, at, &smoothing);
        if (smoothing.pilot_share > 0)
            FOR_ELEMENTS (i)
                m.at[i] +=
                    smoothing.pilot_share * (FLOATS_AT(pilot + at + i * planes.size) - m.at[i]);
        floats brightest = BRIGHTEST, least = LEAST_DETERMINANT;
        FOR_CHANNELS (i)
            brightest = GREATER(m.at[i], brightest);
        FOR_ELEMENTS (i)
            m.at[i] *= quotient(BRIGHTEST, brightest);
        FOR_CHANNELS (i) {
            m.at[i] = GREATER(m.at[i], (floats)DARKEST);
            least *= m.at[i];
        }
        set_guide(guide, planes.size, at, m);
        const floats det = determinant(m);
        const floats norm = quotient(1, sqrt((1 << CHANNELS) * GREATER(det, least)));
        FLOATS_AT(guide + at + ELEMENTS * planes.size) =
            FLOATS_AT(samples + at) < 0 ? (floats)0 : norm;
    }
}

/* For training: the dissimilarity of each pixel and the one `step` floats on. */
__kernel void compare(SOURCE guide, struct planes planes, struct area area, int step,
                      __global int *distances, int plane)
{
    ALONG_ROW (x, area.width, LANES) {
        const int at = row_start(planes, area) + x;
        INTS_AT(distances + plane * planes.size + at) =
            dissimilarity(guide, planes.size, at, step, (struct phasor){ 1, 0 }, 0);
    }
}

INLINE floats span_at(SOURCE pixel, int plane_size)
{
    floats span = 0;
    FOR_CHANNELS (i)
        span += FLOATS_AT(pixel + i * plane_size);
    return span;
}

/* Whether, of 32 pixels on a square `reach` from this one, those darker than `limit` number at
 * least `least`, and `cost` more for each that is not. Pixels with no data count as neither. */
INLINE ints is_surrounded(SOURCE pixel, struct planes planes, int reach, floats limit, float least,
                          float cost)
{
    floats spare = 32 - least;
    for (int i = -reach; i < reach && any_lane(spare >= 0); i += reach / 4) {
        const int steps[2] = { reach * planes.pitch + i, reach - i * planes.pitch };
        UNROLL
        for (int side = 0; side < 4; side++) {
            const floats span = span_at(pixel + (side < 2 ? 1 : -1) * steps[side % 2], planes.size);
            spare -= span <= 0 ? (floats)1 : span < limit ? (floats)0 : (floats)(1 + cost);
        }
    }
    return spare >= 0;
}

/* A real point target spreads over its neighbours, and would be averaged with its own flanks; the
 * scatterers of a vehicle would be averaged with each other. They are told from the speckle of a
 * bright line or field by being far brighter than a square around them. The two wide squares may
 * cross the vehicle, or another, with 2 of its pixels. */
INLINE ints is_target(SOURCE pixel, struct planes planes)
{
    const floats span = span_at(pixel, planes.size);
    ints is_found =
        is_surrounded(pixel, planes, POINT_REACH, span * (1.0f / POINT_CONTRAST), 1, 32);
    for (int reach = TARGET_REACH * 2 / 3; reach <= TARGET_REACH; reach += TARGET_REACH / 3)
        is_found |= is_surrounded(pixel, planes, reach, span * (1.0f / TARGET_CONTRAST), 12, 9);
    return is_found;
}

/* Divides the blend of matrices and of looks by its total weight, which is the last plane. A
 * `share` below 1 keeps the rest of the estimate that is there. */
__kernel void normalise_blend(SOURCE blend, SOURCE samples, struct planes planes, struct area area,
                              float share, int keeps_targets, __global float *estimate)
{
    ALONG_ROW (x, area.width, LANES) {
        const int at = row_start(planes, area) + x;
        const floats factor = quotient(share, FLOATS_AT(blend + at + (ELEMENTS + 1) * planes.size));
        const ints is_kept = keeps_targets ? is_target(samples + at, planes) : (ints)0;
        for (int i = 0, place = at; i <= ELEMENTS; i++, place += planes.size) {
            const floats earlier =
                share < 1 ? (1 - share) * FLOATS_AT(estimate + place) : (floats)0;
            const floats own = i < ELEMENTS ? FLOATS_AT(samples + place) : (floats)1;
            FLOATS_AT(estimate + place) =
                is_kept ? own : FLOATS_AT(blend + place) * factor + earlier;
        }
    }
}
