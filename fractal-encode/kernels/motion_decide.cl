/* motion_decide.cl: gives each node from 8x8 up the vector of least rate-distortion cost.
 *
 * The candidates are the vectors found in and around the square, which evens out the field. They
 * are the elements of an int16. */
#include "motion_search.cl"
#include "nodes.cl"
#include "reference.cl"
#include "square.cl"
#include "vectors.cl"

enum { PAIRS = 8, MOVING_NODES = NODES - 64 };

struct candidates {
    int16 x, y, is_new;
    wide16 errors[MOVING_NODES];
};

#define CANDIDATE(vector, i) (((SHARED int *)&(vector))[i])
#define CANDIDATE_ERROR(vector, i) (((SHARED wide *)&(vector))[i])

/* The square's four blocks, the four to its left and above, the four to its right and below, and no
 * motion. */
INLINE int2 candidate_vector(__global const short2 *field, struct square square, int i)
{
    if (i >= 12)
        return 0;
    const int along = i % 2, across = i < 4 ? i / 2 : i < 8 ? -1 : 2;
    const int2 at = i < 4 || i & 2 ? (int2)(along, across) : (int2)(across, along);
    return field_vector(field, square.plane, square.x + at.x * MOTION_BLOCK,
                        square.y + at.y * MOTION_BLOCK);
}

/* The squared errors of two units side by side, at a place that moved_indices() gave. */
INLINE wide2 moved_errors(__global const pixel *source, int stride, __global const pixel *reference,
                          int2 at)
{
    __global const pixel *a = reference + at.x, *b = reference + at.y;
    wide8 squares = 0;
    UNROLL
    for (int row = 0; row < UNIT; row++) {
        const diff16 differences =
            widened(ALIGNED(pixel16, source)) - widened(averaged(span_at(a), span_at(b)));
        squares += pair_products(differences, differences);
        source += stride;
        a += stride + 2 * MARGIN;
        b += stride + 2 * MARGIN;
    }
    const wide4 halves = squares.s0145 + squares.s2367;
    return halves.even + halves.odd;
}

/* What the coder is likely to predict for a block. */
INLINE int2 predicted_vector(__global const short2 *field, struct frac_plane plane, int x, int y)
{
    const int2 a = field_vector(field, plane, x - 1, y), b = field_vector(field, plane, x, y - 1),
               c = field_vector(field, plane, x - 1, y - 1);
    return BOUNDED(c, LESSER(a, b), GREATER(a, b));
}

/* The lengths of Exp-Golomb codes, from the exponents of floats. */
INLINE int16 signed_bits(int16 values)
{
    return 2 * (as_int16(CONVERT(float16, 2 * MAGNITUDE(int16, values) + 1)) >> 23) - 253;
}

INLINE void choose_candidate(__global struct tree_node *node, SHARED const struct candidates *state,
                             int index, int2 predicted, wide lambda)
{
    const wide16 numbers = CONVERT(wide16, PLACES);
    const int16 x = state->x - predicted.x, y = state->y - predicted.y;
    const int16 bits = signed_bits(x) + signed_bits(y) + ((x | y) != 0 ? (int16)2 : (int16)-1);
    const wide16 keys = CONVERT(wide16, state->is_new)
                            ? (state->errors[index] + CONVERT(wide16, bits) * lambda) << 4 | numbers
                            : (wide16)WIDE_MAX;
    const wide8 eight = LESSER(keys.lo, keys.hi);
    const wide4 four = LESSER(eight.lo, eight.hi);
    const wide2 two = LESSER(four.lo, four.hi);
    const wide key = LESSER(two.x, two.y), best = key & 15;
    node->motion_error = CANDIDATE_ERROR(state->errors[index], best);
    node->motion_cost = key >> 4;
    node->motion_x = CANDIDATE(state->x, best);
    node->motion_y = CANDIDATE(state->y, best);
}

