/* motion_search.cl: a vector to each reference for each 16x16 block of the first plane, by SAD.
 *
 * Windows of 8x8 are matched down the pyramid: around the square at level 3, the square itself at
 * level 2, and each block at level 1. At full size a block then measures its vector and four
 * around it, and goes to where they put the minimum. */
#include "fractal-encode/kernels/analysis.h"
#include "fractal-encode/kernels/reference.cl"
#include "fractal-encode/kernels/square.cl"
#include "fractal-encode/kernels/vectors.cl"

enum { WINDOW = 8, SQUARE_RADIUS = 2, PROBES = 5 };

struct motion_search {
    int wide_key, square_keys[2], block_keys[4], distances[4][PROBES];
    int2 vectors[4];
};

struct pyramids {
    __global const pixel *source, *reference;
    struct frac_plane plane;
    int samples;
};

INLINE int found_index(struct frac_plane plane, int x, int y)
{
    return 2 * (y / MOTION_BLOCK * (plane.stride / MOTION_BLOCK) + x / MOTION_BLOCK);
}

INLINE_ON_GPU int moved_distance(__global const pixel *block, int stride,
                                 __global const pixel *reference, int2 at)
{
    wide4 sum = 0;
    UNROLL_BY_4
    for (int y = 0; y < MOTION_BLOCK; y++)
        sum += distances(ALIGNED(pixel16, block + y * stride),
                         moved_span(reference, at, y * (stride + 2 * MARGIN)));
    return total4(sum);
}

INLINE pixel16 two_rows(__global const pixel *samples, int stride)
{
    return (pixel16)(half_span_at(samples), half_span_at(samples + stride));
}

/* A key is a cost of 19 bits, and the offset from the centre of the search. */
INLINE int2 offset_of(int key)
{
    return key == INT_MAX ? (int2)0 : (int2)(key & 63, key >> 6 & 63) - 32;
}

/* Matches the window around `middle`, within `radius` of `centre`; those two count samples of the
 * level. A window that would leave either picture is moved inwards. */
INLINE_ON_GPU void match_window(SHARED int *key, const struct pyramids *in, int level, int2 middle,
                                int2 centre, int radius)
{
    const int stride = in->plane.stride >> level, start = level_start(in->samples, 0, level);
    const int2 last = (int2)(stride, in->plane.rows >> level) - WINDOW;
    if (last.x < 0 || last.y < 0)
        return;
    const int2 at =
        BOUNDED(BOUNDED((middle >> level) - WINDOW / 2, -centre, last - centre), (int2)0, last);
    const int2 least = GREATER((int2)(-radius), -at - centre);
    const int2 most = LESSER((int2)radius, last - at - centre);
    pixel16 window[WINDOW / 2];
    UNROLL
    for (int i = 0; i < WINDOW / 2; i++)
        window[i] = two_rows(in->source + start + (at.y + 2 * i) * stride + at.x, stride);
    const int corner = start + (at.y + centre.y) * stride + at.x + centre.x;
    int best = INT_MAX;
    for (int dy = least.y + LOCAL_ID / 8; dy <= most.y; dy += GREATER(WORK_GROUP_SIZE / 8, 1)) {
        for (int dx = least.x + LOCAL_ID % 8; dx <= most.x; dx += LESSER(WORK_GROUP_SIZE, 8)) {
            __global const pixel *moved = in->reference + (corner + dy * stride + dx);
            wide4 sum = 0;
            UNROLL
            for (int i = 0; i < WINDOW / 2; i++)
                sum += distances(window[i], two_rows(moved + 2 * i * stride, stride));
            const int cost =
                (total4(sum) >> EXTRA_BITS / 2) + 4 * (MAGNITUDE(int, dx) + MAGNITUDE(int, dy));
            best = LESSER(best, cost << 12 | (dy + 32) << 6 | (dx + 32));
        }
    }
    ATOMIC_MIN(*key, best);
}

/* Returns the square's vector, in samples of level 1. Motion that is wide of the square's own would
 * mislead it, so it looks around no motion too. */
INLINE int2 match_square(SHARED struct motion_search *state, const struct pyramids *in, int2 middle,
                         int radius)
{
    match_window(&state->wide_key, in, 3, middle, 0, radius);
    LOCAL_BARRIER();
    const int2 far = 2 * offset_of(state->wide_key);
    match_window(&state->square_keys[0], in, 2, middle, 0, SQUARE_RADIUS);
    if (far.x | far.y)
        match_window(&state->square_keys[1], in, 2, middle, far, SQUARE_RADIUS);
    LOCAL_BARRIER();
    const bool is_far = state->square_keys[1] < state->square_keys[0];
    return 2 * (offset_of(state->square_keys[is_far]) + (is_far ? far : (int2)0));
}

