/* resample.cl: any separable linear filter, with or without a change of size.
 *
 * Along each axis the filter is a sparse matrix, cut into dense pieces that the host tabulates.
 * Both axes are then the same small product, RUN_ROWS scalars by a vector, and no lane is ever
 * gathered. Runs are anchored to the page, so each sum has the same terms in the same order in any
 * tile. */
#include "planes.cl"

#define EIGHT(first, stride)                                                                       \
    (float8)((first)[0], (first)[stride], (first)[2 * (stride)], (first)[3 * (stride)],            \
             (first)[4 * (stride)], (first)[5 * (stride)], (first)[6 * (stride)],                  \
             (first)[7 * (stride)])

/* An item makes COLUMNS columns at once, so that a GPU too has many products for each load. The
 * strip holds the source's columns, filtered down. A GPU's has the rows of a column side by side,
 * and a gap after every four columns, so that neighbouring items use different banks. */
#if SCHEDULE_GPU
#define COLUMNS GPU_COLUMNS
typedef float4 columns;
#define COLUMNS_AT(pointer) (*(__global columns *)(pointer))
#define STRIP_SIZE (LONGEST_SPAN * (RUN_ROWS + 1))

INLINE __local float4 *in_strip(__local float *strip, uint column)
{
    return (__local float4 *)strip + 2 * column + column / 4;
}

INLINE float8 strip_column(__local float *strip, int column)
{
    return (float8)(in_strip(strip, column)[0], in_strip(strip, column)[1]);
}

INLINE void put_in_strip(__local float *strip, int x, const columns rows[RUN_ROWS])
{
    UNROLL
    for (int i = 0; i < COLUMNS; i++) {
        const float8 column = EIGHT((const float *)rows + i, COLUMNS);
        in_strip(strip, x + i)[0] = column.lo;
        in_strip(strip, x + i)[1] = column.hi;
    }
}
#else
#define COLUMNS LANES
typedef floats columns;
#define COLUMNS_AT FLOATS_AT
#define STRIP_PITCH (CPU_STRIP + RUN_COLUMNS)
#define STRIP_SIZE (RUN_ROWS * STRIP_PITCH)

INLINE float8 strip_column(__local float *strip, int column)
{
    return EIGHT(strip + column, STRIP_PITCH);
}

INLINE void put_in_strip(__local float *strip, int x, const columns rows[RUN_ROWS])
{
    UNROLL
    for (int row = 0; row < RUN_ROWS; row++)
        *(__local floats *)(strip + row * STRIP_PITCH + x) = rows[row];
}
#endif

/* Columns within half a run leave out the weights that only the other half needs. */
#define IS_HALF_RUN (COLUMNS < RUN_COLUMNS)

INLINE void add_products(columns sums[RUN_ROWS], float8 scalars, columns vector)
{
    const float each[RUN_ROWS] = { scalars.s0, scalars.s1, scalars.s2, scalars.s3,
                                   scalars.s4, scalars.s5, scalars.s6, scalars.s7 };
    UNROLL
    for (int row = 0; row < RUN_ROWS; row++)
        sums[row] += each[row] * vector;
}

/* A CPU loads each weight straight into all lanes, and a GPU all eight at once. */
INLINE void filter_down(__local float *strip, __global const float *source, int pitch, int width,
                        __global const float8 *weights, int span, int item, int items)
{
    for (int x = item * COLUMNS; x < width; x += items * COLUMNS) {
        columns sums[RUN_ROWS] = { 0 };
        UNROLL_BY_4
        for (int j = 0; j < span; j++) {
            fetch_ahead(source + j * pitch + x + 64);
            add_products(
                sums, SCHEDULE_GPU ? weights[j] : EIGHT((__global const float *)(weights + j), 1),
                COLUMNS_AT(source + j * pitch + x));
        }
        put_in_strip(strip, x, sums);
    }
}

