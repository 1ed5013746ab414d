/* pack.cl: planes to a file's samples. */
#include "packing.cl"
#include "square.cl"

/* pack: leaves a channel of alpha as it is. Work-group: a square, by spans. */
__kernel void pack(struct frac_shape shape, struct frac_packing packing,
                   __global const pixel *picture, __global pixel *packed)
{
    TAKE_SQUARE(square, shape);
    FOR_WORK_GROUP (i, 64) {
        const int x = square.x + i % 2 * 16, y = square.y + i / 2;
        const int count = LESSER(square.plane.visible_width - x, 16);
        if (count <= 0 || y >= square.plane.visible_height)
            continue;
        const pixel16 span = to_file(shape, channel_span(shape, picture, packing, square, x, y));
        __global pixel *to = packed + packed_index(shape, packing, square, x, y);
        if (packing.channels <= 1 && count == 16)
            vstore16(span, 0, to);
        else
            for (int k = 0; k < count; k++)
                to[k * GREATER(packing.channels, 1)] = LANE(const pixel, span, k);
    }
}
