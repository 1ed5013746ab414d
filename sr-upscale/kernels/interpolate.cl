/* interpolate.cl: planes of the input's size, read at the pixels of a larger one. */
#include "planes.cl"

/* Lane l lies `across` of the way from column x + picks[l] to the next, and `down` below row y. */
struct spot {
    int x, y;
    ints picks;
    floats across;
    float down;
};

/* Each lane has exactly its mapped_position(), whichever x the vector starts from. */
INLINE struct spot spot_at(struct mapping across, struct mapping down, int x, int y)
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
    return (struct spot){ column, row.pixel, offsets >> 16, to_floats(offsets & 0xffff) * 0x1p-16f,
                          row.fraction * 0x1p-16f };
}

enum leaning { TO_GREATER = -1, LINEAR, TO_LESSER };

/* From a to b, in a straight line or staying near one of them for most of the way. */
INLINE floats lean(floats a, floats b, floats way, enum leaning leaning)
{
    const floats gone = way * way, left = (1 - way) * (1 - way);
    if (leaning != LINEAR)
        way = (leaning == TO_LESSER ? a < b : a > b) ? gone * gone : 1 - left * left;
    return a + way * (b - a);
}

INLINE floats interpolate(__global float *pool, struct plane plane, struct spot spot,
                          enum leaning leaning)
{
    __global const float *above = AT(plane, spot.x, spot.y), *below = above + plane.pitch;
    floats sides[2];
    UNROLL
    for (int i = 0; i < 2; i++)
        sides[i] = pick_lanes(lean(FLOATS_AT(above + i), FLOATS_AT(below + i), spot.down, leaning),
                              spot.picks);
    return lean(sides[0], sides[1], spot.across, leaning);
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

/* The bounds of limit.cl lean to the tighter side, or a line would leave room for its own echo. */
INLINE floats bounded(floats value, __global float *pool, struct plane low, struct plane high,
                      struct spot spot)
{
    return between(value, interpolate(pool, low, spot, TO_GREATER),
                   interpolate(pool, high, spot, TO_LESSER));
}
