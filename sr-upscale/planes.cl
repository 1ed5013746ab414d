/* planes.cl: how kernels reach the planes in the pool.
 *
 * Every kernel takes the pool, the area that it is to make, the planes that it writes and the
 * planes that it reads. Lanes may run past an area, into room that each plane has for them. */

#define AT(plane, x, y)                                                                            \
    (pool + ((plane).offset + ((y) - (plane).top) * (plane).pitch + (x) - (plane).left))
#define LANES_AT(plane, x, y) FLOATS_AT(AT(plane, x, y))

/* Defines x and y for a kernel that row_grid() launches over `area`. */
#define FOR_PIXELS(area)                                                                           \
    const int y = (area).top + get_global_id(1);                                                   \
    ALONG_ROW (column, (area).right - (area).left, LANES)                                          \
        for (int x = (area).left + column, once = 1; once; once = 0)

/* A GPU fetches a record whole. A CPU has a row for each word, so that it writes whole vectors. */
INLINE __global int *record_word(__global float *pool, struct plane records, int x, int y, int word)
{
    const int column = x - records.left;
    return (__global int *)pool +
           (records.offset + (y - records.top) * records.pitch * RECORD_WORDS +
            (SCHEDULE_GPU ? column * RECORD_WORDS + word : word * records.pitch + column));
}

/* A query's result: for each match its place in the pool and its gain, then a constant to add. */
INLINE __global float2 *matches_at(__global float *pool, struct plane matches, int kept, int column,
                                   int row)
{
    return (__global float2 *)(pool + matches.offset) +
           ((row - matches.top) * matches.pitch + column - matches.left) * (kept + 1);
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
