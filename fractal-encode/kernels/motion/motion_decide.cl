/* motion_decide.cl: cuts each square into moving blocks, for the least rate-distortion cost.
 *
 * A motion is cheap if the block to the left or above has it. So squares are visited by diagonals:
 * a launch takes every period-th one, while their neighbours stand still, and the next launch takes
 * those after them. A good motion spreads by one square with each. The `field` holds the motion of
 * each unit. */
#include "fractal-encode/kernels/nodes.cl"
#include "motion_search.cl"

enum { UNITS = 16, UNIT_ROWS = 4, TRIALS = 8 };
enum { OWN_MOTIONS = 16, MOST_MOTIONS = 32, ROW = 6 };

/* Costs count sixteenths of a bit, so they are small at any depth. */
enum { BIT = 16, MOST_UNIT_COST = 1 << 20 };

/* Where an error starts to count half; what a split costs, and each unit of an edge that differs
 * from the next square; and what a motion must gain to part from a neighbour's. */
enum { KNEE = 20 * BIT, SPLIT_COST = 2 * BIT, EDGE_COST = 2 * BIT, PARTING_COST = 6 * BIT };

/* A motion that costs more is refined by quarter samples, or first by longer steps. */
enum { FINE_COST = 10 * BIT, COARSE_COST = 32 * BIT };

struct motion_choice {
    struct frac_cell motions[MOST_MOTIONS];
    int is_new[MOST_MOTIONS], list[MOST_MOTIONS], count;
    wide4 errors[MOST_MOTIONS][UNIT_ROWS], trial_errors[TRIALS][UNIT_ROWS];
    int4 costs[MOST_MOTIONS][UNIT_ROWS];
    int gains[TRIALS][UNIT_ROWS];
    /* The motion of each unit, and of a ring of units around them. */
    int grid[ROW * ROW], sizes[UNITS], keys[NODES - 64];
};

#define COST(motion, unit) (((SHARED const int *)state->costs[motion])[unit])
#define ERROR(motion, unit) (((SHARED const wide *)state->errors[motion])[unit])

struct motion_inputs {
    __global const pixel *source;
    struct references references;
    struct frac_plane plane;
    int2 corner;
    long cost_factor;
    struct motion_effort effort;
    int visit;
};

/* Whether an earlier launch took the square that holds this sample. */
INLINE bool is_visited(const struct motion_inputs *in, int2 at)
{
    return in->visit > (at.x / SQUARE + at.y / SQUARE) % in->effort.period;
}

#if BYTES_X86
typedef uchar __attribute__((ext_vector_type(32), aligned(1), may_alias)) square_row;
typedef short __attribute__((ext_vector_type(32))) row_differences;
typedef char __attribute__((vector_size(32))) x86_row;
#define ROW_AT(samples) (*(__global const square_row *)(samples))
#define ROW_MEAN(a, b)                                                                             \
    __builtin_astype(                                                                              \
        __builtin_ia32_pavgb256(__builtin_astype(a, x86_row), __builtin_astype(b, x86_row)),       \
        square_row)
#endif

/* Adds the squared errors along one row of a square, by pairs of samples. */
INLINE void add_row_errors(wide8 sums[2], __global const pixel *source, struct moved_block block,
                           int offset)
{
#if BYTES_X86
    __global const pixel *first = block.first + offset, *second = block.second + offset;
    const square_row moved =
        ~ROW_MEAN(~ROW_MEAN(ROW_AT(first + block.at.s0), ROW_AT(first + block.at.s1)),
                  ~ROW_MEAN(ROW_AT(second + block.at.s2), ROW_AT(second + block.at.s3)));
    const row_differences both =
        CONVERT(row_differences, ROW_AT(source)) - CONVERT(row_differences, moved);
    sums[0] += pair_products(both.lo, both.lo);
    sums[1] += pair_products(both.hi, both.hi);
#elif BYTES_PTX
    UNROLL
    for (int i = 0; i < 2; i++) {
        const uint4 own = ALIGNED(uint4, source + 16 * i),
                    moved = as_uint4(moved_row(block, offset + 16 * i));
        UNROLL
        for (int k = 0; k < 4; k++)
            asm("{ .reg .u32 d; vabsdiff4.u32.u32.u32 d, %1, %2, %3; dp4a.u32.u32 %0, d, d, %0; }"
                : "+r"(LANE(int, sums[i], 2 * k))
                : "r"(LANE(const uint, own, k)), "r"(LANE(const uint, moved, k)), "r"(0));
    }
#else
    UNROLL
    for (int i = 0; i < 2; i++) {
        const diff16 differences =
            widened(ALIGNED(pixel16, source + 16 * i)) - widened(moved_row(block, offset + 16 * i));
        sums[i] += pair_products(differences, differences);
    }
#endif
}

