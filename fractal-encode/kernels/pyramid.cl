/* pyramid.cl: a picture's pyramid, each sample the mean of four at the level before. */
#include "square.cl"
#include "vectors.cl"

INLINE pixel8 halved_spans(pixel16 above, pixel16 below)
{
    return CONVERT(pixel8, (pair_sums(above) + pair_sums(below) + (pixel_pair)2) >> 2);
}

enum { PYRAMID_ROWS = 16 + 8 + 4 + 2 };

/* A work-group's square, which starts at `picture`, by rows of each level. `rows` gets the levels,
 * one after another. It waits for what the work-group has written to the picture. */
INLINE void shrink_square(SHARED pixel16 *rows, struct frac_shape shape, struct square square,
                          __global const pixel *picture, int stride, __global pixel *pyramid)
{
    const struct frac_plane plane = square.plane;
    FULL_BARRIER();
    UNROLL
    for (int level = 1; level <= SIZES; level++) {
        const int side = SQUARE >> level, first = SQUARE - 2 * side;
        FOR_WORK_GROUP (y, side) {
            pixel16 row;
            if (level == 1) {
                __global const pixel *above = picture + 2 * y * stride, *below = above + stride;
                row.lo = halved_spans(ALIGNED(pixel16, above), ALIGNED(pixel16, below));
                row.hi = halved_spans(ALIGNED(pixel16, above + 16), ALIGNED(pixel16, below + 16));
            } else {
                const int above = first - 2 * side + 2 * y;
                row = (pixel16)(halved_spans(rows[above], rows[above + 1]), (pixel8)0);
            }
            rows[first + y] = row;
            __global pixel *to = pyramid + level_start(picture_samples(shape), plane.start, level) +
                                 ((square.y >> level) + y) * (plane.stride >> level) +
                                 (square.x >> level);
            if (level == 1)
                ALIGNED(pixel16, to) = row;
            else if (level == 2)
                ALIGNED(pixel8, to) = row.lo;
            else if (level == 3)
                ALIGNED(pixel4, to) = row.s0123;
            else
                ALIGNED(pixel2, to) = row.s01;
        }
        LOCAL_BARRIER();
    }
}
