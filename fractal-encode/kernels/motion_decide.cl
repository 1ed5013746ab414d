/* motion_decide.cl: gives each node from 8x8 up the vector that serves it best, with its error and bits.
 *
 * The choice is among the tracked vectors in and around the square, which evens out the field. The
 * offers are the elements of an int16. */
#include "follow.cl"
#include "nodes.cl"
#include "reference.cl"
#include "vectors.cl"
#include "square.cl"
#include "motion_search.cl"

enum { PAIRS = 8, MOVING_NODES = NODES - 64 };

struct weighing {
    int16 x, y, is_new;
    int16 errors[MOVING_NODES];
};

#define OFFER(vector, i) (((SHARED int *)&(vector))[i])

/* The square's four blocks, the four to its left and above, the four to its right and below, and no
 * motion. */
INLINE int2 offered_vector(__global const short2 *field, struct square square, int i)
{
    if (i >= 12)
        return 0;
    const int along = i % 2, across = i < 4 ? i / 2 : i < 8 ? -1 : 2;
    const int2 at = i < 4 || i & 2 ? (int2)(along, across) : (int2)(across, along);
    return field_vector(field, square.plane, square.x + at.x * TRACKED, square.y + at.y * TRACKED);
}

/* The squared errors of two units side by side, at a place that moved_indices() gave. */
INLINE int2 moved_errors(__global const uchar *source, int stride, __global const uchar *reference,
                         int2 at)
{
    __global const uchar *a = reference + at.x, *b = reference + at.y;
    int8 squares = 0;
    UNROLL
    for (int row = 0; row < UNIT; row++) {
        const short16 differences =
            widened(ALIGNED(uchar16, source)) - widened(averaged(run_at(a), run_at(b)));
        squares += pair_products(differences, differences);
        source += stride;
        a += stride + 2 * MARGIN;
        b += stride + 2 * MARGIN;
    }
    const int4 halves = squares.s0145 + squares.s2367;
    return halves.even + halves.odd;
}

/* What the coder is likely to predict for a block. */
INLINE int2 likely_vector(__global const short2 *field, struct plane plane, int x, int y)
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

INLINE void choose_offer(__global struct node *node, SHARED const struct weighing *state, int index,
                         int2 likely, int price)
{
    const int16 numbers = CONVERT(int16, PLACES);
    const int16 x = state->x - likely.x, y = state->y - likely.y;
    const int16 bits = signed_bits(x) + signed_bits(y) + ((x | y) != 0 ? (int16)2 : (int16)-1);
    const int16 keys =
        state->is_new ? (state->errors[index] + bits * price) << 4 | numbers : (int16)INT_MAX;
    const int8 eight = LESSER(keys.lo, keys.hi);
    const int4 four = LESSER(eight.lo, eight.hi);
    const int2 two = LESSER(four.lo, four.hi);
    const int key = LESSER(two.x, two.y), best = key & 15;
    node->motion_error = OFFER(state->errors[index], best);
    node->motion_cost = key >> 4;
    node->motion_x = OFFER(state->x, best);
    node->motion_y = OFFER(state->y, best);
}

/* A later plane has one offer: to follow the first. */
INLINE int2 followed_errors(struct shape shape, __global const uchar *source,
                            __global const uchar *reference, __global const short2 *field,
                            struct plane plane, int x, int y)
{
    int2 errors;
    UNROLL_ON_GPU
    for (int unit = 0; unit < 2; unit++) {
        const int2 at = first_plane_place(shape, x + unit * UNIT, y);
        const int2 vector =
            followed_vector(shape, field_vector(field, plane_of(shape, 0), at.x, at.y));
        const int2 both =
            moved_errors(source, plane.stride, reference, moved_indices(plane, x, y, vector));
        errors = (int2)(unit ? errors.x : both.x, both.y);
    }
    return errors;
}

/* weigh: among the first `offers`. Work-group: a square, by offers and pairs of units, then by
 * nodes. */
__kernel void weigh(struct shape shape, __global const uchar *source,
                    __global const uchar *reference, __global const short2 *field, int offers,
                    int price, __global struct node *nodes)
{
    SHARED struct weighing state;
    TAKE_SQUARE(square, shape);
    fetch_square_ahead(source, square);
    fetch_reference_ahead(reference, square);
    const struct plane plane = square.plane;
    const bool follows = square.plane_index > 0;
    offers = follows ? 1 : offers;
    FOR_WORK_GROUP (i, 16) {
        const int2 vector = follows || i >= offers ? (int2)0 : offered_vector(field, square, i);
        OFFER(state.x, i) = vector.x;
        OFFER(state.y, i) = vector.y;
        OFFER(state.is_new, i) = -(i < offers);
    }
    FOR_WORK_GROUP (i, 16)
        state.errors[i] = 0;
    LOCAL_BARRIER();
    FOR_WORK_GROUP (i, offers)
        for (int k = 0; k < i; k++)
            OFFER(state.is_new, i) &= -((OFFER(state.x, k) != OFFER(state.x, i)) |
                                        (OFFER(state.y, k) != OFFER(state.y, i)));
    LOCAL_BARRIER();
    FOR_WORK_GROUP (i, offers * PAIRS) {
        const int offer = i / PAIRS, pair = i % PAIRS;
        const int x = square.x + pair % 2 * 16, y = square.y + pair / 2 * UNIT;
        if (!OFFER(state.is_new, offer))
            continue;
        __global const uchar *block = source + sample_index(plane, x, y);
        const int2 vector = (int2)(OFFER(state.x, offer), OFFER(state.y, offer));
        const int2 errors = follows ? followed_errors(shape, block, reference, field, plane, x, y)
                                    : moved_errors(block, plane.stride, reference,
                                                   moved_indices(plane, x, y, vector));
        OFFER(state.errors[2 * pair], offer) = errors.x;
        OFFER(state.errors[2 * pair + 1], offer) = errors.y;
    }
    LOCAL_BARRIER();
    FOR_WORK_GROUP (i, 4) {
        SHARED const int16 *units = state.errors + i / 2 * 8 + i % 2 * 2;
        state.errors[16 + i] = units[0] + units[1] + units[4] + units[5];
    }
    LOCAL_BARRIER();
    FOR_WORK_GROUP (i, MOVING_NODES) {
        const struct place place = node_place(64 + i);
        if (place.size == SIZES - 1)
            state.errors[i] =
                state.errors[16] + state.errors[17] + state.errors[18] + state.errors[19];
        const int2 likely =
            follows ? (int2)0 : likely_vector(field, plane, square.x + place.x, square.y + place.y);
        choose_offer(nodes + square.index * NODES + 64 + i, &state, i, likely, price);
    }
    LOCAL_BARRIER();
}
