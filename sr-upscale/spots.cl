/* spots.cl: planes of the input's size, read at the output's pixels. */

/* Lane l lies `across` of the way from column x + picks[l] to the next, and `down` below row y. */
struct spot {
    int x, y;
    ints picks;
    floats across;
    float down;
};

/* Positions are counted from an anchor that is the same in every tile. */
INLINE struct spot spot_at(struct mapping across, struct mapping down, int x, int y)
{
    const long row = mapped_position(down, y), first = (across.start + x * across.step) >> 16;
    const int column = (int)(mapped_position(across, x) >> 16);
    const int last = (int)min(across.size - 1 - column, (long)LANES) << 16;
    ints offsets = (int)(first - ((long)column << 16)) + LANE_NUMBERS * (int)(across.step >> 16);
    offsets = GREATER(offsets, 0);
    offsets = LESSER(offsets, last);
    return (struct spot){ column, (int)(row >> 16), offsets >> 16,
                          to_floats(offsets & 0xffff) * 0x1p-16f, (int)(row & 0xffff) * 0x1p-16f };
}

INLINE floats interpolate(__global float *pool, struct plane plane, struct spot spot)
{
    floats sides[2];
    UNROLL
    for (int i = 0; i < 2; i++) {
        const floats above = LANES_AT(plane, spot.x + i, spot.y),
                     below = LANES_AT(plane, spot.x + i, spot.y + 1);
        sides[i] = pick_lanes(above + spot.down * (below - above), spot.picks);
    }
    return sides[0] + spot.across * (sides[1] - sides[0]);
}

INLINE floats between(floats value, floats low, floats high)
{
    const floats raised = GREATER(value, low);
    return LESSER(raised, high);
}