INLINE void put_rows(__global float *to, int pitch, const columns rows[RUN_ROWS])
{
    UNROLL
    for (int row = 0; row < RUN_ROWS; row++)
        COLUMNS_AT(to + row * pitch) = rows[row];
}

/* Work-group: RUN_ROWS rows of `runs` runs of columns, whose source columns fit one strip. Each
 * step in z moves the source and the result by `strides`: to a stack's next slice, or with BOTH to
 * `other` and `rest`. Only `made` of the source is read, so where a run sticks out of `area`, its
 * results are wrong. */
__kernel void resample(__global float *arena, struct area area, struct plane result,
                       struct plane rest, struct plane source, struct plane other,
                       __global const int *restrict across_table, struct taps across,
                       __global const int *restrict down_table, struct taps down, int runs,
                       int combination, struct area made, int2 strides)
{
    __local float strip[STRIP_SIZE] __attribute__((aligned(64)));
    const int item = get_local_id(0), items = get_local_size(0);
    const int first = get_group_id(0) * runs, row_run = reversed_group_row();
    const int end =
        min(first + runs, floor_div(area.right - 1, RUN_COLUMNS) + 1 - across.first_run);
    const int2 slice_offsets = (int)get_group_id(2) * strides;
    int left = INT_MAX, right = 0; /* mirroring turns the starts back at the page's edges */
    const int count =
        SCHEDULE_GPU ? GPU_STRIP / RUN_COLUMNS : end - first; /* loads overlap if fixed */
    for (int i = 0; i < count; i++) {
        const int start = across_table[min(first + i, end - 1)];
        left = min(left, start);
        right = max(right, start + across.span);
    }
    left = max(left, made.left) & -(SCHEDULE_GPU ? COLUMNS : 1);
    const int first_row = down_table[row_run], top = max(first_row, made.top);
    filter_down(strip, AT(source, left, top) + slice_offsets.x, source.pitch,
                min(right, made.right) - left,
                (__global const float8 *)(down_table + down.weights) + row_run * down.span + top -
                    first_row,
                min(first_row + down.span, made.bottom) - top, item, items);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int i = first * RUN_COLUMNS + item * COLUMNS; i < end * RUN_COLUMNS;
         i += items * COLUMNS) {
        const int run = i / RUN_COLUMNS, origin = across_table[run],
                  skip = IS_HALF_RUN ? across_table[across.skips + i / (RUN_COLUMNS / 2)] : 0;
        const int start = max(origin + skip, made.left),
                  span = min(origin + skip + (IS_HALF_RUN ? across.half_span : across.span),
                             made.right) -
                         start;
        __global const float *weights = (__global const float *)across_table + across.weights +
                                        (run * across.span + start - origin) * RUN_COLUMNS +
                                        i % RUN_COLUMNS;
        const int x = across.first_run * RUN_COLUMNS + i, y = (down.first_run + row_run) * RUN_ROWS;
        UNROLL
        for (int row = 0; row < RUN_ROWS; row++) {
            fetch_ahead(AT(result, x + 48, y + row));
            fetch_ahead(AT(other, x + 48, y + row));
        }
        columns sums[RUN_ROWS] = { 0 };
        UNROLL_BY_4
        for (int j = 0; j < span; j++)
            add_products(sums, strip_column(strip, start - left + j),
                         COLUMNS_AT(weights + j * RUN_COLUMNS));
        __global float *to = AT(result, x, y) + slice_offsets.y;
        if (combination != ADD && combination != SUBTRACT)
            put_rows(to, result.pitch, sums);
        if (combination != STORE && combination != BOTH) {
            __global const float *others = AT(other, x, y);
            UNROLL
            for (int row = 0; row < RUN_ROWS; row++)
                sums[row] = COLUMNS_AT(others + row * other.pitch) +
                            (combination == ADD ? 1.0f : -1.0f) * sums[row];
            if (combination == SPLIT)
                put_rows(AT(rest, x, y), rest.pitch, sums);
            else
                put_rows(to, result.pitch, sums);
        }
    }
}
