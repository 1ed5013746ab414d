/* restore.cl: the filter that takes the quantiser's noise out of a picture, from version 2 on.
 *
 * It adds up a sample's differences from six pairs of neighbours, each limited in two ways. The
 * weights depend on which way the sample's cell varies, and how much. Each square has a strength,
 * since a picture of noise is better left alone. */
#include "transform.cl"

enum { DIRECTIONS = 4, TAPS = 6, WEIGHTS = 2 * TAPS, REACH = 2, WINDOW_PITCH = 48 };

/* In 64ths, for the narrow limit and then the wide one, by class: a least-squares fit to decoded
 * photographs. A limit of 127 times their magnitudes, twice over, is within a `diff`. */
__constant char restoring_weights[12][WEIGHTS] = {
    { -12, -15, 6, 6, 13, 13, 13, 18, -2, 3, -6, -6 },
    { -3, -6, 4, 6, 9, 8, 3, 10, -4, 11, -5, -2 },
    { -7, -6, 6, 8, 12, 17, 9, 8, -3, 0, -6, -6 },
    { -3, -4, 4, 9, 10, 14, 4, 5, -4, 7, -7, -5 },
    { 1, 0, 6, 6, 9, 8, 8, 10, -4, 1, -5, -4 },
    { 3, 2, 2, 7, 9, 6, 2, 7, -1, 9, -5, -5 },
    { 0, -9, 7, 5, 8, 14, 4, 18, -6, 1, -3, -4 },
    { 3, -1, 8, 8, 7, 9, -5, 10, -4, 8, -3, -3 },
    { 7, 9, 7, 9, 9, 10, 1, 2, -3, -1, -3, -4 },
    { 4, 3, 9, 8, 8, 10, 0, 5, -3, 6, -3, -5 },
    { 4, 4, 5, 6, 7, 15, 0, 8, -4, 0, -2, -5 },
    { 9, 2, 9, 6, 6, 9, -7, 7, -4, 7, -2, -4 }
};

/* From a sample to one of each pair, in the window. */
__constant int tap_offsets[TAPS] = { 1, WINDOW_PITCH,    1 + WINDOW_PITCH, 1 - WINDOW_PITCH,
                                     2, 2 * WINDOW_PITCH };

typedef diff16 __attribute__((aligned(sizeof(diff)))) unaligned_diffs;

struct restoration {
    diff16 changes[SQUARE_CELLS]; /* of each span, in sixteenths at a strength of 2 */
    diff4 weights[WEIGHTS][SQUARE_CELLS];
    diff window[(SQUARE + 2 * REACH) * WINDOW_PITCH];
    wide products[SQUARE_CELLS], squares[SQUARE_CELLS];
    int strength;
};

INLINE diff16 window_span(SHARED const struct restoration *state, int x, int y, int offset)
{
    return *(SHARED const unaligned_diffs *)(state->window + (y + REACH) * WINDOW_PITCH + x +
                                             REACH + offset);
}

/* The square and its surroundings. It waits for the work-group. */
INLINE void load_window(SHARED struct restoration *state, struct square square,
                        __global const pixel *picture)
{
    FOR_WORK_GROUP (i, (SQUARE + 2 * REACH) * 3) {
        const int x = LESSER(i % 3 * 16, SQUARE + 2 * REACH - 16), y = i / 3;
        const diff16 span =
            extended_span_at(picture, square.plane, square.x + x - REACH, square.y + y - REACH);
        SHARED diff *to = state->window + y * WINDOW_PITCH + i % 3 * 16;
        *(SHARED unaligned_diffs *)to = i % 3 == 2 ? span.scdefcdefcdefcdef : span;
    }
    LOCAL_BARRIER();
}

INLINE bool is_uneven(int a, int b)
{
    return GREATER(a, b) > 2 * LESSER(a, b);
}

