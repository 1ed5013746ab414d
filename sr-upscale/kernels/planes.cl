/* planes.cl: how kernels reach the planes, which all lie in one buffer, the arena.
 *
 * Every kernel takes the arena, the area that it is to make, the planes that it writes and the
 * planes that it reads. Lanes may run past an area, into room that each plane has for them. */
#include "cl/lanes.h"
#include "layout.h"

/* The sum wraps around, so that all but the last term can be worked out before a loop over rows. */
#define AT(plane, x, y)                                                                            \
    (arena + as_int((plane).offset - (plane).left + (x) - (uint)(plane).top * (plane).pitch +      \
                    (uint)(y) * (plane).pitch))
#define LANES_AT(plane, x, y) FLOATS_AT(AT(plane, x, y))

/* Defines x and y for a kernel that row_grid() launches over `area`. A work-item takes several
 * rows, which share what depends on x alone, and the cost of starting a group. */
#define ITEM_ROWS (SCHEDULE_GPU ? GPU_ROWS : CPU_ROWS)
#define FOR_PIXELS(area)                                                                           \
    ALONG_ROW (column, (area).right - (area).left, LANES)                                          \
        for (int x = (area).left + column, y = (area).top + get_global_id(1) * ITEM_ROWS,          \
                 end = min(y + ITEM_ROWS, (area).bottom);                                          \
             y < end; y++)

/* Starts a cache line on its way to a CPU, whose own guesses fail when a kernel walks along many
 * rows at once. The address need not be valid. */
INLINE void fetch_ahead(__global const void *address)
{
#if !SCHEDULE_GPU && (defined(__x86_64__) || defined(__aarch64__))
    __builtin_prefetch((const void *)(size_t)address);
#endif
}

/* The number of a group's row, counted from the last on a GPU. Kernels that take turns at going
 * down and up start on what the one before has left in the cache. */
INLINE int reversed_group_row(void)
{
    return SCHEDULE_GPU ? get_num_groups(1) - 1 - get_group_id(1) : get_group_id(1);
}

#define RECORD_CODE(word) ((word) + ((word) >= RECORD_TAG))

/* `x` and `y` may be vectors. */
#define RECORD_INDEX(records, x, y)                                                                \
    ((records).offset +                                                                            \
     (((y) - (records).top) * (records).pitch + (x) - (records).left) * RECORD_WORDS)

/* Converts between LANES consecutive records and one vector for each of their words. */
INLINE void transpose_records(floats vectors[RECORD_WORDS], bool to_words)
{
#if LANES == 8
    transpose(vectors);
#elif LANES == 16
    UNROLL
    for (int round = 1; round < RECORD_WORDS; round *= 2) {
        floats next[RECORD_WORDS];
        UNROLL
        for (int i = 0, j = RECORD_WORDS / 2; j < RECORD_WORDS; i++, j++) {
            if (to_words) {
                next[i] = (floats)(vectors[2 * i].even, vectors[2 * i + 1].even);
                next[j] = (floats)(vectors[2 * i].odd, vectors[2 * i + 1].odd);
            } else {
                next[2 * i] = (floats)(vectors[i].lo, vectors[j].lo).s08192a3b4c5d6e7f;
                next[2 * i + 1] = (floats)(vectors[i].hi, vectors[j].hi).s08192a3b4c5d6e7f;
            }
        }
        UNROLL
        for (int i = 0; i < RECORD_WORDS; i++)
            vectors[i] = next[i];
    }
#endif
}

/* A query's result: for each match its place in the arena and its gain, then a constant to add.
 * Each of these pairs has a row of its own. */
INLINE __global float2 *matches_at(__global float *arena, struct plane matches, int match_count,
                                   int column, int row)
{
    return (__global float2 *)(arena + matches.offset) +
           ((row - matches.top) * (match_count + 1) * matches.pitch + column - matches.left);
}

/* Patch k of the groups of a block's queries: 256 y + x for each, from the corner of its window. */
INLINE __global int *group_places(__global float *arena, struct plane groups, int2 corner, int k)
{
    const int before =
        (corner.y - groups.top) * groups.pitch + (corner.x - groups.left) * BLOCK_ROWS;
    return (__global int *)arena + groups.offset + before * GROUP_PATCHES + k * BLOCK_QUERIES;
}