/* The squared errors of a row of four units; none outside the plane. */
INLINE wide4 unit_errors(const struct motion_inputs *in, int row, struct frac_cell motion)
{
    const int x = in->corner.x, y = in->corner.y + row * UNIT;
    const struct moved_block block = moved_block(in->references, in->plane, x, y, motion, 0);
    wide8 sums[2] = { 0, 0 };
    UNROLL
    for (int i = 0; i < UNIT; i++)
        add_row_errors(sums, in->source + sample_index(in->plane, x, y + i), block,
                       i * reference_stride(in->plane));
    const wide8 halves = (wide8)(sums[0].even + sums[0].odd, sums[1].even + sums[1].odd);
    const int4 is_inside =
        x + (int4)(0, 1, 2, 3) * UNIT < (y < in->plane.height ? in->plane.width : 0);
    return (halves.even + halves.odd) & CONVERT(wide4, is_inside);
}

/* Past the knee the residual takes over, and an error costs less than it is. */
INLINE int4 error_costs(const struct motion_inputs *in, wide4 errors)
{
    const long4 exact = CONVERT(long4, errors) * in->cost_factor >> (16 + EXTRA_BITS);
    const int4 costs = CONVERT(int4, LESSER(exact, (long4)MOST_UNIT_COST));
    return LESSER(LESSER(costs, (costs + KNEE) >> 1), (costs + 5 * KNEE) >> 2);
}

INLINE int grid_index(int unit)
{
    return (unit / 4 + 1) * ROW + unit % 4 + 1;
}

/* The motions on offer are the square's own, then those of the units to its left, above it, to its
 * right and below it. This is where each lies, in units. */
INLINE int2 offer_place(int i)
{
    const int along = i % 4, edge = (i - OWN_MOTIONS) / 4, across = edge < 2 ? -1 : 4;
    return i < OWN_MOTIONS ? (int2)(along, i / 4)
           : edge % 2      ? (int2)(along, across)
                           : (int2)(across, along);
}

/* Until a square has been visited it offers what the search found: to itself, from either side or
 * both. Outside the plane there is no motion. */
INLINE void offer_motion(SHARED struct motion_choice *state, const struct motion_inputs *in,
                         __global const short2 *found, __global const struct frac_cell *field,
                         int i)
{
    const int2 place = offer_place(i), at = in->corner + UNIT * place;
    const bool is_own = i < OWN_MOTIONS, has_later = in->references.later != 0;
    const bool is_outside =
        at.x < 0 || at.y < 0 || at.x >= in->plane.stride || at.y >= in->plane.rows;
    if (!is_outside && is_visited(in, at)) {
        state->motions[i] = field[unit_index(in->plane, at.x, at.y)];
        return;
    }
    const int sides = !has_later ? EARLIER : is_own && place.y % 2 ? place.x % 2 : BOTH_SIDES;
    const int index = found_index(in->plane, at.x, at.y);
    const short4 both = is_outside ? (short4)0 : (short4)(found[index], found[index + has_later]);
    state->motions[i] = moving_cell(sides, (struct frac_vector){ both.x, both.y },
                                    (struct frac_vector){ both.z, both.w });
}

