/* limit.cl: no halos. The result stays within bounds that come from the nearby input pixels.
 *
 * A thin line was brighter than any input pixel shows, so it may overshoot; a plateau was not, so
 * it may not. Cutting a dark ring off a bright dot would add light, so what is cut is taken back
 * from the pixels around, from each in proportion to its distance from the bound. */

#define SIDE (2 * BOUNDS_RADIUS + 1)

/* The highest of the middle 3x3 values, plus its height above all 2x2 squares of the window.
 * That height stops at zero, so that intensities do not turn negative. */
INLINE floats upper_bound(const floats values[SIDE][SIDE], float sign)
{
    floats peak = -INFINITY, plateau = -INFINITY;
    UNROLL
    for (int y = 1; y < SIDE; y++) {
        UNROLL
        for (int x = 1; x < SIDE; x++) {
            const floats left = lower(sign * values[y - 1][x - 1], sign * values[y][x - 1]),
                         right = lower(sign * values[y - 1][x], sign * values[y][x]);
            plateau = higher(plateau, lower(left, right));
            if (x < SIDE - 1 && y < SIDE - 1)
                peak = higher(peak, sign * values[y][x]);
        }
    }
    const floats bound = peak + higher(peak - plateau, 0);
    return sign * (peak > 0 ? bound : lower(bound, 0));
}

/* Work-item, here and below: along a row. */
__kernel void find_bounds(__global float *pool, struct area area, struct plane low,
                          struct plane high, struct plane room_below, struct plane room_above,
                          struct plane input, float lowest, float highest)
{
    FOR_PIXELS (area) {
        floats values[SIDE][SIDE];
        UNROLL
        for (int i = 0; i < SIDE * SIDE; i++)
            values[i / SIDE][i % SIDE] =
                LANES_AT(input, x + i % SIDE - BOUNDS_RADIUS, y + i / SIDE - BOUNDS_RADIUS);
        floats floor = upper_bound(values, -1), ceiling = upper_bound(values, 1);
        floor = higher(floor, lowest);
        ceiling = lower(ceiling, highest);
        LANES_AT(low, x, y) = floor;
        LANES_AT(high, x, y) = ceiling;
        LANES_AT(room_below, x, y) = values[BOUNDS_RADIUS][BOUNDS_RADIUS] - floor;
        LANES_AT(room_above, x, y) = ceiling - values[BOUNDS_RADIUS][BOUNDS_RADIUS];
    }
}

/* What the bounds cut off. */
__kernel void find_excess(__global float *pool, struct area area, struct plane excess,
                          struct plane image, struct plane low, struct plane high,
                          struct mapping across, struct mapping down)
{
    FOR_PIXELS (area) {
        const floats value = LANES_AT(image, x, y);
        LANES_AT(excess, x, y) =
            value - bounded(value, pool, low, high, spot_at(across, down, x, y));
    }
}

/* The part of their room that the pixels must give up: towards the floor if it is negative. */
__kernel void share_excess(__global float *pool, struct area area, struct plane share,
                           struct plane excess, struct plane room_below, struct plane room_above)
{
    FOR_PIXELS (area) {
        const floats cut = LANES_AT(excess, x, y);
        const floats room = cut < 0 ? LANES_AT(room_below, x, y) : LANES_AT(room_above, x, y);
        LANES_AT(share, x, y) = quotient(cut, higher(room, magnitude(cut) + 0x1p-120f));
    }
}
