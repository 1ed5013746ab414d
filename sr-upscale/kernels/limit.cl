/* limit.cl: no halos. The result stays within bounds that come from the nearby input pixels.
 *
 * A thin line was brighter than any input pixel shows, so it may overshoot; a plateau was not, so
 * it may not. Cutting a dark ring off a bright dot would add light, so what is cut is taken back
 * from the pixels around, from each in proportion to its distance from the bound. */
#include "interpolate.cl"
#include "planes.cl"

/* The windows around an item's pixels, from (x, top) down: that of pixel i starts at rows[i].
 * Loaded at once, they let a GPU's compiler share terms between them. */
#define SIDE (2 * BOUNDS_RADIUS + 1)
#define WINDOW_ROWS (ITEM_ROWS + SIDE - 1)
INLINE void load_windows(floats rows[WINDOW_ROWS][SIDE], __global float *arena, struct plane plane,
                         struct area area, int x, int top)
{
    UNROLL
    for (int i = 0; i < WINDOW_ROWS; i++) {
        const int y = LESSER(top + i, area.bottom + SIDE - 2) - BOUNDS_RADIUS;
        UNROLL
        for (int j = 0; j < SIDE; j++)
            rows[i][j] = FLOATS_AT(AT(plane, x - BOUNDS_RADIUS, y) + j);
    }
}

INLINE floats highest_of_four(const floats values[4])
{
    return higher(higher(values[0], values[1]), higher(values[2], values[3]));
}

/* The highest of the middle 3x3 values, plus its height above all 2x2 squares of the window.
 * That height stops at zero, so that intensities do not turn negative. It goes row by row, so that
 * the windows of an item's pixels share most of their terms. */
INLINE floats upper_bound(const floats values[SIDE][SIDE], float sign)
{
    floats peaks[SIDE - 1], plateaus[SIDE - 1];
    UNROLL
    for (int y = 1; y < SIDE; y++) {
        floats pairs[SIDE], squares[SIDE - 1];
        UNROLL
        for (int x = 0; x < SIDE; x++) {
            pairs[x] = lower(sign * values[y - 1][x], sign * values[y][x]);
            if (x > 0)
                squares[x - 1] = lower(pairs[x - 1], pairs[x]);
        }
        plateaus[y - 1] = highest_of_four(squares);
        peaks[y - 1] =
            higher(higher(sign * values[y][1], sign * values[y][2]), sign * values[y][3]);
    }
    const floats peak = higher(higher(peaks[0], peaks[1]), peaks[2]),
                 plateau = highest_of_four(plateaus);
    const floats bound = peak + higher(peak - plateau, 0);
    return sign * (peak > 0 ? bound : lower(bound, 0));
}

/* A pixel that equals the four at its sides lies in a flat area, even if a diagonal line touches
 * its corner. In pixel art the line's ringing would otherwise show there as a row of dots. */
INLINE floats largest_change(const floats values[SIDE][SIDE])
{
    const floats own = values[2][2];
    const floats steps[] = { magnitude(values[1][2] - own), magnitude(values[2][1] - own),
                             magnitude(values[2][3] - own), magnitude(values[3][2] - own) };
    return 4 * highest_of_four(steps);
}

/* Work-item, here and below: along a row. */
__kernel void find_bounds(__global float *arena, struct area area, struct plane low,
                          struct plane high, struct plane footroom, struct plane headroom,
                          struct plane input, float lowest, float highest)
{
    ALONG_ROW (column, area.right - area.left, LANES) {
        const int x = area.left + column, top = area.top + get_global_id(1) * ITEM_ROWS;
        floats rows[WINDOW_ROWS][SIDE];
        load_windows(rows, arena, input, area, x, top);
        UNROLL
        for (int i = 0; i < ITEM_ROWS; i++) {
            const int y = top + i;
            const floats own = rows[i + BOUNDS_RADIUS][BOUNDS_RADIUS],
                         room = largest_change(rows + i);
            const floats floor = higher(higher(upper_bound(rows + i, -1), own - room), lowest),
                         ceiling = lower(lower(upper_bound(rows + i, 1), own + room), highest);
            if (y < area.bottom) {
                LANES_AT(low, x, y) = floor;
                LANES_AT(high, x, y) = ceiling;
                LANES_AT(footroom, x, y) = own - floor;
                LANES_AT(headroom, x, y) = ceiling - own;
            }
        }
    }
}

/* What the bounds cut off. */
__kernel void find_excess(__global float *arena, struct area area, struct plane excess,
                          struct plane image, struct plane low, struct plane high,
                          struct mapping across, struct mapping down)
{
    FOR_PIXELS (area) {
        fetch_ahead(AT(image, x + 96, y));
        fetch_ahead(AT(excess, x + 96, y));
        const floats value = LANES_AT(image, x, y);
        LANES_AT(excess, x, y) =
            value - bounded(value, arena, low, high, input_point_at(across, down, x, y));
    }
}

/* The fraction of their headroom by which pixels rise, or if negative, of their footroom by which
 * they fall. */
__kernel void share_excess(__global float *arena, struct area area, struct plane share,
                           struct plane excess, struct plane footroom, struct plane headroom)
{
    FOR_PIXELS (area) {
        const floats cut = LANES_AT(excess, x, y);
        const floats room = cut < 0 ? LANES_AT(footroom, x, y) : LANES_AT(headroom, x, y);
        LANES_AT(share, x, y) = quotient(cut, higher(room, magnitude(cut) + 0x1p-120f));
    }
}
