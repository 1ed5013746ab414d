/* levels.cl: chooses the levels of a square's units, by rate and distortion.
 *
 * The coder expects a level to be like those around it. So one among zeros costs more bits than
 * one beside others, and must be larger to be kept: each halving of its odds adds a bit. The odds
 * are estimated from the coefficients within two places, so that all are decided at once. */
#include "weigh.cl"

/* In 256ths of a step: from where and how far a coefficient counts for its neighbours; the size
 * that is needed at odds of 1, what each doubling takes off that, and the least that is needed. */
enum { ACTIVE_FROM = 100, MOST_ACTIVITY = 400, LONE_SIZE = 410, BIT_SIZE = 28, LEAST_SIZE = 150 };

/* The odds among zeros, and what is added at the lowest frequency. */
enum { LEAST_ODDS = 16, LOW_ODDS = 400 };

/* A weighted sum of five values along a line, with those beyond the unit left out. */
INLINE ints sum_around(SHARED const int *own, int step, ints place, ints side)
{
    return 2 * (SHARED_LANES(own) + (place >= 1 ? SHARED_LANES(own - step) : (ints)0) +
                (place + 1 < side ? SHARED_LANES(own + step) : (ints)0)) +
           (place >= 2 ? SHARED_LANES(own - 2 * step) : (ints)0) +
           (place + 2 < side ? SHARED_LANES(own + 2 * step) : (ints)0);
}

/* For each vector of coefficients that has a part of a unit. Lanes outside units have a `side` of
 * 2, and what they compute is not used. */
#define FOR_UNIT_LANES(map)                                                                        \
    FOR_WORK_GROUP (i, CELLS_ACROSS * GROUPS)                                                      \
        for (int column = i % GROUPS * LANES, row = i / GROUPS * CELL, end = row + CELL;           \
             row < end && any_lane(SHARED_LANES(map->turned + i / GROUPS * SQUARE + column) != 0); \
             row++)

/* Takes the coefficients from state->columns. Leaves in state->gains, for each column of each
 * cell, by how much its levels are larger than they need to be. It waits for the work-group. */
INLINE void choose_levels(__global short *levels, SHARED struct weighing *state,
                          SHARED const struct unit_map *map, struct divisor divisor, int rounding)
{
    SHARED int *sizes = state->differences, *activity = state->columns,
               *row_sums = state->coefficients;
    FOR_UNIT_LANES(map)
    {
        const int at = row * PITCH + column;
        const ints value = SHARED_LANES(activity + at);
        const ints size = in_steps(GREATER(value, -value), divisor);
        SHARED_LANES(sizes + at) = value < 0 ? -size : size;
        SHARED_LANES(activity + at) = BOUNDED(size - ACTIVE_FROM, (ints)0, (ints)MOST_ACTIVITY);
    }
    LOCAL_BARRIER();
    FOR_UNIT_LANES(map)
    {
        const int at = row * PITCH + column;
        const ints side = (ints)2 << SHARED_LANES(map->turned + row / CELL * SQUARE + column);
        SHARED_LANES(row_sums + at) =
            sum_around(activity + at, 1, (column + LANE_NUMBERS) & (side - 1), side);
    }
    LOCAL_BARRIER();
    FOR_UNIT_LANES(map)
    {
        const int at = row * PITCH + column;
        const ints side = (ints)2 << SHARED_LANES(map->turned + row / CELL * SQUARE + column);
        const ints u = row & (side - 1), v = (column + LANE_NUMBERS) & (side - 1);
        const ints around =
            sum_around(row_sums + at, PITCH, u, side) - 4 * SHARED_LANES(activity + at);
        const ints odds =
            (around >> 2) + LEAST_ODDS + ((ints)LOW_ODDS >> (rough_log2(u + v + 1) >> 4));
        const ints least =
            GREATER(LONE_SIZE - (rough_log2(odds) * BIT_SIZE >> 4), (ints)LEAST_SIZE);
        const ints value = SHARED_LANES(sizes + at), size = GREATER(value, -value);
        const ints level = size < least ? (ints)0 : GREATER(size + rounding, (ints)256) >> 8;
        __global short *to = levels + row * SQUARE + column;
        GLOBAL_LANES(short, to) = TO_LANES(short, side == 2 ? TO_LANES(int, GLOBAL_LANES(short, to))
                                                  : value < 0 ? -level
                                                              : level);
        SHARED int *gains = state->gains[row / CELL] + column;
        SHARED_LANES(gains) = (row % CELL ? SHARED_LANES(gains) : (ints)0) +
                              BOUNDED(size - least, (ints)0, (ints)4096);
    }
    FULL_BARRIER();
}
