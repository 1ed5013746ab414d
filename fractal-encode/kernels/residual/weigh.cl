/* weigh.cl: what a square's residual would cost in units of one size, by rate and distortion.
 *
 * Coefficients are measured in 256ths of a step, and costs in 256ths of a step squared. A
 * coefficient costs its square if it is dropped, and about its logarithm if it is kept. */
#include "fractal-encode/kernels/analysis.h"
#include "transform.cl"

/* For having a unit, for keeping a coefficient of one step, for each doubling of that, and for a
 * coefficient that the format cannot hold. */
enum { UNIT_COST = 200, KEPT_COST = 130, DOUBLING_COST = 50, CLIPPED_COST = 1 << 20 };

struct __attribute__((aligned(64))) weighing {
    int differences[SQUARE * PITCH], columns[SQUARE * PITCH], coefficients[SQUARE * PITCH];
    /* Sums down each unit's columns: of the costs, and of what dropping the levels would add. */
    int costs[CELLS_ACROSS][SQUARE], gains[CELLS_ACROSS][SQUARE];
};

/* Divides by a step with a product and a shift, up to a dividend of `most`. */
struct divisor {
    int reciprocal, shift, most;
};

INLINE struct divisor divisor_of(int step)
{
    const int bits = 31 - clz(step) + (DEEP ? 24 : 14);
    const struct divisor divisor = { ((wide)1 << bits) / step, bits - 8,
                                     LESSER((wide)MOST_LEVEL * step, MOST_COEFFICIENT) };
    return divisor;
}

INLINE ints in_steps(ints size, struct divisor divisor)
{
    return TO_LANES(int,
                    TO_LANES(wide, LESSER(size, (ints)divisor.most)) * (wide)divisor.reciprocal >>
                        divisor.shift);
}

/* In sixteenths, straight between powers of two. A float holds a number below 2^24 exactly. */
INLINE ints rough_log2(ints value)
{
    return (as_ints(to_floats(value)) >> 19) - (127 << 4);
}

/* Transforms the differences and makes the sums. It waits for the work-group. */
INLINE_ON_GPU void weigh_units(SHARED struct weighing *state, int size, bool with_means,
                               struct divisor divisor)
{
    transform_square(state->coefficients, state->columns, state->differences, false, 0, size);
    FOR_WORK_GROUP (i, GROUPS * CELLS_ACROSS >> size) {
        const int strip = i / GROUPS, column = i % GROUPS * LANES, side = CELL << size;
        SHARED int *from = state->coefficients + strip * side * PITCH + column;
        if (!with_means)
            SHARED_LANES(from) =
                ((column + LANE_NUMBERS) & (side - 1)) != 0 ? SHARED_LANES(from) : (ints)0;
        ints cost = 0, energy = 0, peak = 0;
        UNROLL_BY_4
        for (int u = 0; u < side; u++) {
            const ints value = SHARED_LANES(from + u * PITCH), absolute = GREATER(value, -value);
            const ints steps = in_steps(absolute, divisor), small = LESSER(steps, (ints)2047);
            const ints square = small * small >> 8;
            const ints kept = KEPT_COST + ((rough_log2(steps | 128) - 128) * DOUBLING_COST >> 4);
            cost += LESSER(square, kept);
            energy += square;
            peak = GREATER(peak, absolute);
        }
        SHARED_LANES(state->costs[strip] + column) = peak > divisor.most ? CLIPPED_COST : cost;
        SHARED_LANES(state->gains[strip] + column) = energy - cost;
    }
    LOCAL_BARRIER();
}

/* The cost of the levels of the unit at (x, y) of the square, and their gain. */
INLINE int2 unit_sums(SHARED const struct weighing *state, int x, int y, int size)
{
    int4 costs = 0, gains = 0;
    for (int i = y / CELL; i < y / CELL + (1 << size); i++) {
        costs += vload4(i, state->costs[x / CELL >> size]);
        gains += vload4(i, state->gains[x / CELL >> size]);
    }
    const int4 pairs = (int4)(costs.lo + costs.hi, gains.lo + gains.hi);
    return pairs.even + pairs.odd;
}
