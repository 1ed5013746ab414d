/* inputs.cl: hole filling and luma, which come before the enlargement. Work-item: along a row. */
#include "planes.cl"

/* A pixel with no data takes the mean of those that have some, the nearest counting most. */
__kernel void fill_holes(__global float *arena, struct area area, struct plane filled,
                         struct plane values, struct plane validity, struct plane smooth_values,
                         struct plane smooth_validity)
{
    FOR_PIXELS (area) {
        const floats mean =
            quotient(LANES_AT(smooth_values, x, y), LANES_AT(smooth_validity, x, y) + 0x1p-120f);
        LANES_AT(filled, x, y) = LANES_AT(validity, x, y) > 0 ? LANES_AT(values, x, y) : mean;
    }
}

/* By BT.601. Each colour difference is a channel minus the luma. */
__kernel void find_luma(__global float *arena, struct area area, struct plane luma,
                        struct plane red_difference, struct plane green_difference,
                        struct plane blue_difference, struct plane red, struct plane green,
                        struct plane blue)
{
    FOR_PIXELS (area) {
        const floats r = LANES_AT(red, x, y), g = LANES_AT(green, x, y), b = LANES_AT(blue, x, y);
        const floats grey = g + 0.299f * (r - g) + 0.114f * (b - g);
        LANES_AT(luma, x, y) = grey;
        LANES_AT(red_difference, x, y) = r - grey;
        LANES_AT(green_difference, x, y) = g - grey;
        LANES_AT(blue_difference, x, y) = b - grey;
    }
}
