/* match_stream.cl: the schedule of block matching on an FPGA.
 *
 *     prefetch -> measure -> sort -> (filter_stream.cl)
 *
 * A block of LANES x STACK references is matched at once. Its search area passes the array one
 * column of displacements at a time, top to bottom, a row of LANES candidates in each cycle. */
#include "candidates.cl"
#include "cl/dot.h"
#include "distance.cl"
#include "guide.cl"
#include "ranking.cl"

#include "cl/fifo.h"

enum {
    SWEEP_ROWS = STREAM_WINDOW + STACK_ROWS - 1,
    LINE_WORDS =
        64 /* a ring; a block's area is STREAM_WINDOW + (LANES - 1) * STEP + 4 words wide */
};

struct patch_row {
    ints codes[2];
};

struct distances {
    uints of[STACK];
};

FIFO(struct patch_row, to_measure);
FIFO(struct distances, to_sort);
FIFO(int16, to_transform); /* where the patches of a group start */

#define FOR_EACH_BLOCK(column, row, references)                                                    \
    for (int row = 0; row < (references).rows; row += STACK)                                       \
        for (int column = 0; column < (references).columns; column += LANES)

INLINE void send_row(const int line[LINE_WORDS], int x)
{
    struct patch_row row;
    UNROLL
    for (int i = 0; i < LANES; i++) {
        LANE(int, row.codes[0], i) = line[(x + i * STEP) & (LINE_WORDS - 1)];
        LANE(int, row.codes[1], i) = line[(x + i * STEP + 4) & (LINE_WORDS - 1)];
    }
    SEND(to_measure, row);
}

/* Keeps the block's search area in line buffers. From one block to the next on its right, only
 * the new columns come from memory. Sends the references' rows, and then the candidates'. */
STAGE_KERNEL prefetch_windows(__global const int *restrict words, struct guide guide,
                              struct references references, struct matching matching)
{
    int lines[SWEEP_ROWS][LINE_WORDS];
    const int reach = matching.window / 2, rows = matching.window + STACK_ROWS - 1;
    int loaded = 0;
    FOR_EACH_BLOCK (column, row, references) {
        const int x = references.x + column * STEP, top = references.y + row * STEP - reach;
        const int end = x - reach + matching.window + (LANES - 1) * STEP + 4;
        for (int y = 0; y < rows; y++)
            for (int i = column == 0 ? x - reach : loaded; i < end; i++)
                lines[y][i & (LINE_WORDS - 1)] = words[guide_index(guide, i, top + y)];
        loaded = end;
        for (int y = 0; y < STACK_ROWS; y++)
            send_row(lines[reach + y], x);
        for (int dx = 0; dx < matching.window; dx++)
            for (int y = 0; y < rows; y++)
                send_row(lines[y], x - reach + dx);
    }
}

/* A systolic array. Each element holds one row of one reference, adds its product with the
 * candidates' row to the sum that its neighbour made a cycle before, and hands that on. So the sum
 * that leaves a chain is a whole patch's. Reference s is ready s * STEP cycles after the top one,
 * so a delay line brings them level. */
INLINE void sweep_column(const struct stack *stack, int window)
{
    ints cross[STACK][PATCH] = { 0 }, energy[PATCH] = { 0 };
    uints delayed[STACK][STACK_ROWS - PATCH + 1] = { 0 };
    for (int y = 0; y < window + STACK_ROWS - 1; y++) {
        const struct patch_row row = RECEIVE(to_measure);
        const ints own = add_candidate_energy(0, row.codes);
        UNROLL
        for (int i = PATCH - 1; i >= 0; i--)
            energy[i] = (i > 0 ? energy[i - 1] : 0) + own;
        struct distances distances;
        UNROLL
        for (int s = 0; s < STACK; s++) {
            UNROLL
            for (int i = PATCH - 1; i >= 0; i--)
                cross[s][i] =
                    add_dot8(i > 0 ? cross[s][i - 1] : 0, row.codes, stack->centred[s * STEP + i]);
            UNROLL
            for (int i = STACK_ROWS - PATCH; i > 0; i--)
                delayed[s][i] = delayed[s][i - 1];
            delayed[s][0] =
                as_uints(stack->energy[s] + energy[PATCH - 1] - 2 * cross[s][PATCH - 1]);
            distances.of[s] = delayed[s][(STACK - 1 - s) * STEP];
        }
        if (y >= STACK_ROWS - 1)
            SEND(to_sort, distances);
    }
}

STAGE_KERNEL measure_distances(struct references references, struct matching matching)
{
    FOR_EACH_BLOCK (column, row, references) {
        ints codes[STACK_ROWS][2];
        for (int y = 0; y < STACK_ROWS; y++) {
            const struct patch_row received = RECEIVE(to_measure);
            codes[y][0] = received.codes[0];
            codes[y][1] = received.codes[1];
        }
        struct stack stack;
        make_stack(&stack, codes);
        for (int dx = 0; dx < matching.window; dx++)
            sweep_column(&stack, matching.window);
    }
}

INLINE void send_groups(const uints best[GROUP], struct planes planes, int x, int y, int count)
{
    const uints no_tracks[BUNDLE] = { NO_MATCH };
    ints places[GROUP];
    UNROLL
    for (int k = 0; k < GROUP; k++)
        places[k] =
            place_of(k, best, no_tracks, planes, 0, x + STEP * LANE_NUMBERS, y, planes.own_frame);
    for (int lane = 0; lane < count; lane++) {
        int16 group;
        UNROLL
        for (int k = 0; k < GROUP; k++)
            LANE(int, group, k) = LANE(int, places[k], lane);
        SEND(to_transform, group);
    }
}

/* Each reference has a chain of GROUP comparators. A key sinks along it to its place, and the
 * largest falls off the end. */
STAGE_KERNEL sort_candidates(struct planes planes, struct references references,
                             struct matching matching)
{
    FOR_EACH_BLOCK (column, row, references) {
        const int x = references.x + column * STEP, y = references.y + row * STEP;
        const struct window window = window_at(planes, y, matching.window);
        uints best[STACK][GROUP];
        UNROLL
        for (int i = 0; i < STACK * GROUP; i++)
            best[i / GROUP][i % GROUP] = NO_MATCH;
        for (int dx = window.left; dx < window.right; dx++) {
            for (int dy = window.left; dy < window.right; dy++) {
                const struct distances distances = RECEIVE(to_sort);
                const uint cost = cost_of((struct column){ dx, dy }, 0, matching);
                UNROLL
                for (int s = 0; s < STACK; s++) {
                    const struct column place =
                        column_at(planes, window, x, y + s * STEP, dx, dy, 0);
                    uints key =
                        key_of(distances.of[s] + cost, place, 0, MATCH_BITS) | (place.rows & 1) - 1;
                    UNROLL
                    for (int k = 0; k < GROUP; k++)
                        order(&best[s][k], &key);
                }
            }
        }
        for (int s = 0; s < LESSER(STACK, references.rows - row); s++)
            send_groups(best[s], planes, x, y + s * STEP,
                        LESSER(LANES, references.columns - column));
    }
}