/* The eight neighbours; those along the axes come first, and so win ties. */
INLINE int2 direction(int i)
{
    return (int2)((0x2258 >> 2 * i & 3) - 1, (0x0a85 >> 2 * i & 3) - 1);
}

/* The i-th vector that a block measures in a round. A step of 0 is the first round, which has those
 * of the square's four blocks, its own first, and no motion. */
INLINE int2 probe_vector(SHARED const struct motion_search *state, int2 coarse, int block, int step,
                         int i)
{
    const int2 vector = step    ? state->vectors[block] + (i < 4 ? step * direction(i) : (int2)0)
                        : i < 4 ? 8 * (coarse + offset_of(state->block_keys[block ^ i]))
                                : (int2)0;
    return BOUNDED(vector, -LONGEST_LATER_VECTOR, LONGEST_LATER_VECTOR);
}

/* Where a V through three distances has its tip, up to a step from the middle one. */
INLINE int tip_of(int before, int middle, int after, int step)
{
    const int slope = GREATER(before, after) - middle, lean = before - after;
    const int size =
        slope > 0 ? LESSER((step * MAGNITUDE(int, lean) + slope) / (2 * slope), step) : 0;
    return lean < 0 ? -size : size;
}

INLINE int2 next_vector(SHARED const struct motion_search *state, int2 coarse, int block, int step)
{
    SHARED const int *distances = state->distances[block];
    if (step)
        return BOUNDED(state->vectors[block] +
                           (int2)(tip_of(distances[0], distances[4], distances[1], step),
                                  tip_of(distances[2], distances[4], distances[3], step)),
                       -LONGEST_LATER_VECTOR, LONGEST_LATER_VECTOR);
    int best = 0;
    for (int i = 1; i < PROBES; i++)
        best = distances[i] < distances[best] ? i : best;
    return probe_vector(state, coarse, block, 0, best);
}

/* search_motion: dimension 2 counts the sides. Work-group: a square, by blocks and trials. */
__kernel void search_motion(struct frac_shape shape, __global const pixel *source,
                            __global const pixel *pyramid, __global const pixel *earlier,
                            __global const pixel *earlier_pyramid, __global const pixel *later,
                            __global const pixel *later_pyramid, struct motion_effort effort,
                            __global short2 *found)
{
    SHARED struct motion_search state;
    const int side = get_group_id(2);
    const struct square square = square_at(shape, 0, get_group_id(0), get_group_id(1));
    const struct frac_plane plane = square.plane;
    const struct pyramids in = { pyramid, side ? later_pyramid : earlier_pyramid, plane,
                                 picture_samples(shape) };
    __global const pixel *reference = side ? later : earlier;
    const int2 corner = (int2)(square.x, square.y);
    prefetch_square(source, square);
    prefetch_reference(reference, square);
    FOR_WORK_GROUP (i, 4)
        state.wide_key = state.square_keys[i % 2] = state.block_keys[i] = INT_MAX;
    LOCAL_BARRIER();
    const int2 coarse = match_square(&state, &in, corner + SQUARE / 2, effort.radius);
    for (int block = 0; block < 4; block++)
        match_window(&state.block_keys[block], &in, 1,
                     corner + MOTION_BLOCK * (int2)(block % 2, block / 2) + MOTION_BLOCK / 2,
                     coarse, effort.block_radius);
    for (int steps = effort.steps << 4; steps; steps >>= 4) {
        const int step = steps & 15;
        LOCAL_BARRIER();
        FOR_WORK_GROUP (i, 4 * PROBES) {
            const int block = i / PROBES, probe = i % PROBES;
            const int2 at = corner + MOTION_BLOCK * (int2)(block % 2, block / 2);
            const int2 vector = probe_vector(&state, coarse, block, step, probe);
            const int2 change = vector - probe_vector(&state, coarse, block, 0, 0);
            state.distances[block][probe] =
                step || !probe || (change.x | change.y)
                    ? moved_distance(source + sample_index(plane, at.x, at.y), plane.stride,
                                     reference, moved_indices(plane, at.x, at.y, vector.xyxy).lo)
                    : INT_MAX;
        }
        LOCAL_BARRIER();
        FOR_WORK_GROUP (block, 4) {
            const int2 at = corner + MOTION_BLOCK * (int2)(block % 2, block / 2);
            state.vectors[block] = next_vector(&state, coarse, block, step);
            found[found_index(plane, at.x, at.y) + side] = convert_short2(state.vectors[block]);
        }
    }
    LOCAL_BARRIER();
}
