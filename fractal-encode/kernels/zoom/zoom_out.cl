/* zoom_out.cl: the code on a coarser grid.
 *
 * Maps and residual are linear but for clamping, so they hold for means over 2x2 and 4x4 samples
 * (levels 1 and 2) as they do for single ones. Level 1 is the half-size picture that `predict`
 * makes in every iteration. The grid of a level is then resampled by means over areas. */
#include "fractal-encode/kernels/nodes.cl"
#include "fractal-encode/kernels/residual/transform.cl"
#include "fractal-encode/kernels/square.cl"
#include "fractal-encode/kernels/vectors.cl"

/* Four times the mean of a domain's 2x2 cells at (x, y) of the half-size picture. At an odd place
 * the window straddles cells, so two that are a cell apart are averaged. */
INLINE int window_sum(__global const pixel *means, int stride, int x, int y)
{
    int sum = 0;
    UNROLL
    for (int i = 0; i < 2; i++) {
        __global const pixel *at = means + ((y + i) >> 1) * stride + ((x + i) >> 1);
        sum += at[0] + at[1] + at[stride] + at[stride + 1];
    }
    return (sum + 1) >> 1;
}

/* predict_cells: one application of the maps at level 2, where a cell is one sample and so the
 * smallest blocks are their means. If `domains` is null they count as flat.
 * Work-group: a square, by cells. Shared memory: the nodes' sums over their domains. */
__kernel void predict_cells(struct frac_shape shape, __global const struct frac_cell *cells,
                            int mode, __global const pixel *domains, __global pixel *picture)
{
    SHARED wide sums[NODES];
    TAKE_SQUARE(square, shape);
    const struct frac_plane plane = square.plane, means = plane_at_level(plane, 2);
    FOR_WORK_GROUP (i, 64) {
        const int x = i % 8 * CELL, y = i / 8 * CELL;
        const struct frac_cell cell = cells[cell_index(plane, square.x + x, square.y + y)];
        const int last = (CELL << size_of(cell)) - CELL;
        sums[i] = 0;
        if (domains && mode_of(cell) == MODE_FRACTAL && size_of(cell) > 0) {
            const int2 from = isometry_place(x & last, y & last, last, isometry_of(cell));
            sums[i] =
                window_sum(domains + means.start, means.stride, cell.x + from.x, cell.y + from.y);
        }
    }
    sum_up_nodes(sums);
    FOR_WORK_GROUP (i, 64) {
        const int x = i % 8 * CELL, y = i / 8 * CELL;
        const int index = cell_index(plane, square.x + x, square.y + y);
        const struct frac_cell cell = cells[index];
        const int size = size_of(cell), shift = 2 * size;
        const int deviation = (sums[i] << shift) - sums[node_at(size, x, y)];
        if (mode == ALL_MODES || mode_of(cell) == mode)
            picture[index] =
                bounded(cell.mean + ((deviation * cell.scale + (32 << shift)) >> (6 + shift)), 0,
                        MOST_PIXEL);
    }
}

/* add_coarse_residual: the residual's means, at level 1 or 2, for the blocks in one mode or in
 * ALL_MODES. `twin` is null, or a copy of the picture that stays one. Work-group: a square. */
