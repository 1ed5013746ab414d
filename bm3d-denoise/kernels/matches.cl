/* matches.cl: where match() leaves its results, and how the filters go through them. */
#include "cl/lanes.h"
#include "layout.h"

/* The k-th matches of LANES references lie side by side. Rows are counted on through the layers. */
INLINE int match_index(struct references references, int column, int row, int group, int k)
{
    const int stride = (references.columns + LANES - 1) / LANES * LANES, lane = column % LANES;
    return (row * stride + column - lane) * group + k * LANES + lane;
}

/* What every kernel named `filter` takes. Dimension 2 is the channel, and on a GPU within that
 * the layer. */
#define FILTER_PARAMETERS                                                                          \
    __global const float *restrict noisy, __global const float *restrict pilot,                    \
        struct planes planes, struct filtering filtering, __global const int *restrict matches,    \
        __global const struct spectrum *restrict spectrum, __global int *restrict sums,            \
        __global int *restrict weights

#define GRID_LAYERS(filtering) (CUBES && SCHEDULE_GPU ? (filtering).references.layers : 1)
#define GROUP_ROW(filtering)                                                                       \
    (get_group_id(2) % GRID_LAYERS(filtering) * (filtering).references.rows + get_group_id(1))

/* Where the k-th patch of a group starts. Past the end of a row, the last group comes again. */
INLINE int corner_of(__global const int *matches, struct planes planes, struct filtering filtering,
                     int column, int row, int k)
{
    const int channel = filtering.first_channel + get_global_id(2) / GRID_LAYERS(filtering);
    column = LESSER(column, filtering.references.columns - 1);
    return channel * planes.frames * planes.size +
           matches[match_index(filtering.references, column, row, filtering.match_count, k)];
}

/* Loops over a work-group's references, `count` of a row at a time. A GPU's has just those. A
 * CPU's has a block wider and taller than the search window, through all layers. Blocks go in four
 * launches, by the parity of their column and row, so that no two threads ever add to one pixel. */
#if SCHEDULE_GPU
#define FOR_EACH_REFERENCE(column, row, filtering, count)                                          \
    for (int column = get_group_id(0) * (count), row = GROUP_ROW(filtering), once = 1; once;       \
         once = 0)
#else
#define FOR_EACH_REFERENCE(column, row, filtering, count)                                          \
    const int left = (2 * get_group_id(0) + (filtering).parity % 2) * (filtering).block_columns;   \
    const int top = (2 * get_group_id(1) + (filtering).parity / 2) * (filtering).block_rows;       \
    const int right = LESSER(left + (filtering).block_columns, (filtering).references.columns);    \
    const int bottom = LESSER(top + (filtering).block_rows, (filtering).references.rows);          \
    const int layer_rows = (filtering).references.rows;                                            \
    for (int layer = 0; layer < (filtering).references.layers; layer++)                            \
        for (int row = layer * layer_rows + top; row < layer * layer_rows + bottom; row++)         \
            for (int column = left; column < right; column += (count))
#endif
