/* overlap.cl: the prediction of a moving cell.
 *
 * At an edge of its block, a cell of the first plane is blended with what the motion across that
 * edge would give. That hides the edge, and follows motion that changes smoothly. */
#include "fractal-encode/kernels/reference.cl"

/* In 32nds, for the left, upper, right and lower edge. */
__constant diff16 overlap_weights[4] = {
    (diff16)(11, 6, 3, 1, 11, 6, 3, 1, 11, 6, 3, 1, 11, 6, 3, 1),
    (diff16)(11, 11, 11, 11, 6, 6, 6, 6, 3, 3, 3, 3, 1, 1, 1, 1),
    (diff16)(1, 3, 6, 11, 1, 3, 6, 11, 1, 3, 6, 11, 1, 3, 6, 11),
    (diff16)(1, 1, 1, 1, 3, 3, 3, 3, 6, 6, 6, 6, 11, 11, 11, 11)
};

/* A bit for each edge of its block that the cell at (x, y) lies on, unless the plane ends there. */
INLINE int edges_at(struct frac_plane plane, int x, int y, int size)
{
    const int inside = (CELL << size) - 1, right = x + CELL, below = y + CELL;
    return (!(x & inside) & x > 0) | (!(y & inside) & y > 0) << 1 |
           (!(right & inside) & right < plane.width) << 2 |
           (!(below & inside) & below < plane.height) << 3;
}

/* `cell` is the one at (x, y), and `samples` what its own motion gives. */
INLINE pixel16 overlapped(pixel16 samples, __global const struct frac_cell *cell,
                          struct references references, struct frac_plane plane, int x, int y)
{
    diff16 sum = 16;
    NO_UNROLL
    for (int edges = edges_at(plane, x, y, size_of(*cell)); edges;) {
        const int edge = 31 - clz(edges);
        const struct frac_cell other =
            cell[((edge & 2) - 1) * (edge & 1 ? plane.stride / CELL : 1)];
        edges ^= 1 << edge;
        if (mode_of(other) == MODE_MOTION && !is_same_motion(*cell, other))
            sum += overlap_weights[edge] *
                   (widened(moved_cell(references, plane, x, y, other, 0)) - widened(samples));
    }
    return narrowed(widened(samples) + (sum >> 5));
}
