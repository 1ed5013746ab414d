/* ranking.cl: the GROUP smallest keys of each lane, by sorting networks: no branch on the data. */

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
