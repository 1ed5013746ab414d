/* match.cl: choose the GROUP patches that are filtered with each reference patch.
 *
 * With neighbouring frames, a group is made of bundles of BUNDLE patches: a match in the own frame,
 * then that match moved as the reference moves into each of the other frames that hold it best. */
#include "candidates.cl"
#include "distance.cl"
#include "matches.cl"
#include "ranking.cl"

/* Goes from the middle of a range outward, since the best matches tend to be near. */
INLINE int from_middle(int index, int count)
{
    return count / 2 + (index % 2 ? -(index + 1) / 2 : index / 2);
}

/* `words` is the guide of frame z. A cube's window is one column tall, and has slices instead. */
INLINE_ON_GPU void search(struct ranking *restrict rankings, const struct stack *restrict stack,
                          __global const int *words, struct guide guide, struct planes planes,
                          struct matching matching, int x, int y, int z)
{
    const struct window window = window_at(planes, y, matching.window);
    UNROLL_ON_GPU
    for (int s = 0; s < STACK; s++)
        ranking_start(&rankings[s]);
    const int count =
        CUBES ? matching.window_depth : (window.bottom - window.top + COLUMN - 1) / COLUMN;
    for (int i = 0; i < count; i++) {
        const int dy = window.top + (CUBES ? 0 : COLUMN * from_middle(i, count));
        const int dz = CUBES ? from_middle(i, count) - count / 2 : 0;
        if (CUBES && (z + dz < 0 || z + dz > planes.frames - CUBE))
            continue;
        for (int across = 0; across < matching.window; across++) {
            const int dx = window.left + from_middle(across, matching.window);
            if (matching.skips_columns && dx % 2 && GREATER(dx, -dx) > DENSE_REACH)
                continue;
            uints keys[STACK][COLUMN];
            measure_column(stack, words + dz * guide.size, guide, x + dx, y + dy, keys);
            UNROLL_ON_GPU
            for (int s = 0; s < STACK; s++)
                ranking_add(&rankings[s], keys[s],
                            column_at(planes, window, x, y + s * STEP, dx, dy, dz), matching);
        }
    }
    UNROLL
    for (int s = 0; s < STACK; s++)
        ranking_finish(&rankings[s]);
}

/* Where the references have gone in a frame `apart` from their own; the tracks stay sorted. Of many
 * candidates some resemble the noise, so motion is penalised, and a flat image shows none. For
 * the same reason, a frame past the nearest two must be clearly better to be chosen. */
INLINE_ON_GPU void track_motion(uints tracks[STACK][BUNDLE], const struct stack *restrict stack,
                                __global const int *words, struct guide guide, struct planes planes,
                                struct matching matching, int x, int y, int apart)
{
    const struct window window = window_at(planes, y, MOTION_WINDOW);
    const int frames = GREATER(apart, -apart), penalty = matching.motion_penalty / frames;
    const int handicap = matching.frame_penalty * GREATER(frames - 2, 0);
    uints best[STACK];
    UNROLL
    for (int s = 0; s < STACK; s++)
        best[s] = NO_MATCH;
    for (int dx = window.left; dx < window.right; dx++) {
        uints keys[STACK][COLUMN]; /* one column is as tall as the window */
        measure_column(stack, words, guide, x + dx, y + window.top, keys);
        UNROLL_ON_GPU
        for (int s = 0; s < STACK; s++) {
            const struct column column =
                column_at(planes, window, x, y + s * STEP, dx, window.top, 0);
            UNROLL
            for (int i = 0; i < COLUMN; i++) {
                const uint cost =
                    penalty * (GREATER(dx, -dx) + GREATER(column.dy + i, -column.dy - i));
                const uints key =
                    key_of(keys[s][i] + cost, column, i, TRACK_BITS) | (column.rows >> i & 1) - 1;
                best[s] = LESSER(best[s], key);
            }
        }
    }
    UNROLL
    for (int s = 0; s < STACK; s++) {
        best[s] += best[s] == NO_MATCH
                       ? (uints)0
                       : (uints)(handicap << PLACE_BITS | (apart & 15) << 2 * TRACK_BITS);
        UNROLL
        for (int i = 1; i < BUNDLE; i++)
            order(&tracks[s][i], &best[s]);
    }
}

INLINE_ON_GPU void write_group(__global int *places, const uints best[GROUP],
                               const uints tracks[BUNDLE], struct planes planes, int track_bonus,
                               ints x, int y, int z)
{
    UNROLL
    for (int k = 0; k < GROUP; k++)
        INTS_AT(places + k * LANES) = place_of(k, best, tracks, planes, track_bonus, x, y, z);
}

/* Work-item: LANES stacks of references side by side; dimension 2 is the layer. */
__kernel void match(__global const int *words, struct guide guide, struct planes planes,
                    struct references references, struct matching matching, __global int *matches)
{
    const int column = get_global_id(0) * LANES, row = get_global_id(1) * STACK;
    if (column >= references.columns || row >= references.rows)
        return;
    const int x = references.x + column * STEP, y = references.y + row * STEP;
    const int layer = get_global_id(2);
    const int z =
        CUBES ? LESSER(references.z + layer * STEP, planes.frames - CUBE) : planes.own_frame;
    __global const int *own = words + z * guide.size;
    struct stack stack;
    struct ranking rankings[STACK];
    uints tracks[STACK][BUNDLE];
    load_stack(&stack, own, guide, x, y);
    search(rankings, &stack, own, guide, planes, matching, x, y, z);
    UNROLL
    for (int i = 0; i < STACK * BUNDLE; i++)
        tracks[i / BUNDLE][i % BUNDLE] = NO_MATCH;
    for (int frame = 0; BUNDLE > 1 && frame < planes.frames; frame++)
        if (frame != planes.own_frame)
            track_motion(tracks, &stack, words + frame * guide.size, guide, planes, matching, x, y,
                         frame - planes.own_frame);
    UNROLL
    for (int s = 0; s < STACK; s++) {
        if (row + s < references.rows)
            write_group(matches + match_index(references, column, layer * references.rows + row + s,
                                              GROUP, 0),
                        rankings[s].best, tracks[s], planes, matching.track_bonus,
                        x + STEP * LANE_NUMBERS, y + s * STEP, z);
    }
}
