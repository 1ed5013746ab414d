/* planes.cl: how kernels reach the planes in the pool.
 *
 * Every kernel takes the pool, the area that it is to make, the planes that it writes and the
 * planes that it reads. Lanes may run past an area, into room that each plane has for them. */

#define AT(plane, x, y)                                                                            \
    (pool + ((plane).offset + ((y) - (plane).top) * (plane).pitch + (x) - (plane).left))
#define LANES_AT(plane, x, y) FLOATS_AT(AT(plane, x, y))

/* Defines x and y for a kernel that row_grid() launches over `area`. On a GPU a work-item takes
 * GPU_ROWS rows, since starting a group costs as much as the work on one. */
#define ITEM_ROWS (SCHEDULE_GPU ? GPU_ROWS : 1)
#define FOR_PIXELS(area)                                                                           \
    ALONG_ROW (column, (area).right - (area).left, LANES)                                          \
        for (int x = (area).left + column, y = (area).top + get_global_id(1) * ITEM_ROWS,          \
                 end = min(y + ITEM_ROWS, (area).bottom);                                          \
             y < end; y++)

/* `x` and `y` may be vectors. */
#define RECORD_INDEX(records, x, y)                                                                \
    ((records).offset +                                                                            \
     (((y) - (records).top) * (records).pitch + (x) - (records).left) * RECORD_WORDS)

/* Between LANES records end to end and a vector for each of their words. */
INLINE void turn_records(floats vectors[RECORD_WORDS], bool to_words)
{
#if LANES == 8
    transpose(vectors);
#elif LANES == 16
    UNROLL
    for (int round = 1; round < RECORD_WORDS; round *= 2) {
        floats turned[RECORD_WORDS];
        UNROLL
        for (int i = 0, j = RECORD_WORDS / 2; j < RECORD_WORDS; i++, j++) {
            if (to_words) {
                turned[i] = (floats)(vectors[2 * i].even, vectors[2 * i + 1].even);
                turned[j] = (floats)(vectors[2 * i].odd, vectors[2 * i + 1].odd);
            } else {
                turned[2 * i] = (floats)(vectors[i].lo, vectors[j].lo).s08192a3b4c5d6e7f;
                turned[2 * i + 1] = (floats)(vectors[i].hi, vectors[j].hi).s08192a3b4c5d6e7f;
            }
        }
        UNROLL
        for (int i = 0; i < RECORD_WORDS; i++)
            vectors[i] = turned[i];
    }
#endif
}

/* A query's result: for each match its place in the pool and its gain, then a constant to add. Each
 * of these pairs has a row of its own. */
INLINE __global float2 *matches_at(__global float *pool, struct plane matches, int kept, int column,
                                   int row)
{
    return (__global float2 *)(pool + matches.offset) +
           ((row - matches.top) * (kept + 1) * matches.pitch + column - matches.left);
}

/* values[picks], for picks from 0 to LANES - 1. */
INLINE floats pick_lanes(floats values, ints picks)
{
#if LANES == 16
    return __builtin_ia32_permvarsf512(values, picks);
#elif LANES == 8 && defined(__AVX2__)
    return __builtin_ia32_permvarsf256(values, picks);
#else
    floats picked;
    UNROLL
    for (int lane = 0; lane < LANES; lane++)
        LANE(float, picked, lane) = LANE(float, values, LANE(int, picks, lane));
    return picked;
#endif
}