__kernel void add_coarse_residual(struct frac_shape shape, int level,
                                  __global const struct frac_cell *cells, int mode,
                                  __global const uchar *coded, __global const short *levels,
                                  int step, __global pixel *picture, __global pixel *twin)
{
    SHARED struct residual_state state;
    TAKE_SQUARE(square, shape);
    if (!has_residual(coded, square) || !has_mode(cells, square, mode))
        return;
    decode_residual(&state, square, cells, mode, coded, levels, step);
    const struct frac_plane coarse = plane_at_level(square.plane, level);
    FOR_WORK_GROUP (i, 2 * SQUARE >> level) {
        const int x = i % 2 * 16, y = i / 2 << level;
        int16 sums = 0;
        for (int row = y; row < y + (1 << level); row++)
            sums += vload16(0, state.residual + row * PITCH + x);
        const int8 pairs = sums.even + sums.odd;
        const int at = sample_index(coarse, (square.x + x) >> level, (square.y + y) >> level);
        /* At level 1, rounding down makes up for the halving, which rounded up. */
        const int8 means =
            level == 1 ? (pairs + 1) >> 2 : (int8)((pairs.even + pairs.odd + 8) >> 4, (int4)0);
        for (int k = 0; k < 16 >> level; k++) {
            picture[at + k] = bounded(picture[at + k] + LANE(const int, means, k), 0, MOST_PIXEL);
            if (twin)
                twin[at + k] = picture[at + k];
        }
    }
    LOCAL_BARRIER();
}

struct columns {
    __global const pixel *from;
    int stride, length; /* in samples */
};

INLINE wide16 row_at(struct columns columns, int y)
{
    return CONVERT(wide16,
                   span_at(columns.from + BOUNDED(y, 0, columns.length - 1) * columns.stride));
}

/* A sample of a coarse grid stands for several that are not alike. Its neighbours give their slope,
 * by which the part before a place, in 256ths, has this much less than its share of the sum. */
INLINE wide16 slope_correction(struct columns columns, int place, int width)
{
    const int part = place & 255, y = place >> 8;
    return (row_at(columns, y + 1) - row_at(columns, y - 1)) * (64 * part * (256 - part) / width);
}

/* 65536 times the means between two places. The weights add up to just that. */
INLINE wide16 means_between(struct columns columns, int top, int bottom, bool has_slopes)
{
    const int width = bottom - top;
    wide16 sum = 0;
    NO_UNROLL
    for (int y = top >> 8, given = 0; 256 * y < bottom; y++) {
        const int due = 65536L * (LESSER(256 * y + 256, bottom) - top) / width;
        sum += (due - given) * row_at(columns, y);
        given = due;
    }
    if (has_slopes && (top | bottom) & 255)
        sum += slope_correction(columns, top, width) - slope_correction(columns, bottom, width);
    return sum;
}

/* zoom_out: shortens the columns and writes them as rows, so running it twice does both axes. The
 * first pass rounds halves up and the second down, which leaves no bias.
 * Work-items: see ALONG_ROW, over the new samples of a strip of 16 columns. */
__kernel void zoom_out(struct frac_shape shape, struct frac_shape zoomed_shape, int level,
                       int is_second, __global const pixel *from, __global pixel *to)
{
    const int index = get_global_id(2), x = 16 * get_global_id(1);
    const struct frac_plane coded = plane_of(shape, index), zoomed = plane_of(zoomed_shape, index);
    const struct frac_plane coarse = plane_at_level(coded, level);
    const struct frac_plane between = { .visible_width = zoomed.visible_height,
                                        .visible_height = coarse.visible_width,
                                        .stride = zoomed.rows,
                                        .start = index * transposed_plane_samples(
                                                             shape, zoomed_shape, level) };
    const struct frac_plane source = is_second ? between : coarse,
                            target = is_second ? zoomed : between;
    const struct columns columns = { from + source.start + x, source.stride,
                                     source.visible_height };
    const long length = (is_second ? coded.visible_width : coded.visible_height) << (8 - level);
    const int count = target.visible_width, rows = LESSER(source.visible_width - x, 16);
    if (rows <= 0)
        return;
    ALONG_ROW (y, count, 1) {
        const wide16 sum =
            means_between(columns, y * length / count, (y + 1) * length / count, level > 0);
        const pixel16 means = narrowed(CONVERT(diff16, (sum + 32768 - is_second) >> 16));
        UNROLL_BY_4
        for (int i = 0; i < rows; i++)
            to[sample_index(target, y, x + i)] = LANE(const pixel, means, i);
    }
}
