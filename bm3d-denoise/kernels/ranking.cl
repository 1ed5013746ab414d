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

/* The keys of the best even and the best odd row of a column; ties go to the upper one. Ranking
 * costs as much as measuring does, and a group seldom takes more from one column. The reference is
 * left out, since the ranking starts with it. */
INLINE void preselect(uints pair[2], uints distances[COLUMN], struct column column,
                      struct matching matching)
{
    const uint absent = DISTANCE(NO_MATCH), own_row = -column.dy;
    const uint rows = column.rows & ~(column.dx == 0 && own_row < COLUMN ? 1u << own_row : 0);
    if (has_costs(column, matching)) {
        UNROLL
        for (int i = 0; i < COLUMN; i++)
            distances[i] += cost_of(column, i, matching);
    }
    if (rows != (1 << COLUMN) - 1) {
        UNROLL
        for (int i = 0; i < COLUMN; i++)
            distances[i] |= (rows >> i & 1) - 1;
    }
    UNROLL
    for (int parity = 0; parity < 2; parity++) {
        uints least = NO_MATCH;
        UNROLL
        for (int i = parity; i < COLUMN; i += 2)
            least = LESSER(least, (distances[i] << PLACE_BITS) + (i << MATCH_BITS));
        const uint mask = (1 << MATCH_BITS) - 1, row_mask = mask << MATCH_BITS;
        const uints row = least + ((uint)column.dy << MATCH_BITS) & row_mask;
        const uints key = least & ~row_mask | row | column.dx & mask;
        pair[parity] = (DISTANCE(least) != absent) & column.inside ? key : (uints)NO_MATCH;
    }
}

#if SCHEDULE_GPU
struct ranking {
    uints best[GROUP];
};

INLINE void ranking_add(struct ranking *ranking, uints keys[COLUMN], struct column column,
                        struct matching matching)
{
    if (PRESELECTS) {
        uints pair[2], *best = ranking->best;
        preselect(pair, keys, column, matching);
        UNROLL
        for (int i = 0; i < 2; i++) {
            UNROLL
            for (int k = GROUP - 1; k > 0; k--)
                best[k] = LESSER(best[k], GREATER(best[k - 1], pair[i]));
        }
        return;
    }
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

/* Returns how many wait then. */
INLINE int add_promising(struct ranking *ranking, const uints distances[COLUMN],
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
    return count;
}

INLINE void ranking_add(struct ranking *ranking, uints distances[COLUMN], struct column column,
                        struct matching matching)
{
    int count = ranking->count + 2;
    if (PRESELECTS)
        preselect(ranking->waiting + count - 2, distances, column, matching);
    else
        count = add_promising(ranking, distances, column, matching);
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
        ranking->best[k] = PRESELECTS && k == 0 ? 0 : NO_MATCH;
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
