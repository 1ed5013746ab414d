/* reference.cl: motion compensation: reading the reference picture at quarter samples.
 *
 * It is stored at the four half-sample phases, with margins. A quarter sample is the mean of two
 * of those. */
#include "square.cl"
#include "vectors.cl"

INLINE int reference_stride(struct frac_plane plane)
{
    return plane.stride + 2 * MARGIN;
}

INLINE int reference_index(struct frac_plane plane, int phase, int x, int y)
{
    return plane.reference_start + phase * phase_samples(plane.stride, plane.rows) +
           (y + MARGIN) * reference_stride(plane) + x + MARGIN;
}

/* Three samples past an edge every phase is constant, so moving a block of up to 16x16 from further
 * out into the margin changes nothing. */
INLINE int half_sample_index(struct frac_plane plane, int x, int y)
{
    return reference_index(plane, (x & 1) + 2 * (y & 1), BOUNDED(x >> 1, -24, plane.width + 8),
                           BOUNDED(y >> 1, -24, plane.height + 8));
}

/* The two blocks to average for the one at (x, y), moved by `vector`. Of the two diagonals, the one
 * whose ends were each filtered once is taken. */
INLINE int2 moved_indices(struct frac_plane plane, int x, int y, int2 vector)
{
    x = 4 * x + vector.x;
    y = 4 * y + vector.y;
    const int crosses = x & y & ~(x >> 1 ^ y >> 1) & 1;
    return (int2)(half_sample_index(plane, x >> 1, (y >> 1) + crosses),
                  half_sample_index(plane, (x + 1) >> 1, ((y + 1) >> 1) - crosses));
}

INLINE pixel16 moved_cell(__global const pixel *reference, struct frac_plane plane, int x, int y,
                          int2 vector)
{
    const int2 at = moved_indices(plane, x, y, vector);
    return averaged(cell_at(reference + at.x, reference_stride(plane)),
                    cell_at(reference + at.y, reference_stride(plane)));
}

INLINE pixel16 moved_span(__global const pixel *reference, int2 at, int offset)
{
    return averaged(span_at(reference + at.x + offset), span_at(reference + at.y + offset));
}

/* The phases around a square some way to the right, for small vectors. */
INLINE void prefetch_reference(__global const pixel *reference, struct square square)
{
    UNROLL
    for (int phase = 0; phase < 4; phase++)
        prefetch_rows(reference + reference_index(square.plane, phase, square.x, square.y),
                      reference_stride(square.plane), square);
}

/* The later planes code no vectors, but derive them from those of the first. */
INLINE int2 first_plane_place(struct frac_shape shape, int x, int y)
{
    const struct frac_plane first = plane_of(shape, 0);
    return (int2)(LESSER(x << shape.shift_x, first.width - CELL),
                  LESSER(y << shape.shift_y, first.height - CELL));
}

INLINE int2 derived_vector(struct frac_shape shape, int2 vector)
{
    return (int2)(shape.shift_x ? vector.x / 2 : vector.x, shape.shift_y ? vector.y / 2 : vector.y);
}

/* The vector of a moving cell, whose corner is (x, y). */
INLINE int2 vector_of(__global const struct frac_cell *cells, struct frac_shape shape,
                      int plane_index, struct frac_cell cell, int x, int y)
{
    if (plane_index == 0)
        return (int2)(cell.x, cell.y);
    const int2 at = first_plane_place(shape, x, y);
    const struct frac_cell first = cells[cell_index(plane_of(shape, 0), at.x, at.y)];
    return mode_of(first) == MODE_MOTION ? derived_vector(shape, (int2)(first.x, first.y))
                                         : (int2)0;
}
