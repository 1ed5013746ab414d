/* resample.cl: any separable linear filter, with or without a change of size.
 *
 * Along each axis the filter is a banded matrix, cut into dense pieces that the host tabulates.
 * Both axes are then the same small product, RUN_ROWS scalars by a vector, and no lane is ever
 * gathered. Runs are anchored to the page, so each sum has the same terms in the same order in any
 * tile. */

#if SCHEDULE_GPU
#define IN_STRIP(row, column) ((column)*RUN_ROWS + (row))
#else
#define IN_STRIP(row, column) ((row) * (LONGEST_STRIP + RUN_COLUMNS) + (column))
#endif

/* sums[row] = the sum over j below `span` of scalar * vector, which are expressions of both. */
#define MULTIPLY(sums, span, scalar, vector)                                                       \
    floats sums[RUN_ROWS];                                                                         \
    UNROLL                                                                                         \
    for (int row = 0; row < RUN_ROWS; row++)                                                       \
        sums[row] = 0;                                                                             \
    UNROLL_BY_4                                                                                    \
    for (int j = 0; j < (span); j++) {                                                             \
        const floats factor = (vector);                                                            \
        UNROLL                                                                                     \
        for (int row = 0; row < RUN_ROWS; row++)                                                   \
            sums[row] += (scalar)*factor;                                                          \
    }

INLINE void filter_down(__local float *strip, __global const float *source, int pitch, int columns,
                        __global const float8 *weights, int span, int item, int items)
{
    for (int x = item * LANES; x < columns; x += items * LANES) {
        MULTIPLY(sums, span, ((__global const float *)(weights + j))[row],
                 FLOATS_AT(source + j * pitch + x))
        UNROLL
        for (int row = 0; row < RUN_ROWS; row++)
            *(__local floats *)(strip + IN_STRIP(row, x)) = sums[row];
    }
}

/* Work-group: RUN_ROWS rows of `runs` runs of columns, whose source columns fit one strip. */
__kernel void resample(__global float *pool, struct area area, struct plane result,
                       struct plane rest, struct plane source, struct plane other,
                       __global const int *restrict across_table, struct taps across,
                       __global const int *restrict down_table, struct taps down, int runs,
                       int combination)
{
    __local float strip[RUN_ROWS * (LONGEST_STRIP + RUN_COLUMNS)] __attribute__((aligned(64)));
    const int item = get_local_id(0), items = get_local_size(0);
    const int first = get_group_id(0) * runs, row_run = get_group_id(1);
    const int end =
        min(first + runs, floor_div(area.right - 1, RUN_COLUMNS) + 1 - across.first_run);
    int left = INT_MAX, right = 0; /* mirroring turns the starts back at the page's edges */
    const int count =
        SCHEDULE_GPU ? GPU_GROUP / RUN_COLUMNS : end - first; /* loads overlap if fixed */
    for (int i = 0; i < count; i++) {
        const int start = across_table[min(first + i, end - 1)];
        left = min(left, start);
        right = max(right, start + across.span);
    }
    filter_down(strip, AT(source, left, down_table[row_run]), source.pitch, right - left,
                (__global const float8 *)(down_table + down.weights) + row_run * down.span,
                down.span, item, items);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int i = first * RUN_COLUMNS + item * LANES; i < end * RUN_COLUMNS; i += items * LANES) {
        const int run = i / RUN_COLUMNS, start = across_table[run] - left;
        __global const float *weights = (__global const float *)across_table + across.weights +
                                        run * across.span * RUN_COLUMNS + i % RUN_COLUMNS;
        MULTIPLY(sums, across.span, strip[IN_STRIP(row, start + j)],
                 FLOATS_AT(weights + j * RUN_COLUMNS))
        const int x = across.first_run * RUN_COLUMNS + i, y = (down.first_run + row_run) * RUN_ROWS;
        if (combination != STORE) {
            floats others[RUN_ROWS];
            UNROLL
            for (int row = 0; row < RUN_ROWS; row++)
                others[row] = LANES_AT(other, x, y + row);
            UNROLL
            for (int row = 0; row < RUN_ROWS; row++) {
                const floats both = others[row] + (combination == ADD ? 1.0f : -1.0f) * sums[row];
                if (combination == SPLIT)
                    LANES_AT(rest, x, y + row) = both;
                else
                    sums[row] = both;
            }
        }
        UNROLL
        for (int row = 0; row < RUN_ROWS; row++)
            LANES_AT(result, x, y + row) = sums[row];
    }
}