/* Gives each cell its weights, four cells side by side at a time. It waits for the work-group. */
INLINE void classify_cells(SHARED struct restoration *state, int limit)
{
    FOR_WORK_GROUP (i, SQUARE_CELLS / 4) {
        const int x = i % 2 * 16, y = i / 2 * CELL;
        diff16 sums[DIRECTIONS] = { 0, 0, 0, 0 };
        UNROLL
        for (int k = 0; k < CELL * DIRECTIONS; k++) {
            const int row = y + k / DIRECTIONS, offset = tap_offsets[k % DIRECTIONS];
            const diff16 own = window_span(state, x, row, 0);
            const diff16 bend = window_span(state, x, row, offset) +
                                window_span(state, x, row, -offset) - own - own;
            sums[k % DIRECTIONS] += MAGNITUDE(diff16, bend);
        }
        int4 bends[DIRECTIONS];
        UNROLL
        for (int k = 0; k < DIRECTIONS; k++) {
            const int8 pairs = CONVERT(int8, pair_products(sums[k], (diff16)1));
            bends[k] = pairs.even + pairs.odd;
        }
        NO_UNROLL
        for (int cell = 0; cell < 4; cell++) {
            const int across = LANE(int, bends[0], cell), down = LANE(int, bends[1], cell),
                      falling = LANE(int, bends[2], cell), rising = LANE(int, bends[3], cell);
            const int activity = (across + down >= 4 * limit) + (across + down >= 16 * limit);
            __constant char *weights =
                restoring_weights[4 * activity + 2 * is_uneven(across, down) +
                                  is_uneven(falling, rising)];
            UNROLL
            for (int k = 0; k < WEIGHTS; k++) {
                const int swap = k % TAPS / 2 == 1 ? rising > falling : down > across;
                state->weights[k][4 * i + cell] = (diff4)(weights[k ^ swap]);
            }
        }
    }
    LOCAL_BARRIER();
}

INLINE diff16 span_change(SHARED const struct restoration *state, int span, diff limit)
{
    const int x = span % 2 * 16, y = span / 2;
    const diff16 own = window_span(state, x, y, 0);
    diff16 sum = 2;
    UNROLL
    for (int k = 0; k < WEIGHTS; k++) {
        const diff16 most = k < TAPS ? (diff)((limit + 2) >> 2) : limit;
        const diff16 ahead = window_span(state, x, y, tap_offsets[k % TAPS]) - own;
        const diff16 behind = window_span(state, x, y, -tap_offsets[k % TAPS]) - own;
        sum += (BOUNDED(ahead, -most, most) + BOUNDED(behind, -most, most)) *
               *(SHARED const unaligned_diffs *)(state->weights[k] + y / CELL * 8 + x / CELL);
    }
    return sum >> 2;
}

/* The strength that leaves the least error. `toll` is the error that the bits of an unusual one
 * are worth. It waits for the work-group. */
INLINE void choose_strength(SHARED struct restoration *state, struct square square,
                            __global const pixel *source, wide toll)
{
    FOR_WORK_GROUP (i, SQUARE_CELLS) {
        const int x = i % 2 * 16, y = i / 2;
        const diff16 errors =
            widened(
                ALIGNED(pixel16, source + sample_index(square.plane, square.x + x, square.y + y))) -
            window_span(state, x, y, 0);
        const int count =
            square.y + y < square.plane.height ? square.plane.width - square.x - x : 0;
        const diff16 changes = state->changes[i] & (PLACES < (diff)count);
        state->products[i] = total8(pair_products(changes, errors));
        state->squares[i] = total8(pair_products(changes, changes));
    }
    LOCAL_BARRIER();
    FOR_WORK_GROUP (first, 1) {
        long product = 0, energy = 0, least = LONG_MAX;
        for (int i = 0; i < SQUARE_CELLS; i++) {
            product += state->products[i];
            energy += state->squares[i];
        }
        for (int strength = 0; strength < STRENGTHS; strength++) {
            const long cost =
                (strength * (strength * energy - 64 * product) >> 10) + (strength == 2 ? 0 : toll);
            state->strength = cost < least ? strength : state->strength;
            least = LESSER(cost, least);
        }
    }
    LOCAL_BARRIER();
}

/* restore: it changes every square of a key picture, and those with units of any other. An encoder
 * gives the `source`, and gets the strengths. Work-group: a square, by spans. */
__kernel void restore(struct frac_shape shape, __global uchar *coded, int is_key, int limit,
                      __global const pixel *source, __global const pixel *from, __global pixel *to)
{
    SHARED struct restoration state;
    TAKE_SQUARE(square, shape);
    prefetch_square(from, square);
    __global uchar *strength = coded + strength_index(shape, square.index);
    const bool changes = (is_key || has_residual(coded, square)) && (source || *strength);
    if (changes) {
        load_window(&state, square, from);
        classify_cells(&state, limit);
        FOR_WORK_GROUP (i, SQUARE_CELLS)
            state.changes[i] = span_change(&state, i, limit);
        if (source)
            choose_strength(&state, square, source, (wide)limit * limit * 3 >> 3);
    }
    FOR_WORK_GROUP (i, SQUARE_CELLS) {
        const int at = sample_index(square.plane, square.x + i % 2 * 16, square.y + i / 2);
        pixel16 span = ALIGNED(pixel16, from + at);
        if (changes)
            span = narrowed(
                widened(span) +
                ((state.changes[i] * (diff)(source ? state.strength : *strength) + (diff)16) >> 5));
        ALIGNED(pixel16, to + at) = span;
        if (changes && source && i == 0)
            *strength = state.strength;
    }
    LOCAL_BARRIER();
}
