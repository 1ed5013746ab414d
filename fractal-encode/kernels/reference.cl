/* reference.cl: reading the picture that motion refers to, at quarter samples.
 *
 * It is stored at the four half-sample phases, with margins. A quarter sample is the mean of two
 * of those. */
#include "vectors.cl"
#include "square.cl"

INLINE int reference_stride(struct plane plane)
{
    return plane.stride + 2 * MARGIN;
}

INLINE int reference_index(struct plane plane, int phase, int x, int y)
{
    return plane.reference_start + phase * phase_samples(plane.stride, plane.rows) +
           (y + MARGIN) * reference_stride(plane) + x + MARGIN;
}

/* Three samples past an edge every phase is constant, so moving a block of up to 16x16 from further
 * out into the margin changes nothing. */
INLINE int half_sample_index(struct plane plane, int x, int y)
{
    return reference_index(plane, (x & 1) + 2 * (y & 1), BOUNDED(x >> 1, -24, plane.width + 8),
                           BOUNDED(y >> 1, -24, plane.height + 8));
}

/* The two blocks to average for the one at (x, y), moved by `vector`. Of the two diagonals, the one
 * whose ends were each filtered once is taken. */
INLINE int2 moved_indices(struct plane plane, int x, int y, int2 vector)
{
    x = 4 * x + vector.x;
    y = 4 * y + vector.y;
    const int crosses = x & y & ~(x >> 1 ^ y >> 1) & 1;
    return (int2)(half_sample_index(plane, x >> 1, (y >> 1) + crosses),
                  half_sample_index(plane, (x + 1) >> 1, ((y + 1) >> 1) - crosses));
}

INLINE uchar16 moved_cell(__global const uchar *reference, struct plane plane, int x, int y,
                          int2 vector)
{
    const int2 at = moved_indices(plane, x, y, vector);
    return averaged(cell_at(reference + at.x, reference_stride(plane)),
                    cell_at(reference + at.y, reference_stride(plane)));
}

INLINE uchar16 moved_run(__global const uchar *reference, int2 at, int offset)
{
    return averaged(run_at(reference + at.x + offset), run_at(reference + at.y + offset));
}

/* The phases around a square some way to the right, for small vectors. */
INLINE void fetch_reference_ahead(__global const uchar *reference, struct square square)
{
    UNROLL
    for (int phase = 0; phase < 4; phase++)
        fetch_ahead(reference + reference_index(square.plane, phase, square.x, square.y),
                    reference_stride(square.plane), square);
}
