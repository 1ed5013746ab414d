/* inputs.cl: what is made of the channels before they are enlarged. Work-item: along a row. */
#include "planes.cl"

/* A pixel with no data takes the mean of those that have some, the nearest counting most. */
__kernel void fill_holes(__global float *pool, struct area area, struct plane filled,
                         struct plane values, struct plane presence, struct plane spread_values,
                         struct plane spread_presence)
{
    FOR_PIXELS (area) {
        const floats mean =
            quotient(LANES_AT(spread_values, x, y), LANES_AT(spread_presence, x, y) + 0x1p-120f);
        LANES_AT(filled, x, y) = LANES_AT(presence, x, y) > 0 ? LANES_AT(values, x, y) : mean;
    }
}

/* By BT.601. A channel's tint is what it has beyond the luma. */
__kernel void find_luma(__global float *pool, struct area area, struct plane luma,
                        struct plane red_tint, struct plane green_tint, struct plane blue_tint,
                        struct plane red, struct plane green, struct plane blue)
{
    FOR_PIXELS (area) {
        const floats r = LANES_AT(red, x, y), g = LANES_AT(green, x, y), b = LANES_AT(blue, x, y);
        const floats grey = g + 0.299f * (r - g) + 0.114f * (b - g);
        LANES_AT(luma, x, y) = grey;
        LANES_AT(red_tint, x, y) = r - grey;
        LANES_AT(green_tint, x, y) = g - grey;
        LANES_AT(blue_tint, x, y) = b - grey;
    }
}
