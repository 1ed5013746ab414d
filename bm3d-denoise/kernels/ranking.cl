/* ranking.cl: the GROUP smallest keys of each lane, by sorting networks. */
#include "candidates.cl"
#include "distance.cl"

INLINE void order(uints *low, uints *high)
{
    const uints a = *low, b = *high;
    *low = LESSER(a, b);
    *high = GREATER(a, b);
}

/* Batcher's odd-even merge sort. */
INLINE void sort_column(uints keys[COLUMN])
{
    UNROLL
    for (int run = 1; run < COLUMN; run *= 2) {
        UNROLL
        for (int gap = COLUMN / 2; gap > 0; gap /= 2) {
            UNROLL
            for (int i = 0; i < COLUMN; i++) {
                if (gap <= run && i / (2 * run) == (i + gap) / (2 * run) &&
                    i / gap % 2 == (gap < run))
                    order(&keys[i], &keys[i + gap]);
            }
        }
    }
}

/* The lesser of a rising and a falling list is bitonic, and holds the smallest keys of both. */
INLINE void keep_best(uints best[GROUP], uints keys[COLUMN])
{
    sort_column(keys);
    UNROLL
    for (int i = 0; i < LESSER(GROUP, COLUMN); i++)
        best[GROUP - 1 - i] = LESSER(best[GROUP - 1 - i], keys[i]);
    UNROLL
    for (int gap = GROUP / 2; gap > 0; gap /= 2) {
        UNROLL
        for (int i = 0; i < GROUP; i++) {
            if (!(i & gap))
                order(&best[i], &best[i + gap]);
        }
    }
}

#if SCHEDULE_GPU
struct ranking {
    uints best[GROUP];
};

INLINE void ranking_add(struct ranking *ranking, uints keys[COLUMN], struct column column,
                        struct matching matching)
{
    if (has_costs(column, matching)) {
        UNROLL
        for (int i = 0; i < MEASURED; i++)
            keys[i] += cost_of(column, i, matching);
    }
    UNROLL
    for (int i = 0; i < COLUMN; i++)
        keys[i] = i < MEASURED ? key_of(keys[i], column, i, MATCH_BITS) | (column.rows >> i & 1) - 1
                               : NO_MATCH;
    keep_best(ranking->best, keys);
}
#else
/* Once the best are known roughly, few candidates can displace one. Only the vectors that hold such
 * a candidate become keys, and they wait until there is a column of them to sort. */
struct ranking {
    uints best[GROUP], waiting[2 * COLUMN];
    int count;
};

INLINE_ON_GPU void merge_waiting(uints *restrict best, const uints *restrict waiting)
{
    uints keys[COLUMN];
    UNROLL
    for (int i = 0; i < COLUMN; i++)
        keys[i] = waiting[i];
    keep_best(best, keys);
}

INLINE void ranking_add(struct ranking *ranking, const uints distances[COLUMN],
                        struct column column, struct matching matching)
{
    const ints bound = column.inside & as_ints(DISTANCE(ranking->best[GROUP - 1]) + 1);
    uint rows = 0;
    UNROLL
    for (int i = MEASURED - 1; i >= 0; i--)
        rows = 2 * rows + any_lane(as_ints(distances[i]) < bound);
    int count = ranking->count;
    const bool is_near = has_costs(column, matching);
    for (rows &= column.rows; rows; rows &= rows - 1) {
        const int i = 31 - clz(rows & -rows);
        const uint cost = is_near ? cost_of(column, i, matching) : 0;
        ranking->waiting[count++] = key_of(distances[i] + cost, column, i, MATCH_BITS);
    }
    if (count >= COLUMN) {
        count -= COLUMN;
        merge_waiting(ranking->best, ranking->waiting + count);
    }
    ranking->count = count;
}
#endif

INLINE void ranking_start(struct ranking *ranking)
{
    UNROLL
    for (int k = 0; k < GROUP; k++)
        ranking->best[k] = NO_MATCH;
#if !SCHEDULE_GPU
    ranking->count = 0;
#endif
}

INLINE void ranking_finish(struct ranking *ranking)
{
#if !SCHEDULE_GPU
    for (int i = ranking->count; i < COLUMN; i++)
        ranking->waiting[i] = NO_MATCH;
    merge_waiting(ranking->best, ranking->waiting);
#endif
}
