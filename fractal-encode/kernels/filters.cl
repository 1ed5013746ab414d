/* filters.cl: deblocking, and the smoothing of version 1. */
#include "predict.cl"
#include "square.cl"
#include "vectors.cl"

/* How far into a block the step at its edge is spread: 2 << reach samples. */
INLINE int reach_of(struct frac_cell cell, bool has_unit)
{
    if (has_unit)
        return GREATER(size_of(cell) - 1, 0);
    return mode_of(cell) == MODE_MOTION ? 0 : size_of(cell) >> (mode_of(cell) == MODE_FRACTAL);
}

/* From version 2 on, moving blocks overlap. */
INLINE bool move_together(struct frac_cell a, struct frac_cell b, int version)
{
    return mode_of(a) == MODE_MOTION && mode_of(b) == MODE_MOTION &&
           (version > 1 || (MAGNITUDE(int, a.x - b.x) < 2 && MAGNITUDE(int, a.y - b.y) < 2));
}

/* The correction of a cell, in 128ths, for one edge of its block. `across_edge` has two samples
 * from each side of the edge in each row; `depths` are the distances of the cell's samples from it.
 * The block that reaches further takes more of the step. A coarser level takes the ramp at the
 * centres of its samples. Slopes beside the edge, times `roughness`, lower the limit. */
INLINE diff16 edge_correction(diff16 across_edge, diff16 depths, int reach, int other_reach,
                              int limit, int roughness, int level)
{
    const diff16 twice_step =
        (diff)3 * (across_edge.s22226666aaaaeeee - across_edge.s111155559999dddd) -
        (across_edge.s33337777bbbbffff - across_edge.s000044448888cccc);
    const diff16 ramp =
        GREATER((diff)(4 << reach) - ((depths + depths + (diff)1) << level), (diff16)0);
    const diff16 weights = ramp * (diff)(5 + reach - other_reach) >> reach;
    const diff16 near = across_edge.s111155559999dddd - across_edge.s000044448888cccc,
                 far = across_edge.s33337777bbbbffff - across_edge.s22226666aaaaeeee;
    const diff16 most =
        GREATER((diff)limit - (MAGNITUDE(diff16, near) + MAGNITUDE(diff16, far)) * (diff)roughness,
                (diff16)0);
    return BOUNDED(twice_step, -most, most) * weights;
}

/* The same for both edges along one axis, transposed if that is the vertical one. */
INLINE diff16 axis_correction(__global const pixel *samples, __global const struct frac_cell *cells,
                              __global const uchar *coded, int stride, int at, int length,
                              bool is_vertical, int limit, int level, int version)
{
    const diff16 places = (diff16)(0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3);
    const struct frac_cell own = *cells;
    const int reach = reach_of(own, coded && *coded);
    const int side = CELL << size_of(own) >> level, before = at & (side - 1), after = side - before;
    const int sample_step = is_vertical ? stride : 1,
              cell_step = is_vertical ? (stride << level) / CELL : 1;
    diff16 correction = 0;
    UNROLL
    for (int is_far = 0; is_far <= 1; is_far++) {
        const int edge = is_far ? after : -before, depth = is_far ? after - CELL : before;
        if (at + edge == 0 || at + edge + 1 >= length || depth << level >= 2 << reach)
            continue;
        const int beyond = ((edge >> (2 - level)) - !is_far) * cell_step;
        const struct frac_cell other = cells[beyond];
        if (move_together(own, other, version))
            continue;
        const pixel16 across_edge = cell_at(samples + (edge - 2) * sample_step, stride);
        const diff16 part =
            edge_correction(widened(is_vertical ? across_edge.s048c159d26ae37bf : across_edge),
                            (is_far ? (diff)3 - places : places) + (diff)depth, reach,
                            reach_of(other, coded && coded[beyond]), limit, coded ? 4 : 0, level);
        correction += is_far ? part : -part;
    }
    return correction;
}

/* deblock: spreads each step between two blocks over both. At a level above 0 a cell is 4x4 of its
 * samples, and blocks smaller than that are left alone. `coded` is null unless the picture has its
 * residual. Work-group: a square, by cells. */
__kernel void deblock(struct frac_shape shape, int level, __global const struct frac_cell *cells,
                      __global const uchar *coded, int limit, __global const pixel *from,
                      __global pixel *picture, __global pixel *halved)
{
    TAKE_SQUARE(square, shape);
    prefetch_square(from, square);
    const struct frac_plane plane = plane_at_level(square.plane, level);
    FOR_WORK_GROUP (i, 64 >> 2 * level) {
        const int x = (square.x >> level) + (i & (7 >> level)) * CELL;
        const int y = (square.y >> level) + (i >> (3 - level)) * CELL;
        __global const pixel *samples = from + sample_index(plane, x, y);
        __global const struct frac_cell *own =
            cells + cell_index(square.plane, x << level, y << level);
        diff16 sum = 32;
        if (x < plane.width && y < plane.height && size_of(*own) >= level) {
            sum += axis_correction(samples, own, coded ? coded + (own - cells) : 0, plane.stride, x,
                                   plane.width, false, limit, level, shape.version) >>
                   1;
            sum += axis_correction(samples, own, coded ? coded + (own - cells) : 0, plane.stride, y,
                                   plane.height, true, limit, level, shape.version)
                       .s048c159d26ae37bf >>
                   1;
        }
        store_cell(picture, halved, plane, x, y,
                   narrowed(widened(aligned_cell_at(samples, plane.stride)) + (sum >> 6)));
    }
}

/* A difference up to the limit counts in full, and one of three times the limit not at all. */
INLINE diff16 pull(diff16 neighbour, diff16 centre, diff limit)
{
    const diff16 difference = neighbour - centre;
    const diff16 most =
        BOUNDED(((diff)(3 * limit) - MAGNITUDE(diff16, difference)) >> 1, (diff16)0, (diff16)limit);
    return BOUNDED(difference, -most, most);
}

/* smooth: moves each sample towards those of its eight neighbours that are like it. Only units
 * with a residual change, unless `is_key`: a picture that stands still must not fade.
 * Work-group: a square, by spans. */
__kernel void smooth(struct frac_shape shape, __global const uchar *coded, int is_key, int limit,
                     __global const pixel *from, __global pixel *to)
{
    TAKE_SQUARE(square, shape);
    prefetch_square(from, square);
    const struct frac_plane plane = square.plane;
    FOR_WORK_GROUP (i, 64) {
        const int x = square.x + i % 2 * 16, y = square.y + i / 2;
        __global const uchar *flags = coded + cell_index(plane, x, y);
        const diff4 changes =
            CONVERT(diff4, ALIGNED(const uchar4, flags)) != (diff)0 | (diff)-is_key;
        pixel16 span = ALIGNED(pixel16, from + sample_index(plane, x, y));
        if (is_key | ALIGNED(const uint, flags)) {
            const diff16 centre = widened(span);
            diff16 sum = 0;
            UNROLL
            for (int k = 0; k < 9; k++)
                if (k != 4)
                    sum += pull(extended_span_at(from, plane, x + k % 3 - 1, y + k / 3 - 1), centre,
                                limit) *
                           (diff)(k % 2 ? 4 : 1);
            span = narrowed(centre + ((sum + (diff)16) >> 5 & changes.s0000111122223333));
        }
        ALIGNED(pixel16, to + sample_index(plane, x, y)) = span;
    }
}
