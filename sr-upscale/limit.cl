/* limit.cl: no halos. The result stays within bounds that come from the nearby input pixels.
 *
 * A thin line was brighter than any input pixel shows, so it may overshoot; a plateau was not, so
 * it may not. Cutting a dark ring off a bright dot would add light, so what is cut is taken back
 * from the pixels around, from each in proportion to its distance from the bound. */

#ifndef OVERSHOOT
#define OVERSHOOT 1.0f
#endif
#ifndef PLATEAU
#define PLATEAU 2
#endif
#define SIDE (2 * BOUNDS_RADIUS + 1)

/* The highest value, plus its height above the highest level that a 2x2 square reaches. */
INLINE floats upper_bound(const floats values[SIDE][SIDE], float sign)
{
    floats peak = sign * values[0][0], plateau = -INFINITY;
    UNROLL
    for (int y = 0; y < SIDE; y++) {
        UNROLL
        for (int x = 0; x < SIDE; x++) {
            peak = GREATER(peak, sign * values[y][x]);
            if (x + PLATEAU <= SIDE && y + PLATEAU <= SIDE) {
                floats low = INFINITY;
                UNROLL
                for (int i = 0; i < PLATEAU * PLATEAU; i++)
                    low = LESSER(low, sign * values[y + i / PLATEAU][x + i % PLATEAU]);
                plateau = GREATER(plateau, low);
            }
        }
    }
    return sign * (peak + OVERSHOOT * (peak - plateau));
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
        floor = GREATER(floor, lowest);
        ceiling = LESSER(ceiling, highest);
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
        const struct spot spot = spot_at(across, down, x, y);
        const floats value = LANES_AT(image, x, y);
        LANES_AT(excess, x, y) =
            value - between(value, interpolate(pool, low, spot), interpolate(pool, high, spot));
    }
}

/* The part of their room that the pixels must give up: towards the floor if it is negative. */
__kernel void share_excess(__global float *pool, struct area area, struct plane share,
                           struct plane excess, struct plane room_below, struct plane room_above)
{
    FOR_PIXELS (area) {
        const floats cut = LANES_AT(excess, x, y);
        const floats room = cut < 0 ? LANES_AT(room_below, x, y) : LANES_AT(room_above, x, y);
        LANES_AT(share, x, y) = quotient(cut, GREATER(room, magnitude(cut) + 0x1p-120f));
    }
}
