/* overlap.cl: the prediction of a moving cell.
 *
 * Near an edge of its block it is blended with what the motion across that edge would give. That
 * hides the edge, and follows motion that changes smoothly. */
#include "fractal-encode/kernels/reference.cl"

/* In 32nds, by the distance from the edge in the first plane: for blocks of up to 8, and larger. */
__constant diff overlap_weights[2][16] = { { 13, 9, 5, 2 }, { 14, 12, 9, 7, 5, 3, 2, 1 } };

struct moving_picture {
    struct frac_shape shape;
    __global const struct frac_cell *cells;
    __global const pixel *earlier, *later;
};

/* The weights of a cell whose side nearest to the edge is `depth` from it. Edges count left, above,
 * right, below. */
INLINE diff16 edge_weights(int size, int depth, int edge, int2 shift)
{
    const int step = 1 << (edge % 2 ? shift.y : shift.x);
    __constant diff *from = overlap_weights[size > 1] + depth;
    diff4 along = (diff4)(from[0], from[step], from[2 * step], from[3 * step]);
    along = edge < 2 ? along : along.s3210;
    return edge % 2 ? along.s0000111122223333 : (diff16)(along, along, along, along);
}

INLINE pixel16 overlapped_cell(const struct moving_picture *picture, struct square square, int x,
                               int y)
{
    const struct frac_shape shape = picture->shape;
    const struct frac_plane first = plane_of(shape, 0);
    const int2 shift = square.plane_index ? (int2)(shape.shift_x, shape.shift_y) : (int2)0;
    const int2 at = square.plane_index ? first_plane_place(shape, x, y) : (int2)(x, y);
    const struct frac_cell leader = picture->cells[cell_index(first, at.x, at.y)];
    const struct frac_cell own =
        square.plane_index ? followed_motion(picture->cells, shape, picture->later != 0, x, y)
                           : leader;
    const bool is_new = shape.version > 1;
    const pixel16 samples =
        moved_cell(picture->earlier, picture->later, square.plane, x, y, own, shift, is_new);
    if (!is_new || mode_of(leader) != MODE_MOTION)
        return samples;
    const int size = size_of(leader), side = CELL << size;
    const int2 before = at & (side - 1),
               after = GREATER(side - before - ((int2)CELL << shift), (int2)0);
    diff16 sum = 16;
    NO_UNROLL
    for (int edge = 0; edge < 4; edge++) {
        const int2 depths = edge < 2 ? before : after;
        const int depth = edge % 2 ? depths.y : depths.x;
        if (depth >= (size > 1 ? 8 : 4))
            continue;
        const int2 outside = at - before + (edge < 2 ? -1 : side);
        const int2 across = edge % 2 ? (int2)(at.x, outside.y) : (int2)(outside.x, at.y);
        if (across.x < 0 || across.y < 0 || across.x >= first.width || across.y >= first.height)
            continue;
        const struct frac_cell other = picture->cells[cell_index(first, across.x, across.y)];
        if (mode_of(other) != MODE_MOTION || is_same_motion(own, other))
            continue;
        sum += edge_weights(size, depth, edge, shift) *
               (widened(moved_cell(picture->earlier, picture->later, square.plane, x, y, other,
                                   shift, true)) -
                widened(samples));
    }
    return narrowed(widened(samples) + (sum >> 5));
}
