/* weights.cl: from a patch's distance to its weight, through a table. */
#include "cl/lanes.h"
#include "layout.h"

/* Positions among the knots run from 0 to 1 on a GPU, which clamps to those for nothing. */
#define KNOT_STEP (LANES == 1 ? 1.0f / (KNOTS - 1) : 1.0f)

#if LANES == 1
#define TABLE_MEMORY __local
#define KNOTS_OF(array) (array)
typedef __local const float *knots;
#else
#define TABLE_MEMORY __global
#define KNOTS_OF(array) vload16(0, array)
typedef float16 knots;
#endif

/* A table as registers hold it. */
struct curve {
    int peak;
    float slope, bend; /* of the position: by the excess over the peak, and by its magnitude */
    knots intercepts, slopes;
};

INLINE struct curve curve_of(TABLE_MEMORY const struct table *table)
{
    return (struct curve){ (int)table->peak, (table->above + table->below) * (KNOT_STEP / 2),
                           (table->above - table->below) * (KNOT_STEP / 2),
                           KNOTS_OF(table->intercepts), KNOTS_OF(table->slopes) };
}

INLINE floats look_up(knots entries, ints index)
{
#if LANES == 1
    return entries[index];
#elif LANES == 16
    return pick_lanes(entries, index);
#else
    return index << 28 < 0 ? pick_lanes(entries.hi, index) : pick_lanes(entries.lo, index);
#endif
}

/* A neighbour with no data lies past the last knot, where the weight is 0. */
INLINE floats weight_of(ints distance, const struct curve *curve, bool has_data)
{
    const floats excess = to_floats(distance - curve->peak);
    const float start = has_data ? PEAK_KNOT * KNOT_STEP : FLT_MAX;
#if LANES == 1
    const float unclamped = excess * curve->slope + (fabs(excess) * curve->bend + start);
    const float position = fmin(fmax(unclamped, 0.0f), 1.0f) * (KNOTS - 1);
#else
    floats position = excess * curve->slope + (magnitude(excess) * curve->bend + start);
    position = GREATER(position, (floats)0);
    position = LESSER(position, (floats)(KNOTS - 1));
#endif
    const ints knot = to_ints(position);
    return look_up(curve->intercepts, knot) + look_up(curve->slopes, knot) * position;
}
