/* candidates.cl: which patches a reference may be matched with, and the keys that rank them.
 *
 * A key is the distance above twelve bits that say where the candidate is, so the smallest keys are
 * the best matches, ties are settled the same way everywhere, and the reference (key 0) comes
 * first. */

#define NO_MATCH 0xffffffffu
#define PLACE_BITS 12
#define DISTANCE(key) ((key) >> PLACE_BITS)

/* A match's place is dy and dx in six bits each, and a track's the frame, dy and dx in four. */
#define MATCH_BITS 6
#define TRACK_BITS 4

/* The signed field number `index`, from the right. */
INLINE ints field(uints key, int bits, int index)
{
    return as_ints(key << (32 - bits * (index + 1))) >> (32 - bits);
}

/* A square of displacements from -(side / 2), less the rows that no reference of a stack can use.
 */
struct window {
    int left, right, top, bottom;
};

INLINE struct window window_at(struct planes planes, int y, int side)
{
    return (struct window){ -(side / 2), side - side / 2,
                            GREATER(-(side / 2), -y - (STACK - 1) * STEP),
                            LESSER(side - side / 2, planes.height - PATCH + 1 - y) };
}

/* A column of candidates for one reference. */
struct column {
    int dx, dy;  /* of the top one */
    uint rows;   /* a bit for each that lies in the window and in the planes */
    ints inside; /* whether its sides do */
};

INLINE struct column column_at(struct planes planes, struct window window, int x, int y, int dx,
                               int dy)
{
    const int first = GREATER(-y - dy, 0);
    const int end = LESSER(LESSER(window.bottom, planes.height - PATCH + 1 - y) - dy, COLUMN);
    return (struct column){ dx, dy, end > first ? (1 << end) - (1 << first) : 0,
                            as_uints(x + dx + STEP * LANE_NUMBERS) <=
                                (uint)(planes.width - PATCH) };
}

INLINE uints key_of(uints distance, struct column column, int i, int bits)
{
    const uint mask = (1 << bits) - 1, place = (column.dy + i & mask) << bits | column.dx & mask;
    return distance << PLACE_BITS | place | (column.inside ? (uints)0 : (uints)NO_MATCH);
}

/* Patches that overlap share noise, so a group of them averages out less than it seems to. */
INLINE uint overlap_cost(int dx, int dy, int penalty)
{
    const int shared = GREATER(PATCH - GREATER(dx, -dx), 0) * GREATER(PATCH - GREATER(dy, -dy), 0);
    return (uint)(penalty * (shared % PATCH_AREA)) / PATCH_AREA;
}
