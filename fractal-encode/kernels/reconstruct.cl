/* reconstruct.cl: the decoding of a picture at its own size: prediction, filters and residual. */
#include "filters.cl"
#include "predict.cl"
#include "square.cl"
#include "transform.cl"

/* add_residual: work-group: a square, by units. */
__kernel void add_residual(struct frac_shape shape, __global const uchar *coded,
                           __global const short *levels, int step, __global pixel *picture)
{
    TAKE_SQUARE(square, shape);
    FOR_WORK_GROUP (i, 16) {
        const int x = square.x + i % 4 * UNIT, y = square.y + i / 4 * UNIT;
        const int unit = unit_index(square.plane, x, y);
        if (coded[unit])
            add_levels(picture + sample_index(square.plane, x, y), square.plane.stride,
                       levels + unit * UNIT * UNIT, step);
    }
}
