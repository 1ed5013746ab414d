/* squares.cl: sums over squares, and what else the kernels of a time series share.
 *
 * A square is added up afresh for each pixel, along rows and then down a column, so that the sum
 * does not depend on where a tile starts. Work-item: along a row of `area`. */
#include "layout.h"
#include "nlsar-filter/kernels/planes.cl"

#define PLANE(pixel, index) FLOATS_AT((pixel) + (index)*planes.size)

INLINE floats sum_along(SOURCE middle, int step, int reach)
{
    floats before = FLOATS_AT(middle), after = 0;
    UNROLL_BY_4
    for (int i = 1; i <= reach; i++) {
        before += FLOATS_AT(middle - i * step);
        after += FLOATS_AT(middle + i * step);
    }
    return before + after;
}

/* `shared` is the first shared plane. Dimension 2 is the term. */
__kernel void sum_rows(__global float *work, struct planes planes, struct area area, int shared,
                       int reach)
{
    __global float *row =
        work + (shared + get_global_id(2)) * planes.size + row_start(planes, area);
    ALONG_ROW (x, area.width, LANES)
        PLANE(row + x, ROW_SUMS) = sum_along(row + x + TERMS * planes.size, 1, reach);
}

/* Completes what sum_rows() began. */
INLINE floats square_sum(SOURCE shared, struct planes planes, int term, int reach)
{
    return sum_along(shared + (ROW_SUMS + term) * planes.size, planes.pitch, reach);
}

/* To 2e-5, by Newton's method for the inverse root, which needs no division. A third of a float's
 * bits is a first guess. */
INLINE floats cube_root(floats value)
{
    value = GREATER(value, (floats)1e-30f);
    floats inverse = as_floats(0x54a21d2a - to_ints(to_floats(as_ints(value)) * (1.0f / 3)));
    UNROLL
    for (int round = 0; round < 2; round++)
        inverse *= 4.0f / 3 - value * inverse * (1.0f / 3) * (inverse * inverse);
    return value * inverse * inverse;
}

INLINE floats squared(floats value)
{
    return value * value;
}