/* Lists each motion once, and fills in the ring of the grid. */
INLINE void list_motions(SHARED struct motion_choice *state)
{
    FOR_WORK_GROUP (i, MOST_MOTIONS) {
        SHARED const ulong *words = (SHARED const ulong *)state->motions;
        const int2 place = offer_place(i) + 1;
        int first = 0;
        while (words[first] != words[i])
            first++;
        state->grid[place.y * ROW + place.x] = first;
        state->is_new[i] = first == i;
    }
    LOCAL_BARRIER();
    FOR_WORK_GROUP (item, 1) {
        int count = 0;
        for (int i = 0; i < MOST_MOTIONS; i++) {
            state->list[count] = i;
            count += state->is_new[i];
        }
        state->count = count;
    }
    FOR_WORK_GROUP (i, NODES - 64)
        state->keys[i] = INT_MAX;
    LOCAL_BARRIER();
}

INLINE int motion_bits(SHARED const struct motion_choice *state, int motion, int at)
{
    const int left = state->grid[at - 1], above = state->grid[at - ROW];
    const int choice = left != above;
    if (motion == left || motion == above)
        return 1 + choice;
    const struct frac_cell own = state->motions[motion];
    return 2 + choice +
           LESSER(change_bits(own, state->motions[left]),
                  choice ? change_bits(own, state->motions[above]) : INT_MAX);
}

/* Returns the key of the best motion for the block that starts at `unit`: its cost, and its index
 * in the last five bits. A block also pays for differing from the squares that follow it, once they
 * have decided. */
INLINE int choose_motion(SHARED struct motion_choice *state, const struct motion_inputs *in,
                         int unit, int size)
{
    const int side = 1 << (size - 1), at = grid_index(unit);
    const int edge_cost = is_visited(in, in->corner + (int2)(SQUARE, 0)) ? EDGE_COST : 0;
    SHARED int *key = state->keys + (node_at(size, unit % 4 * UNIT, unit / 4 * UNIT) - 64);
    FOR_WORK_GROUP (i, state->count) {
        const int motion = state->list[i];
        int cost = 0;
        for (int y = 0; y < side; y++)
            for (int x = 0; x < side; x++)
                cost += COST(motion, unit + 4 * y + x);
        if (!SCHEDULE_GPU && cost > *key >> 5)
            continue;
        cost += BIT * motion_bits(state, motion, at);
        cost += edge_cost * side *
                ((unit % 4 + side == 4 && state->grid[at + side] != motion) +
                 (unit / 4 + side == 4 && state->grid[at + side * ROW] != motion));
        ATOMIC_MIN(*key, cost << 5 | motion);
    }
    LOCAL_BARRIER();
    return *key;
}

INLINE void set_block(SHARED struct motion_choice *state, int first, int size, int key)
{
    FOR_WORK_GROUP (i, 1 << 2 * (size - 1)) {
        const int unit = first + 4 * (i >> (size - 1)) + (i & ((1 << (size - 1)) - 1));
        state->grid[grid_index(unit)] = key & 31;
        state->sizes[unit] = size;
    }
}

/* The least that the units of a block can cost, each with the motion that suits it best. */
INLINE int least_cost(SHARED const int *least, int unit)
{
    return least[unit] + least[unit + 1] + least[unit + 4] + least[unit + 5];
}

/* In the order of the code, so that each block knows its neighbours. A split that cannot pay even
 * with the cheapest motions is not tried. */
INLINE void choose_blocks(SHARED struct motion_choice *state, const struct motion_inputs *in,
                          SHARED const int *least)
{
    const int least_split = SPLIT_COST + 6 * BIT;
    const int whole = choose_motion(state, in, 0, 3);
    int cost = least_cost(least, 0) + least_cost(least, 2) + least_cost(least, 8) +
               least_cost(least, 10) + least_split;
    for (int i = 0; i < 4 && cost < whole >> 5; i++) {
        const int first = i / 2 * 8 + i % 2 * 2, key = choose_motion(state, in, first, 2);
        int parts = least_cost(least, first) + least_split;
        for (int k = 0; k < 4 && parts < key >> 5; k++) {
            const int unit = first + k / 2 * 4 + k % 2, part = choose_motion(state, in, unit, 1);
            parts += (part >> 5) - least[unit] - (k < 2 ? BIT : 2 * BIT);
            set_block(state, unit, 1, part);
            LOCAL_BARRIER();
        }
        if (key >> 5 <= parts)
            set_block(state, first, 2, key);
        LOCAL_BARRIER();
        cost += LESSER(key >> 5, parts) - least_cost(least, first) - (i < 2 ? BIT : 2 * BIT);
    }
    if (whole >> 5 <= cost)
        set_block(state, 0, 3, whole);
    LOCAL_BARRIER();
}

