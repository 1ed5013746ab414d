/* reconstruct.cl: the decoding of a picture at its own size: prediction, filters and residual. */
#include "filters.cl"
#include "predict.cl"
#include "pyramid.cl"
#include "residual/restore.cl"
#include "residual/transform.cl"
#include "square.cl"

/* add_residual: that of the blocks in one mode, or in ALL_MODES. Work-group: a square. */
__kernel void add_residual(struct frac_shape shape, __global const struct frac_cell *cells,
                           int mode, __global const uchar *coded, __global const short *levels,
                           int step, __global pixel *picture)
{
    SHARED struct residual_state state;
    TAKE_SQUARE(square, shape);
    if (!has_residual(coded, square) || !has_mode(cells, square, mode))
        return;
    decode_residual(&state, square, cells, mode, coded, levels, step);
    add_to_square(picture, square, state.residual);
    LOCAL_BARRIER();
}

/* halve: makes two copies of the half-size picture. Work-group: a square, by half spans. */
__kernel void halve(struct frac_shape shape, __global const pixel *picture, __global pixel *first,
                    __global pixel *second)
{
    TAKE_SQUARE(square, shape);
    FOR_WORK_GROUP (i, SQUARE) {
        const int x = square.x + i % 2 * 16, y = square.y + i / 2 * 2;
        __global const pixel *above = picture + sample_index(square.plane, x, y);
        const int at = sample_index(plane_at_level(square.plane, 1), x / 2, y / 2);
        ALIGNED(pixel8, first + at) = ALIGNED(pixel8, second + at) =
            halved_spans(ALIGNED(pixel16, above), ALIGNED(pixel16, above + square.plane.stride));
    }
}
