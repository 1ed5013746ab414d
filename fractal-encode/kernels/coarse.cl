/* coarse.cl: the code on the grids whose samples are 2x2 and 4x4 of the coded ones: levels 1 and 2.
 *
 * Maps and residual are linear but for clamping, so they hold for means over such samples as they
 * do for single ones. Level 1 is the half-size picture that `paint` makes in every round. */
#include "nodes.cl"
#include "vectors.cl"
#include "square.cl"
#include "transform.cl"

/* Four times the mean of a domain's 2x2 cells at (x, y) of the half-size picture. At an odd place
 * the window straddles cells, so two that are a cell apart are averaged. */
INLINE int window_sum(__global const uchar *means, int stride, int x, int y)
{
    int sum = 0;
    UNROLL
    for (int i = 0; i < 2; i++) {
        __global const uchar *at = means + ((y + i) >> 1) * stride + ((x + i) >> 1);
        sum += at[0] + at[1] + at[stride] + at[stride + 1];
    }
    return (sum + 1) >> 1;
}

/* paint_cells: one application of the maps at level 2, where a cell is one sample and so the
 * smallest blocks are their means. If `domains` is null they count as flat.
 * Work-group: a square, by cells. Shared memory: the nodes' sums over their domains. */
__kernel void paint_cells(struct shape shape, __global const struct cell *cells,
                          __global const uchar *domains, __global uchar *picture)
{
    SHARED int sums[NODES];
    TAKE_SQUARE(square, shape);
    const struct plane plane = square.plane, means = plane_at_level(plane, 2);
    FOR_WORK_GROUP (i, 64) {
        const int x = i % 8 * CELL, y = i / 8 * CELL;
        const struct cell cell = cells[cell_index(plane, square.x + x, square.y + y)];
        const int last = (CELL << size_of(cell)) - CELL;
        sums[i] = 0;
        if (domains && cell.kind > 4 * MODE_FRACTAL) {
            const int2 from = turned_place(x & last, y & last, last, cell.turn);
            sums[i] =
                window_sum(domains + means.start, means.stride, cell.x + from.x, cell.y + from.y);
        }
    }
    sum_up_nodes(sums);
    FOR_WORK_GROUP (i, 64) {
        const int x = i % 8 * CELL, y = i / 8 * CELL;
        const int index = cell_index(plane, square.x + x, square.y + y);
        const struct cell cell = cells[index];
        const int size = size_of(cell), shift = 2 * size;
        const int deviation = (sums[i] << shift) - sums[node_at(size, x, y)];
        picture[index] =
            bounded(cell.mean + ((deviation * cell.scale + (32 << shift)) >> (6 + shift)), 0, 255);
    }
}

/* add_coarse_residual: the residual's means, at level 1 or 2. Work-group: a square, by units. */
__kernel void add_coarse_residual(struct shape shape, int level, __global const uchar *coded,
                                  __global const short *levels, int step, __global uchar *picture)
{
    TAKE_SQUARE(square, shape);
    const struct plane coarse = plane_at_level(square.plane, level);
    FOR_WORK_GROUP (i, 16) {
        const int x = square.x + i % 4 * UNIT, y = square.y + i / 4 * UNIT;
        const int unit = unit_index(square.plane, x, y);
        if (!coded[unit])
            continue;
        __global uchar *samples = picture + sample_index(coarse, x >> level, y >> level);
        int8 rows[UNIT];
        find_residual(rows, levels + unit * UNIT * UNIT, step);
        const short16 above = CONVERT(short16, (int16)(rows[0] + rows[1], rows[2] + rows[3]));
        const short16 below = CONVERT(short16, (int16)(rows[4] + rows[5], rows[6] + rows[7]));
        const short16 fours = (short16)(above.even + above.odd, below.even + below.odd);
        if (level == 1) { /* rounding down makes up for the halving, which rounded up */
            put_cell(samples, coarse.stride,
                     narrowed(widened(aligned_cell_at(samples, coarse.stride)) +
                              ((fours + (short)1) >> 2)));
            continue;
        }
        const int4 sums = CONVERT(int4, fours.s028a) + CONVERT(int4, fours.s139b) +
                          CONVERT(int4, fours.s46ce) + CONVERT(int4, fours.s57df);
        UNROLL
        for (int k = 0; k < 4; k++) {
            __global uchar *sample = samples + k / 2 * coarse.stride + k % 2;
            *sample = bounded(*sample + ((LANE(const int, sums, k) + 8) >> 4), 0, 255);
        }
    }
}
