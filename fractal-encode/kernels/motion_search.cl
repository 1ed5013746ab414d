/* motion_search.cl: a motion vector for each 16x16 block of the first plane, by SAD.
 *
 * A block starts from the best of its square's coarse vector, no motion, and the vectors around it
 * in the frame before. It then steps to the best of its eight neighbours, in ever smaller steps. */
#include "analysis.h"
#include "reference.cl"
#include "square.cl"
#include "vectors.cl"

struct motion_search {
    int coarse_key, keys[4];
    int2 vectors[4];
};

INLINE int field_index(struct frac_plane plane, int x, int y)
{
    return BOUNDED(y, 0, plane.rows - 1) / MOTION_BLOCK * (plane.stride / MOTION_BLOCK) +
           BOUNDED(x, 0, plane.stride - 1) / MOTION_BLOCK;
}

INLINE int2 field_vector(__global const short2 *field, struct frac_plane plane, int x, int y)
{
    return convert_int2(field[field_index(plane, x, y)]);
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

/* Matches the square at level 2, where it is 8x8, within `radius`. Short vectors win ties. */
INLINE void search_coarsely(SHARED int *key, struct square square, __global const pixel *source,
                            __global const pixel *reference, int radius)
{
    const int stride = square.plane.stride / 4, x = square.x / 4, y = square.y / 4;
    const int left = GREATER(-radius, -x), top = GREATER(-radius, -y);
    const int columns = LESSER(radius, stride - 8 - x) - left + 1;
    const int rows = LESSER(radius, square.plane.rows / 4 - 8 - y) - top + 1;
    pixel16 block[4];
    UNROLL
    for (int i = 0; i < 4; i++)
        block[i] = (pixel16)(half_span_at(source + (y + 2 * i) * stride + x),
                             half_span_at(source + (y + 2 * i + 1) * stride + x));
    int best = INT_MAX;
    for (int dy = top + LOCAL_ID / 16; dy < top + rows; dy += GREATER(WORK_GROUP_SIZE / 16, 1)) {
        for (int dx = left + LOCAL_ID % 16; dx < left + columns;
             dx += LESSER(WORK_GROUP_SIZE, 16)) {
            __global const pixel *moved = reference + (y + dy) * stride + x + dx;
            wide4 sum = 0;
            UNROLL
            for (int i = 0; i < 4; i++)
                sum += distances(block[i], (pixel16)(half_span_at(moved + 2 * i * stride),
                                                     half_span_at(moved + (2 * i + 1) * stride)));
            /* A key has 19 bits for the cost. */
            const int cost =
                (total4(sum) >> EXTRA_BITS / 2) + 2 * (MAGNITUDE(int, dx) + MAGNITUDE(int, dy));
            best = LESSER(best, cost << 12 | (dy + 32) << 6 | (dx + 32));
        }
    }
    ATOMIC_MIN(*key, best);
}

/* The eight neighbours; those along the axes come first, and so win ties. */
INLINE int2 direction(int i)
{
    return (int2)((0x2258 >> 2 * i & 3) - 1, (0x0a85 >> 2 * i & 3) - 1);
}

/* The i-th of the eight vectors that the block at (x, y) tries in a round. A step of 0 is the
 * first round, for which `centre` is the coarse vector. */
INLINE int2 trial_vector(__global const short2 *before, struct frac_plane plane, int x, int y,
                         int2 centre, int step, int i)
{
    if (step > 0)
        return BOUNDED(centre + step * direction(i), -LONGEST_VECTOR, LONGEST_VECTOR);
    if (i < 2 || !before)
        return i ? centre : (int2)0;
    const int2 away = i == 2 ? (int2)0 : MOTION_BLOCK * direction(i - 3);
    return field_vector(before, plane, x + away.x, y + away.y);
}

/* search_motion: `before` is the field of the frame before, or null.
 * Work-group: a square, by blocks and trials. */
__kernel void search_motion(struct frac_shape shape, __global const pixel *source,
                            __global const pixel *pyramid, __global const pixel *reference,
                            __global const pixel *reference_pyramid, __global const short2 *before,
                            struct motion_effort effort, __global short2 *field)
{
    SHARED struct motion_search state;
    TAKE_SQUARE(square, shape);
    prefetch_square(source, square);
    prefetch_reference(reference, square);
    const struct frac_plane plane = square.plane;
    const int level = level_start(picture_samples(shape), 0, 2);
    FOR_WORK_GROUP (i, 1)
        state.coarse_key = INT_MAX;
    LOCAL_BARRIER();
    search_coarsely(&state.coarse_key, square, pyramid + level, reference_pyramid + level,
                    effort.radius);
    LOCAL_BARRIER();
    FOR_WORK_GROUP (block, 4) {
        state.vectors[block] =
            16 * ((int2)(state.coarse_key & 63, state.coarse_key >> 6 & 63) - 32);
        state.keys[block] = INT_MAX;
    }
    /* A key is SAD << 4 | 1 + the trial, or 0 there for the vector that the block has. */
    for (int steps = effort.steps << 4; steps; steps >>= 4) {
        LOCAL_BARRIER();
        FOR_WORK_GROUP (i, 32) {
            const int block = i / 8;
            const int x = square.x + block % 2 * MOTION_BLOCK,
                      y = square.y + block / 2 * MOTION_BLOCK;
            const int2 vector =
                trial_vector(before, plane, x, y, state.vectors[block], steps & 15, i % 8);
            const int distance = moved_distance(source + sample_index(plane, x, y), plane.stride,
                                                reference, moved_indices(plane, x, y, vector));
            ATOMIC_MIN(state.keys[block], distance << 4 | (1 + i % 8));
        }
        LOCAL_BARRIER();
        FOR_WORK_GROUP (block, 4) {
            const int x = square.x + block % 2 * MOTION_BLOCK,
                      y = square.y + block / 2 * MOTION_BLOCK;
            const int trial = state.keys[block] & 15;
            if (trial)
                state.vectors[block] =
                    trial_vector(before, plane, x, y, state.vectors[block], steps & 15, trial - 1);
            state.keys[block] &= ~15;
            field[field_index(plane, x, y)] = convert_short2(state.vectors[block]);
        }
    }
    LOCAL_BARRIER();
}