/* One vector moved by so many quarter samples. */
INLINE struct frac_cell nudged(struct frac_cell motion, int trial, int length)
{
    const bool has_both = sides_of(motion) == BOTH_SIDES;
    const int2 step = length * direction(has_both ? trial % 4 : trial);
    struct frac_vector vectors[2];
    UNROLL
    for (int side = EARLIER; side <= LATER; side++) {
        const int2 vector = BOUNDED(plane_vector(motion, side, 0) +
                                        (!has_both || trial / 4 == side ? step : (int2)0),
                                    -LONGEST_LATER_VECTOR, LONGEST_LATER_VECTOR);
        vectors[side] = (struct frac_vector){ vector.x, vector.y };
    }
    return moving_cell(sides_of(motion), vectors[0], vectors[1]);
}

INLINE bool is_in_ring(SHARED const struct motion_choice *state, int motion)
{
    bool is_there = false;
    for (int i = 1; i <= 4; i++)
        is_there |= state->grid[i] == motion || state->grid[i * ROW] == motion;
    return is_there;
}

/* All bits for each unit of a row that has the motion. */
INLINE int4 units_with(SHARED const struct motion_choice *state, int motion, int row)
{
    return vload4(0, state->grid + grid_index(4 * row)) == motion;
}

INLINE int total_of(int4 values)
{
    return values.x + values.y + values.z + values.w;
}

/* Improves a motion for all the units that have it at once, so that they still share it. One that a
 * neighbour has must gain what it then costs to code. */
INLINE void refine_motion(SHARED struct motion_choice *state, const struct motion_inputs *in,
                          int motion, int length)
{
    const struct frac_cell before = state->motions[motion];
    int least = is_in_ring(state, motion) ? PARTING_COST : BIT, best = -1;
    FOR_WORK_GROUP (i, TRIALS * UNIT_ROWS) {
        const int trial = i % TRIALS, row = i / TRIALS;
        const int4 has_it = units_with(state, motion, row);
        const wide4 errors =
            total_of(has_it) ? unit_errors(in, row, nudged(before, trial, length)) : (wide4)0;
        state->trial_errors[trial][row] = errors;
        state->gains[trial][row] =
            total_of((state->costs[motion][row] - error_costs(in, errors)) & has_it);
    }
    LOCAL_BARRIER();
    for (int trial = 0; trial < TRIALS; trial++) {
        const int gain = total_of(vload4(0, state->gains[trial]));
        best = gain > least ? trial : best;
        least = GREATER(least, gain);
    }
    FOR_WORK_GROUP (row, best < 0 ? 0 : UNIT_ROWS) {
        state->motions[motion] = nudged(before, best, length);
        state->errors[motion][row] = state->trial_errors[best][row];
        state->costs[motion][row] = error_costs(in, state->trial_errors[best][row]);
    }
    LOCAL_BARRIER();
}

INLINE void refine_motions(SHARED struct motion_choice *state, const struct motion_inputs *in)
{
    for (int i = 0; i < state->count; i++) {
        const int motion = state->list[i];
        int4 costs = 0;
        for (int row = 0; row < UNIT_ROWS; row++)
            costs += state->costs[motion][row] & units_with(state, motion, row);
        const int cost = total_of(costs);
        NO_UNROLL
        for (int length = cost > COARSE_COST ? in->effort.longest_step : cost > FINE_COST; length;
             length /= 2)
            refine_motion(state, in, motion, length);
    }
}

/* For the kernel `decide`, which may still replace nodes by other modes. A node within a block has
 * that block's motion, and one that holds several blocks has none. */
