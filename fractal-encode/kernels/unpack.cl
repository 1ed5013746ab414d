/* unpack.cl: a file's samples to planes, and how far a picture is from them. */
#include "measure.cl"
#include "packing.cl"
#include "pyramid.cl"
#include "vectors.cl"
#include "square.cl"

/* unpack: fills whole squares, repeating the edges; then the pyramid, and the nodes unless those
 * are null. Work-group: a square, by runs. */
__kernel void unpack(struct shape shape, struct packing packing, __global const uchar *packed,
                     __global uchar *picture, __global uchar *pyramid, __global struct node *nodes)
{
    SHARED uchar16 rows[PYRAMID_ROWS];
    SHARED int sums[NODES], squares[NODES];
    TAKE_SQUARE(square, shape);
    const struct plane plane = square.plane;
    fetch_square_ahead(picture, square);
    if (packing.channels <= 1)
        fetch_ahead(packed + packed_index(shape, packing, square, square.x, square.y),
                    plane.visible_width, square);
    FOR_WORK_GROUP (i, 64) {
        const int x = square.x + i % 2 * 16, y = square.y + i / 2;
        const int left = LESSER(x, plane.visible_width - 1), count = plane.visible_width - left;
        __global const uchar *from = packed + packed_index(shape, packing, square, left,
                                                           LESSER(y, plane.visible_height - 1));
        const bool mixes = is_mixed(packing, square);
        uchar16 runs[3];
        UNROLL_ON_GPU
        for (int k = 0; k < 3; k++)
            if (k == 0 || mixes)
                runs[k] = spaced_run(from + (mixes ? k - square.plane_index : 0), packing.channels,
                                     count);
        ALIGNED(uchar16, picture + sample_index(plane, x, y)) =
            mixes ? mixed(to_ycbcr[square.plane_index], runs[0], runs[1], runs[2]) : runs[0];
    }
    shrink_square(rows, shape, square, picture + sample_index(plane, square.x, square.y),
                  plane.stride, pyramid);
    if (nodes)
        measure_square(sums, squares, square, picture, nodes);
    LOCAL_BARRIER();
}

/* compare: the squared error of each square, in the file's own channels.
 * Work-group: a square, by runs. */
__kernel void compare(struct shape shape, struct packing packing, __global const uchar *packed,
                      __global const uchar *picture, __global int *errors)
{
    SHARED int error;
    TAKE_SQUARE(square, shape);
    FOR_WORK_GROUP (i, 1)
        error = 0;
    LOCAL_BARRIER();
    int8 squares = 0;
    FOR_WORK_GROUP (i, 64) {
        const int x = square.x + i % 2 * 16, y = square.y + i / 2;
        const int count = LESSER(square.plane.visible_width - x, 16);
        if (count <= 0 || y >= square.plane.visible_height)
            continue;
        const uchar16 wanted = spaced_run(packed + packed_index(shape, packing, square, x, y),
                                          packing.channels, count);
        const short16 differences =
            (widened(channel_run(picture, packing, square, x, y)) - widened(wanted)) &
            (PLACES < (short)count);
        squares += pair_products(differences, differences);
    }
    ATOMIC_ADD(error, total8(squares));
    LOCAL_BARRIER();
    FOR_WORK_GROUP (i, 1)
        errors[square.index] = error;
    LOCAL_BARRIER();
}
