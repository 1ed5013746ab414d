/* candidates.cl: which patches a reference may be matched with, and the keys that rank them.
 *
 * A key is the distance above twelve bits that say where the candidate is, so the smallest keys are
 * the best matches, ties are settled the same way everywhere, and the reference (key 0) comes
 * first. */
#include "distance.cl"

#ifndef PRESELECTS
#define PRESELECTS 0
#endif

#define NO_MATCH 0xffffffffu
#define PLACE_BITS 12
#define DISTANCE(key) ((key) >> PLACE_BITS)

/* A match's place is dy and dx in six bits each, and a track's the frame, dy and dx in four. A
 * cube's is like a track's. */
#define MATCH_BITS (CUBES ? 4 : 6)
#define TRACK_BITS 4

/* The signed field number `index`, from the right. */
INLINE ints field(uints key, int bits, int index)
{
    return as_ints(key << (32 - bits * (index + 1))) >> (32 - bits);
}

/* A square of displacements from -(side / 2), less the rows that no reference of a stack can use.
 * Preselection keeps the top ones, since its columns must not depend on the tile. */
struct window {
    int left, right, top, bottom;
};

INLINE struct window window_at(struct planes planes, int y, int side)
{
    return (struct window){ -(side / 2), side - side / 2,
                            PRESELECTS ? -(side / 2)
                                       : GREATER(-(side / 2), -y - (STACK - 1) * STEP),
                            LESSER(side - side / 2, planes.height - PATCH_SIDE + 1 - y) };
}

/* A column of candidates for one reference. */
struct column {
    int dx, dy, dz; /* of the top one */
    uint rows;      /* a bit for each that lies in the window and in the planes */
    ints inside;    /* whether its sides do */
};

INLINE struct column column_at(struct planes planes, struct window window, int x, int y, int dx,
                               int dy, int dz)
{
    const int first = GREATER(-y - dy, 0);
    const int end = LESSER(LESSER(window.bottom, planes.height - PATCH_SIDE + 1 - y) - dy, COLUMN);
    return (struct column){ dx, dy, dz, end > first ? (1 << end) - (1 << first) : 0,
                            as_uints(x + dx + STEP * LANE_NUMBERS) <=
                                (uint)(planes.width - PATCH_SIDE) };
}

INLINE uints key_of(uints distance, struct column column, int i, int bits)
{
    const uint mask = (1 << bits) - 1;
    const uint place =
        (column.dz & mask) << 2 * bits | (column.dy + i & mask) << bits | column.dx & mask;
    return distance << PLACE_BITS | place | (column.inside ? (uints)0 : (uints)NO_MATCH);
}

INLINE int overlap(int displacement)
{
    return GREATER(PATCH_SIDE - GREATER(displacement, -displacement), 0);
}

INLINE bool has_costs(struct column column, struct matching matching)
{
    return CUBES || (matching.overlap_penalty && overlap(column.dx) > 0 && column.dy < PATCH &&
                     column.dy + COLUMN > 1 - PATCH);
}

/* Patches that overlap share noise, so a group of them averages out less than it seems to. And of
 * the many cubes far away, some resemble only the noise. */
INLINE uint cost_of(struct column column, int i, struct matching matching)
{
    const int dx = column.dx, dy = column.dy + i, dz = column.dz;
    const int shared = overlap(dx) * overlap(dy) * (CUBES ? overlap(dz) : 1);
    return (uint)(matching.overlap_penalty * (shared % PATCH_AREA)) / PATCH_AREA +
           (CUBES ? matching.motion_penalty * (dx * dx + dy * dy + dz * dz) : 0);
}

/* Where patch k of the group of the reference at (x, y) in `own_frame` lies in the first channel's
 * planes. Where there are too few candidates, the reference fills the group. */
INLINE ints place_of(int k, const uints best[GROUP], const uints tracks[BUNDLE],
                     struct planes planes, int track_bonus, ints x, int y, int own_frame)
{
    /* A track that is much worse than a further match of the own frame, as across a cut, or
     * that leads out of the planes, gives way to that match. */
    const uints head = best[k / BUNDLE], track = k % BUNDLE ? tracks[k % BUNDLE] : (uints)0;
    const uints further = best[k % BUNDLE * (GROUP / BUNDLE) + k / BUNDLE];
    ints to_x = x + field(head, MATCH_BITS, 0) + field(track, TRACK_BITS, 0);
    ints to_y = y + field(head, MATCH_BITS, 1) + field(track, TRACK_BITS, 1);
    const ints follows = k % BUNDLE == 0 ? (ints)0
                                         : (head != NO_MATCH) & (track != NO_MATCH) &
                                               (DISTANCE(track) < DISTANCE(further) + track_bonus) &
                                               (as_uints(to_x) <= (uint)(planes.width - PATCH)) &
                                               (as_uints(to_y) <= (uint)(planes.height - PATCH));
    const uints spare = further == NO_MATCH ? (uints)0 : further;
    to_x = follows ? to_x : x + field(spare, MATCH_BITS, 0);
    to_y = follows ? to_y : y + field(spare, MATCH_BITS, 1);
    const ints frame = own_frame + (CUBES     ? field(spare, MATCH_BITS, 2)
                                    : follows ? field(track, TRACK_BITS, 2)
                                              : (ints)0);
    return frame * planes.size + to_y * planes.pitch + to_x;
}
