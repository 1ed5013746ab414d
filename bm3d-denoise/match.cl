/* match.cl: choose the GROUP patches that are filtered with each reference patch.
 *
 * A key is min(distance, 65534) above the frame and the displacement, so the smallest keys are the
 * best matches, ties are settled the same way everywhere, and the reference (key 0) comes first.
 *
 * With neighbouring frames, a group is made of bundles of BUNDLE patches: a match in the own frame,
 * then that match moved as the reference moves into each of the other frames that hold it best. */

#define NO_MATCH 0xffffffffu
#define DISTANCE(key) ((key) >> 16)

INLINE ints signed_field(uints key, int lowest_bit, int bits)
{
    return as_ints(key << (32 - lowest_bit - bits)) >> (32 - bits);
}

#define KEY_DX(key) signed_field(key, 0, 6)
#define KEY_DY(key) signed_field(key, 6, 6)
#define KEY_FRAME(key) signed_field(key, 12, 4)

/* A square of displacements from -(side / 2), cut to the rows of the planes. */
struct window {
    int left, right, top, bottom;
};

INLINE struct window window_at(struct planes planes, int y, int side)
{
    return (struct window){ -(side / 2), side - side / 2, GREATER(-(side / 2), -y),
                            LESSER(side - side / 2, planes.height - PATCH + 1 - y) };
}

/* Turns a column's distances into keys. */
INLINE void label(uints keys[COLUMN], struct planes planes, struct window window, int x, int dx,
                  int dy)
{
    const uints left = as_uints(x + dx + STEP * LANE_NUMBERS);
    const uints column = left > (uint)(planes.width - PATCH) ? (uints)NO_MATCH : (uints)(dx & 63);
    UNROLL
    for (int i = 0; i < COLUMN; i++) {
        const uint row = dy + i < window.bottom ? (dy + i & 63) << 6 : NO_MATCH;
        keys[i] = LESSER(keys[i], 0xfffeu) << 16 | column | row;
    }
}

/* Patches that overlap share noise, so a group of them averages out less than it seems to. */
INLINE void penalise_overlap(uints distances[COLUMN], int dx, int dy, int penalty)
{
    const int per_row = penalty * (PATCH - GREATER(dx, -dx));
    UNROLL
    for (int i = 0; i < COLUMN; i++) {
        const int y = dy + i, rows = GREATER(PATCH - GREATER(y, -y), 0);
        distances[i] += (dx | y) ? per_row * rows / PATCH_AREA : 0;
    }
}

INLINE_ON_GPU void search(uints *restrict best, const struct reference *restrict reference,
                          __global const int *words, struct guide guide, struct planes planes,
                          struct matching matching, int x, int y)
{
    const struct window window = window_at(planes, y, matching.window);
    UNROLL
    for (int k = 0; k < GROUP; k++)
        best[k] = NO_MATCH;
    for (int dy = window.top; dy < window.bottom; dy += COLUMN) {
        for (int dx = window.left; dx < window.right; dx++) {
            uints keys[COLUMN];
            measure_column(reference, words, guide, x + dx, y + dy, keys);
            if (dx > -PATCH && dx < PATCH && dy < PATCH && dy + COLUMN > -PATCH)
                penalise_overlap(keys, dx, dy, matching.overlap_penalty);
            label(keys, planes, window, x, dx, dy);
            keep_best(best, keys);
        }
    }
}

/* Where the reference has gone in a frame `apart` from its own. Of many candidates some resemble
 * its noise, so motion has a price, and where the image is flat there is none. */
INLINE_ON_GPU uints follow(const struct reference *restrict reference, __global const int *words,
                           struct guide guide, struct planes planes, struct matching matching,
                           int x, int y, int apart)
{
    const struct window window = window_at(planes, y, matching.motion_window);
    const int price = matching.motion_penalty / GREATER(apart, -apart);
    uints best = NO_MATCH;
    for (int dy = window.top; dy < window.bottom; dy += COLUMN) {
        for (int dx = window.left; dx < window.right; dx++) {
            uints keys[COLUMN];
            measure_column(reference, words, guide, x + dx, y + dy, keys);
            UNROLL
            for (int i = 0; i < COLUMN; i++)
                keys[i] += price * (GREATER(dx, -dx) + GREATER(dy + i, -dy - i));
            label(keys, planes, window, x, dx, dy);
            UNROLL
            for (int i = 0; i < COLUMN; i++)
                best = LESSER(best, keys[i]);
        }
    }
    return best | (apart & 15) << 12;
}

/* Work-item: LANES references side by side. Writes where each patch of their groups lies in the
 * first channel's planes. Where there are too few candidates, the reference fills the group. */
__kernel void match(__global const int *words, struct guide guide, struct planes planes,
                    struct references references, struct matching matching, __global int *matches)
{
    const int column = get_global_id(0) * LANES, row = get_global_id(1);
    if (column >= references.columns || row >= references.rows)
        return;
    const int x = references.x + column * STEP, y = references.y + row * STEP;
    __global const int *own = words + planes.own_frame * guide.size;
    struct reference reference;
    load_reference(&reference, own, guide, x, y);
    uints best[GROUP], tracks[BUNDLE];
    search(best, &reference, own, guide, planes, matching, x, y);
    UNROLL
    for (int i = 0; i < BUNDLE; i++)
        tracks[i] = i ? NO_MATCH : 0;
    for (int frame = 0; BUNDLE > 1 && frame < planes.frames; frame++) {
        if (frame == planes.own_frame)
            continue;
        uints track = follow(&reference, words + frame * guide.size, guide, planes, matching, x, y,
                             frame - planes.own_frame);
        UNROLL
        for (int i = 1; i < BUNDLE; i++)
            order(&tracks[i], &track);
    }

    UNROLL
    for (int k = 0; k < GROUP; k++) {
        /* A track that is much worse than a further match of the own frame, as across a cut, or
         * that leads out of the planes, gives way to that match. */
        const uints head = best[k / BUNDLE], track = tracks[k % BUNDLE];
        const uints further = best[k % BUNDLE * (GROUP / BUNDLE) + k / BUNDLE];
        ints to_x = x + STEP * LANE_NUMBERS + KEY_DX(head) + KEY_DX(track);
        ints to_y = y + KEY_DY(head) + KEY_DY(track);
        const ints follows = (head != NO_MATCH) & (track != NO_MATCH) &
                             (DISTANCE(track) < DISTANCE(further) + matching.track_bonus) &
                             (as_uints(to_x) <= (uint)(planes.width - PATCH)) &
                             (as_uints(to_y) <= (uint)(planes.height - PATCH));
        const uints spare = further == NO_MATCH ? (uints)0 : further;
        to_x = follows ? to_x : x + STEP * LANE_NUMBERS + KEY_DX(spare);
        to_y = follows ? to_y : y + KEY_DY(spare);
        const ints frame = planes.own_frame + (follows ? KEY_FRAME(track) : (ints)0);
        INTS_AT(matches + match_index(references, column, row, GROUP, k)) =
            frame * planes.size + to_y * planes.pitch + to_x;
    }
}
