/* inputs.cl: what is made of the channels before they are enlarged. Work-item: along a row. */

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

/* By BT.601. */
__kernel void find_luma(__global float *pool, struct area area, struct plane luma, struct plane red,
                        struct plane green, struct plane blue)
{
    FOR_PIXELS (area) {
        const floats base = LANES_AT(green, x, y);
        LANES_AT(luma, x, y) =
            base + 0.299f * (LANES_AT(red, x, y) - base) + 0.114f * (LANES_AT(blue, x, y) - base);
    }
}