/* A later plane has one candidate: the vectors that it derives from the first. */
INLINE wide2 derived_errors(struct frac_shape shape, __global const pixel *source,
                            __global const pixel *reference, __global const short2 *field,
                            struct frac_plane plane, int x, int y)
{
    wide2 errors;
    UNROLL_ON_GPU
    for (int unit = 0; unit < 2; unit++) {
        const int2 at = first_plane_place(shape, x + unit * UNIT, y);
        const int2 vector =
            derived_vector(shape, field_vector(field, plane_of(shape, 0), at.x, at.y));
        const wide2 both =
            moved_errors(source, plane.stride, reference, moved_indices(plane, x, y, vector));
        errors = (wide2)(unit ? errors.x : both.x, both.y);
    }
    return errors;
}

/* decide_motion: among the first `candidates`. Work-group: a square, by candidates and pairs of
 * units, then by nodes. */
__kernel void decide_motion(struct frac_shape shape, __global const pixel *source,
                            __global const pixel *reference, __global const short2 *field,
                            int candidates, int lambda, __global struct tree_node *nodes)
{
    SHARED struct candidates state;
    TAKE_SQUARE(square, shape);
    prefetch_square(source, square);
    prefetch_reference(reference, square);
    const struct frac_plane plane = square.plane;
    const bool is_derived = square.plane_index > 0;
    candidates = is_derived ? 1 : candidates;
    FOR_WORK_GROUP (i, 16) {
        const int2 vector =
            is_derived || i >= candidates ? (int2)0 : candidate_vector(field, square, i);
        CANDIDATE(state.x, i) = vector.x;
        CANDIDATE(state.y, i) = vector.y;
        CANDIDATE(state.is_new, i) = -(i < candidates);
    }
    FOR_WORK_GROUP (i, 16)
        state.errors[i] = 0;
    LOCAL_BARRIER();
    FOR_WORK_GROUP (i, candidates)
        for (int k = 0; k < i; k++)
            CANDIDATE(state.is_new, i) &= -((CANDIDATE(state.x, k) != CANDIDATE(state.x, i)) |
                                            (CANDIDATE(state.y, k) != CANDIDATE(state.y, i)));
    LOCAL_BARRIER();
    FOR_WORK_GROUP (i, candidates * PAIRS) {
        const int candidate = i / PAIRS, pair = i % PAIRS;
        const int x = square.x + pair % 2 * 16, y = square.y + pair / 2 * UNIT;
        if (!CANDIDATE(state.is_new, candidate))
            continue;
        __global const pixel *block = source + sample_index(plane, x, y);
        const int2 vector = (int2)(CANDIDATE(state.x, candidate), CANDIDATE(state.y, candidate));
        const wide2 errors =
            is_derived
                ? derived_errors(shape, block, reference, field, plane, x, y)
                : moved_errors(block, plane.stride, reference, moved_indices(plane, x, y, vector));
        CANDIDATE_ERROR(state.errors[2 * pair], candidate) = errors.x;
        CANDIDATE_ERROR(state.errors[2 * pair + 1], candidate) = errors.y;
    }
    LOCAL_BARRIER();
    FOR_WORK_GROUP (i, 4) {
        SHARED const wide16 *units = state.errors + i / 2 * 8 + i % 2 * 2;
        state.errors[16 + i] = units[0] + units[1] + units[4] + units[5];
    }
    LOCAL_BARRIER();
    FOR_WORK_GROUP (i, MOVING_NODES) {
        const struct place place = node_place(64 + i);
        if (place.size == SIZES - 1)
            state.errors[i] =
                state.errors[16] + state.errors[17] + state.errors[18] + state.errors[19];
        const int2 predicted =
            is_derived ? (int2)0
                       : predicted_vector(field, plane, square.x + place.x, square.y + place.y);
        choose_candidate(nodes + square.index * NODES + 64 + i, &state, i, predicted, lambda);
    }
    LOCAL_BARRIER();
}
