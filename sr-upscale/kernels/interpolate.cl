/* interpolate.cl: planes of the input's size, read at the pixels of a larger one. */
#include "planes.cl"

/* Where output pixels lie in the input. Lane l lies `across` of the way from column x + picks[l] to
 * the next, and `down` below row y. */
struct input_point {
    int x, y;
    ints picks;
    floats across;
    float down;
};

/* Each lane has exactly its mapped_position(), whichever x the vector starts from. */
INLINE struct input_point input_point_at(struct mapping across, struct mapping down, int x, int y)
{
    const struct position row = mapped_position(down, y);
    const long first = across.start + x * across.step;
    const int column = mapped_position(across, x).pixel;
    const int last = (int)min(across.size - 1 - column, (long)LANES) << 16;
    const ints carries = (int)(first & 0xffff) + LANE_NUMBERS * (int)(across.step & 0xffff) >> 16;
    ints offsets = (int)((first >> 16) - ((long)column << 16)) +
                   LANE_NUMBERS * (int)(across.step >> 16) + carries;
    offsets = GREATER(offsets, 0);
    offsets = LESSER(offsets, last);
    return (struct input_point){ column, row.pixel, offsets >> 16,
                                 to_floats(offsets & 0xffff) * 0x1p-16f, row.fraction * 0x1p-16f };
}

enum bias { TO_GREATER = -1, LINEAR, TO_LESSER };

/* From a to b, in a straight line or staying near one of them for most of the way. */
INLINE floats mix_biased(floats a, floats b, floats fraction, enum bias bias)
{
    const floats from_a = fraction * fraction, from_b = (1 - fraction) * (1 - fraction);
    if (bias != LINEAR)
        fraction = (bias == TO_LESSER ? a < b : a > b) ? from_a * from_a : 1 - from_b * from_b;
    return a + fraction * (b - a);
}

INLINE floats interpolate(__global float *arena, struct plane plane, struct input_point point,
                          enum bias bias)
{
    __global const float *above = AT(plane, point.x, point.y), *below = above + plane.pitch;
    floats sides[2];
    fetch_ahead(below + 48);
    UNROLL
    for (int i = 0; i < 2; i++)
        sides[i] = pick_lanes(
            mix_biased(FLOATS_AT(above + i), FLOATS_AT(below + i), point.down, bias), point.picks);
    return mix_biased(sides[0], sides[1], point.across, bias);
}

/* Each is one instruction: the built-in function on a GPU, and the comparison on a CPU. */
INLINE floats lower(floats a, floats b)
{
    return LANES == 1 ? fmin(a, b) : LESSER(a, b);
}

INLINE floats higher(floats a, floats b)
{
    return LANES == 1 ? fmax(a, b) : GREATER(a, b);
}

INLINE floats between(floats value, floats low, floats high)
{
    return lower(higher(value, low), high);
}

/* The bounds of limit.cl are biased to the tighter side, or a line would get a halo. */
INLINE floats bounded(floats value, __global float *arena, struct plane low, struct plane high,
                      struct input_point point)
{
    return between(value, interpolate(arena, low, point, TO_GREATER),
                   interpolate(arena, high, point, TO_LESSER));
}