INLINE void store_node(__global struct tree_node *node, SHARED const struct motion_choice *state,
                       struct place place, wide lambda)
{
    const int unit = place.y / UNIT * 4 + place.x / UNIT, side = 1 << (place.size - 1);
    wide error = 0;
    for (int y = 0; y < side; y++)
        for (int x = 0; x < side; x++)
            error += ERROR(state->grid[grid_index(unit + 4 * y + x)], unit + 4 * y + x);
    const int motion = state->grid[grid_index(unit)];
    node->motion_error = error;
    node->motion_cost = place.size > state->sizes[unit]
                            ? NO_CHOICE
                            : error + lambda * motion_bits(state, motion, grid_index(unit));
    node->motion = state->motions[motion];
}

/* decide_motion: for every period-th diagonal of squares; `visit` counts the launches. `later` may
 * be null. Work-group: a square, by motions and rows of units. */
__kernel void decide_motion(struct frac_shape shape, __global const pixel *source,
                            __global const pixel *earlier, __global const pixel *later,
                            __global const short2 *found, struct motion_effort effort, int lambda,
                            int visit, __global struct frac_cell *field,
                            __global struct tree_node *nodes)
{
    SHARED struct motion_choice state;
    SHARED int least[UNITS];
    const int row = get_group_id(1), period = effort.period;
    const struct square square =
        square_at(shape, 0, period * get_group_id(0) + (visit + (period - 1) * row) % period, row);
    if (!square_exists(square))
        return;
    const struct motion_inputs in = { source,
                                      { earlier, later },
                                      square.plane,
                                      (int2)(square.x, square.y),
                                      ((long)BIT << (16 + EXTRA_BITS)) / lambda,
                                      effort,
                                      visit };
    prefetch_square(source, square);
    FOR_WORK_GROUP (i, MOST_MOTIONS)
        offer_motion(&state, &in, found, field, i);
    LOCAL_BARRIER();
    list_motions(&state);
    FOR_WORK_GROUP (i, state.count * UNIT_ROWS) {
        const int motion = state.list[i / UNIT_ROWS], row = i % UNIT_ROWS;
        state.errors[motion][row] = unit_errors(&in, row, state.motions[motion]);
        state.costs[motion][row] = error_costs(&in, state.errors[motion][row]);
    }
    LOCAL_BARRIER();
    FOR_WORK_GROUP (row, UNIT_ROWS) {
        int4 costs = INT_MAX;
        for (int i = 0; i < state.count; i++)
            costs = LESSER(costs, state.costs[state.list[i]][row]);
        vstore4(costs, row, least);
    }
    LOCAL_BARRIER();
    choose_blocks(&state, &in, least);
    refine_motions(&state, &in);
    FOR_WORK_GROUP (i, NODES - 64) {
        const struct place place = node_place(64 + i);
        store_node(nodes + square.index * NODES + 64 + i, &state, place, lambda);
        if (i < UNITS)
            field[unit_index(square.plane, square.x + place.x, square.y + place.y)] =
                state.motions[state.grid[grid_index(i)]];
    }
    LOCAL_BARRIER();
}

/* follow_motion: the errors of the later planes, which move as the first plane's `cells` do.
 * Work-group: a square, by cells and then by nodes. */
__kernel void follow_motion(struct frac_shape shape, __global const pixel *source,
                            __global const pixel *earlier, __global const pixel *later,
                            __global const struct frac_cell *cells,
                            __global struct tree_node *nodes)
{
    SHARED pixel16 moved[64];
    SHARED wide errors[NODES];
    const struct square square =
        square_at(shape, 1 + get_group_id(2), get_group_id(0), get_group_id(1));
    const struct frac_plane plane = square.plane;
    move_square(moved, shape, square, (struct references){ earlier, later }, cells);
    FOR_WORK_GROUP (i, 64) {
        const int at = sample_index(plane, square.x + i % 8 * CELL, square.y + i / 8 * CELL);
        const diff16 differences =
            widened(aligned_cell_at(source + at, plane.stride)) - widened(moved[i]);
        errors[i] = total8(pair_products(differences, differences));
    }
    sum_up_nodes(errors);
    FOR_WORK_GROUP (i, NODES - 64) {
        __global struct tree_node *node = nodes + square.index * NODES + 64 + i;
        node->motion_error = node->motion_cost = errors[64 + i];
        node->motion = (struct frac_cell){ 0, 0, 0, 0, 4 * MODE_MOTION };
    }
    LOCAL_BARRIER();
}
