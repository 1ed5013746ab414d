/* quantise.cl: chooses the levels of the residual, by rate and distortion. */
#include "square.cl"
#include "transform.cl"
#include "vectors.cl"

/* A bit is worth 0.11 steps squared, here in 65536ths. A unit takes some besides its levels'. */
enum { LAMBDA = 7200, UNIT_BITS = 3 };

/* Leaves the differences, with zeros outside the plane, in `rows`. Returns their energy. */
INLINE wide load_differences(wide8 rows[UNIT], __global const pixel *source,
                             __global const pixel *picture, struct frac_plane plane, int x, int y)
{
    const wide8 is_inside = (wide8)((wide4)-1, (wide4)(-(x + CELL < plane.width)));
    wide8 squares = 0;
    UNROLL
    for (int i = 0; i < UNIT; i++) {
        const int at = sample_index(plane, x, y + i);
        rows[i] = CONVERT(wide8, ALIGNED(pixel8, source + at)) -
                  CONVERT(wide8, ALIGNED(pixel8, picture + at));
        rows[i] &= y + i < plane.height ? is_inside : (wide8)0;
        squares += rows[i] * rows[i];
    }
    return total8(squares);
}

/* Stores a unit's levels, and returns whether they are worth their bits. A level among zeros costs
 * more than one beside others, so it must be larger to be kept. */
INLINE bool choose_levels(__global short *levels, const wide8 rows[UNIT], int step, int rounding)
{
    const wide reciprocal = ((wide)1 << (18 + 2 * EXTRA_BITS)) / step;
    int8 in_steps[UNIT], is_large[UNIT]; /* in 256ths; 0 or 2 */
    UNROLL
    for (int i = 0; i < UNIT; i++) {
        const wide8 size = MAGNITUDE(wide8, rows[i]) * reciprocal >> (10 + 2 * EXTRA_BITS);
        in_steps[i] = CONVERT(int8, LESSER(size, (wide8)(most_level(DEPTH) << 8)));
        is_large[i] = in_steps[i] > 160 ? (int8)2 : (int8)0;
    }
    int8 gain = 0, bits = 0;
    UNROLL
    for (int i = 0; i < UNIT; i++) {
        const int8 around = (i > 0 ? is_large[i - 1] : (int8)(2, 2, 0, 0, 0, 0, 0, 0)) +
                            (i < UNIT - 1 ? is_large[i + 1] : (int8)0);
        const int8 column = around + is_large[i];
        const int8 neighbours =
            around + (int8)(0, column.s012, column.s3456) + (int8)(column.s1234, column.s567, 0);
        const int8 distance = (int8)(0, 1, 2, 3, 4, 5, 6, 7) + i;
        const int8 least = neighbours > 2   ? (int8)155
                           : neighbours > 0 ? 175 + 2 * distance
                                            : 195 + 4 * distance;
        const int8 level = in_steps[i] < least ? (int8)0 : (in_steps[i] + rounding) >> 8;
        const int8 size = LESSER(in_steps[i], (int8)2047), error = in_steps[i] - (level << 8);
        gain += level > 0 ? size * size - error * error : (int8)0;
        bits += level > 0 ? 4 + (neighbours > 0 ? (int8)0 : 1 + distance / 2) : (int8)0;
        ALIGNED(short8, levels + i * UNIT) =
            CONVERT(short8, CONVERT(int8, rows[i]) < 0 ? -level : level);
    }
    return total8(CONVERT(wide8, gain - bits * LAMBDA)) > UNIT_BITS * LAMBDA;
}

/* quantise: finds the residual of `picture` against `source`, and adds it as add_residual does.
 * Work-group: a square, by units. */
__kernel void quantise(struct frac_shape shape, __global const pixel *source,
                       __global pixel *picture, int step, int rounding, __global uchar *coded,
                       __global short *levels)
{
    TAKE_SQUARE(square, shape);
    prefetch_square(source, square);
    prefetch_square(picture, square);
    const struct frac_plane plane = square.plane;
    FOR_WORK_GROUP (i, 16) {
        const int x = square.x + i % 4 * UNIT, y = square.y + i / 4 * UNIT;
        const int unit = unit_index(plane, x, y);
        wide8 rows[UNIT];
        /* With less energy than two steps squared, a unit hardly ever has a level to keep. */
        bool is_coded =
            x < plane.width && y < plane.height &&
            load_differences(rows, source, picture, plane, x, y) > (wide)step * step >> 7;
        if (is_coded) {
            forward_pass(rows, 7);
            transpose_unit(rows);
            forward_pass(rows, 9);
            is_coded = choose_levels(levels + unit * UNIT * UNIT, rows, step, rounding);
        }
        coded[unit] = is_coded;
        if (is_coded)
            add_levels(picture + sample_index(plane, x, y), plane.stride,
                       levels + unit * UNIT * UNIT, step);
    }
}
