/* quantise.cl: chooses the units of the residual and their levels, and adds them to the picture. */
#include "fractal-encode/kernels/nodes.cl"
#include "levels.cl"

/* The cost, as in weigh.cl, of a split; and the least gain of a unit's levels. */
enum { PARTING_COST = 200, LEAST_GAIN = 30 };
enum { IS_SPLIT = -1 };

struct quantiser {
    struct weighing weighing;
    struct unit_map map;
    wide costs[NODES];
    int units[NODES];        /* or IS_SPLIT */
    int gains[SQUARE_CELLS]; /* of each unit's levels, at its first cell */
    int has_units;
};

/* Beyond the plane, the differences at its edges are repeated. It waits for the work-group. */
INLINE void load_differences(SHARED int *differences, struct square square,
                             __global const pixel *source, __global const pixel *picture)
{
    FOR_WORK_GROUP (i, SQUARE * GROUPS) {
        const int y = i / GROUPS, x = i % GROUPS * LANES;
        const int at = sample_index(square.plane, square.x + x, square.y + y);
        SHARED_LANES(differences + y * PITCH + x) =
            TO_LANES(int, GLOBAL_LANES(pixel, source + at)) -
            TO_LANES(int, GLOBAL_LANES(pixel, picture + at));
    }
    LOCAL_BARRIER();
    const int width = square.plane.width - square.x, height = square.plane.height - square.y;
    FOR_WORK_GROUP (i, width < SQUARE || height < SQUARE ? SQUARE * SQUARE : 0) {
        const int x = i % SQUARE, y = i / SQUARE;
        if (x >= width || y >= height)
            differences[y * PITCH + x] =
                differences[LESSER(y, height - 1) * PITCH + LESSER(x, width - 1)];
    }
    LOCAL_BARRIER();
}

/* Prunes the tree of units, from the smallest size up. It waits for the work-group. */
INLINE void choose_units(SHARED struct quantiser *state, struct square square, int smallest,
                         struct divisor divisor)
{
    NO_UNROLL
    for (int size = smallest; size < SIZES; size++) {
        weigh_units(&state->weighing, size, true, divisor);
        FOR_NODES_OF (node, size) {
            const struct place place = node_place(node);
            const int2 sums = is_inside(square, place)
                                  ? unit_sums(&state->weighing, place.x, place.y, size)
                                  : (int2)0;
            const wide whole = sums.x + LESSER(sums.y, UNIT_COST);
            const wide split =
                size > smallest ? sum_of_children(state->costs, node, size) + PARTING_COST : whole;
            state->costs[node] = LESSER(whole, split);
            state->units[node] = split < whole ? IS_SPLIT : sums.y > UNIT_COST ? unit_of(size) : 0;
            if (sums.y > UNIT_COST)
                ATOMIC_MAX(state->has_units, 1);
        }
        LOCAL_BARRIER();
    }
}

INLINE int chosen_unit(SHARED const struct quantiser *state, int cell)
{
    int unit = IS_SPLIT;
    for (int size = SIZES - 1; unit == IS_SPLIT; size--)
        unit = state->units[node_at(size, cell % 8 * CELL, cell / 8 * CELL)];
    return unit;
}

/* Fills in state->map, and waits for the work-group. */
INLINE void take_units(SHARED struct quantiser *state, struct square square,
                       __global const struct frac_cell *cells, int mode)
{
    FOR_WORK_GROUP (i, SQUARE_CELLS) {
        const struct frac_cell cell = cells[cell_in(square, i)];
        const bool has_block =
            mode_of(cell) == mode &&
            is_inside(square, node_place(node_at(size_of(cell), i % 8 * CELL, i / 8 * CELL)));
        map_unit(&state->map, i,
                 mode == ALL_MODES ? chosen_unit(state, i)
                 : has_block       ? unit_of(size_of(cell))
                                   : 0);
        state->gains[i] = 0;
    }
    LOCAL_BARRIER();
}

INLINE int first_cell_of(int unit, int cell)
{
    return cell & ~(((1 << unit_size(unit)) - 1) * (CELLS_ACROSS + 1));
}

/* Finds the levels of the units in state->map, and takes those out that are not worth their bits.
 * It waits for the work-group. */
INLINE void quantise_units(SHARED struct quantiser *state, __global short *levels,
                           struct divisor divisor, int rounding)
{
    SHARED struct weighing *values = &state->weighing;
    transform_square(values->columns, values->coefficients, values->differences, false, &state->map,
                     0);
    choose_levels(levels, values, &state->map, divisor, rounding);
    FOR_WORK_GROUP (i, SQUARE_CELLS) {
        const int unit = unit_in(&state->map, i);
        if (unit) {
            const int4 gains = vload4(i / 8, values->gains[i % 8]);
            ATOMIC_ADD(state->gains[first_cell_of(unit, i)], gains.x + gains.y + gains.z + gains.w);
        }
    }
    LOCAL_BARRIER();
    FOR_WORK_GROUP (i, SQUARE_CELLS) {
        const int unit = unit_in(&state->map, i);
        if (unit && state->gains[first_cell_of(unit, i)] <= LEAST_GAIN)
            map_unit(&state->map, i, 0);
    }
    LOCAL_BARRIER();
}

/* quantise: finds the residual of `picture` against `source`, and adds it as add_residual does.
 * For ALL_MODES it chooses the units; else they are the blocks in that mode. Work-group: a square.
 */
__kernel void quantise(struct frac_shape shape, __global const struct frac_cell *cells, int mode,
                       __global const pixel *source, __global pixel *picture, int step,
                       struct rd_params rd, __global uchar *coded, __global short *levels)
{
    SHARED struct quantiser state;
    TAKE_SQUARE(square, shape);
    if (!has_mode(cells, square, mode))
        return;
    prefetch_square(source, square);
    prefetch_square(picture, square);
    const struct divisor divisor = divisor_of(step);
    levels += square.index * SQUARE * SQUARE;
    FOR_WORK_GROUP (i, 1)
        state.has_units = mode != ALL_MODES;
    FOR_WORK_GROUP (y, mode == ALL_MODES ? CELLS_ACROSS : 0)
        ALIGNED(ulong, coded + cell_in(square, y * CELLS_ACROSS)) = 0;
    load_differences(state.weighing.differences, square, source, picture);
    if (mode == ALL_MODES)
        choose_units(&state, square, rd.smallest_unit, divisor);
    if (state.has_units) {
        take_units(&state, square, cells, mode);
        quantise_units(&state, levels, divisor, rd.rounding);
        FOR_WORK_GROUP (i, SQUARE_CELLS)
            if (mode == ALL_MODES || mode_of(cells[cell_in(square, i)]) == mode)
                coded[cell_in(square, i)] = unit_in(&state.map, i);
        find_residual(state.weighing.differences, state.weighing.columns, &state.map, levels, step);
        add_to_square(picture, square, state.weighing.differences);
    }
    LOCAL_BARRIER();
}
