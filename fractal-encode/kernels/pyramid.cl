/* pyramid.cl: a picture's pyramid, each sample the mean of four at the level before. */
#include "square.cl"
#include "vectors.cl"

INLINE uchar8 halved_spans(uchar16 above, uchar16 below)
{
    const ushort8 a = as_ushort8(above), b = as_ushort8(below);
    return CONVERT(uchar8,
                   ((a & (ushort)255) + (a >> 8) + (b & (ushort)255) + (b >> 8) + (ushort)2) >> 2);
}

enum { PYRAMID_ROWS = 16 + 8 + 4 + 2 };

/* A work-group's square, which starts at `picture`, by rows of each level. `rows` gets the levels,
 * one after another. It waits for what the work-group has written to the picture. */
INLINE void shrink_square(SHARED uchar16 *rows, struct frac_shape shape, struct square square,
                          __global const uchar *picture, int stride, __global uchar *pyramid)
{
    const struct frac_plane plane = square.plane;
    FULL_BARRIER();
    UNROLL
    for (int level = 1; level <= SIZES; level++) {
        const int side = SQUARE >> level, first = SQUARE - 2 * side;
        FOR_WORK_GROUP (y, side) {
            uchar16 row;
            if (level == 1) {
                __global const uchar *above = picture + 2 * y * stride, *below = above + stride;
                row.lo = halved_spans(ALIGNED(uchar16, above), ALIGNED(uchar16, below));
                row.hi = halved_spans(ALIGNED(uchar16, above + 16), ALIGNED(uchar16, below + 16));
            } else {
                const int above = first - 2 * side + 2 * y;
                row = (uchar16)(halved_spans(rows[above], rows[above + 1]), (uchar8)0);
            }
            rows[first + y] = row;
            __global uchar *to = pyramid + level_start(picture_samples(shape), plane.start, level) +
                                 ((square.y >> level) + y) * (plane.stride >> level) +
                                 (square.x >> level);
            if (level == 1)
                ALIGNED(uchar16, to) = row;
            else if (level == 2)
                ALIGNED(uchar8, to) = row.lo;
            else if (level == 3)
                ALIGNED(uchar4, to) = row.s0123;
            else
                ALIGNED(uchar2, to) = row.s01;
        }
        LOCAL_BARRIER();
    }
}
