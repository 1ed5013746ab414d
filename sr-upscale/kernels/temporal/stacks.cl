/* stacks.cl: how the kernels of --temporal reach frames, samples and blocks.
 *
 * A work-item that is for one neighbour has its number as the third dimension. */
#include "layout.h"
#include "sr-upscale/kernels/planes.cl"

/* A sample, from the lowest bit up: x and y in 7 bits each, the weight's root in 6, the residual in
 * 12. */
enum { PLACE_BITS = 7, WEIGHT_SHIFT = 2 * PLACE_BITS, RESIDUAL_SHIFT = 20 };
enum { PLACES = (1 << PLACE_BITS) - 2, FULL_WEIGHT = 63, LARGEST_RESIDUAL = 2047 };
#define RESIDUAL_UNIT (1.0f / 256)

enum { AHEAD = 48 }; /* pixels along a row, for fetch_ahead() */

/* The binomial blur of three rows of three. */
#define BLURRED_ROW(row) ((row)[0] + (row)[2] + 2 * (row)[1])
#define BLURRED(above, middle, below)                                                              \
    ((BLURRED_ROW(above) + BLURRED_ROW(below) + 2 * BLURRED_ROW(middle)) * (1.0f / 16))

INLINE struct plane own_frame(struct plane frames, struct temporal temporal)
{
    return slice_of(frames, temporal.centre, temporal.neighbours + 1);
}

INLINE struct plane frame_of(struct plane frames, int neighbour, struct temporal temporal)
{
    return slice_of(frames, neighbour + (neighbour >= temporal.centre), temporal.neighbours + 1);
}

INLINE struct plane neighbour_frame(struct plane frames, struct temporal temporal)
{
    return frame_of(frames, get_global_id(2), temporal);
}

INLINE struct plane own_samples(struct plane samples, struct temporal temporal)
{
    return slice_of(samples, get_global_id(2), temporal.neighbours);
}

/* Of a stack that has so many `fields` for each neighbour. */
INLINE struct plane field_of(struct plane stack, int neighbour, int field, int fields,
                             struct temporal temporal)
{
    return slice_of(stack, neighbour * fields + field, temporal.neighbours * fields);
}

INLINE struct plane own_field(struct plane stack, int field, int fields, struct temporal temporal)
{
    return field_of(stack, get_global_id(2), field, fields, temporal);
}

typedef float8 __attribute__((aligned(4))) unaligned_row;
#define ROW_AT(pointer) (*(__global unaligned_row *)(pointer))
#define FOR_BLOCKS(area)                                                                           \
    ALONG_ROW (column, (area).right - (area).left, 1)                                              \
        for (int x = (area).left + column, y = (area).top + get_global_id(1), once = 1; once--;)

INLINE float sum_of(float8 row)
{
    const float4 half_row = row.lo + row.hi;
    return half_row.x + half_row.z + (half_row.y + half_row.w);
}

/* A block that sticks out of the page is moved inside. */
INLINE float2 block_corner(int x, int y, struct temporal temporal)
{
    return convert_float2(
        (int2)(GREATER(LESSER(x * MOTION_BLOCK, temporal.width - MOTION_BLOCK), 0),
               GREATER(LESSER(y * MOTION_BLOCK, temporal.height - MOTION_BLOCK), 0)));
}
