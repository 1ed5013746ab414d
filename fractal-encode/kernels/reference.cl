/* reference.cl: motion compensation: reading the reference picture at quarter samples.
 *
 * It is stored at the four half-sample phases, with margins. A quarter sample is the mean of two
 * of those. */
#include "motion/motion.h"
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

/* The two half samples between which (x, y) lands, moved by `vector`. Of the two diagonals, the one
 * whose ends were each filtered once is taken. */
INLINE int4 moved_ends(int x, int y, int2 vector)
{
    x = 4 * x + vector.x;
    y = 4 * y + vector.y;
    const int crosses = x & y & ~(x >> 1 ^ y >> 1) & 1;
    return (int4)(x >> 1, (y >> 1) + crosses, (x + 1) >> 1, ((y + 1) >> 1) - crosses);
}

INLINE int2 moved_indices(struct frac_plane plane, int x, int y, int2 vector)
{
    const int4 ends = moved_ends(x, y, vector);
    return (int2)(half_sample_index(plane, ends.s0, ends.s1),
                  half_sample_index(plane, ends.s2, ends.s3));
}

/* A later plane halves the vectors along the axes whose `shift` is 1. */
INLINE int2 plane_vector(struct frac_cell motion, int side, int2 shift)
{
    const struct frac_vector vector = vector_to(motion, side);
    return (int2)(shift.x ? vector.x / 2 : vector.x, shift.y ? vector.y / 2 : vector.y);
}

/* 16 times a cell of one reference. With `is_sharp`, the next half sample beyond each of the two
 * makes a cubic of their mean, which would otherwise blur. */
INLINE diff16 cell_from(__global const pixel *reference, struct frac_plane plane, int x, int y,
                        int2 vector, bool is_sharp)
{
    const int stride = reference_stride(plane);
    const int4 ends = moved_ends(x, y, vector);
    const pixel16 first = cell_at(reference + half_sample_index(plane, ends.s0, ends.s1), stride);
    if (!((vector.x | vector.y) & 1))
        return widened(first) << 4;
    const pixel16 second = cell_at(reference + half_sample_index(plane, ends.s2, ends.s3), stride);
    if (!is_sharp)
        return widened(averaged(first, second)) << 4;
    const int4 outer = 2 * ends - ends.s2301;
    return (diff)9 * (widened(first) + widened(second)) -
           widened(cell_at(reference + half_sample_index(plane, outer.s0, outer.s1), stride)) -
           widened(cell_at(reference + half_sample_index(plane, outer.s2, outer.s3), stride));
}

INLINE pixel16 moved_cell(__global const pixel *earlier, __global const pixel *later,
                          struct frac_plane plane, int x, int y, struct frac_cell motion,
                          int2 shift, bool is_sharp)
{
    const int first = sides_of(motion) == LATER;
    const diff16 one = cell_from(first ? later : earlier, plane, x, y,
                                 plane_vector(motion, first, shift), is_sharp);
    const diff16 other =
        sides_of(motion) == BOTH_SIDES
            ? cell_from(later, plane, x, y, plane_vector(motion, LATER, shift), is_sharp)
            : one;
    return narrowed((one + other + (diff)16) >> 5);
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

/* The motion of a later plane's cell, whose corner is (x, y). */
INLINE struct frac_cell followed_motion(__global const struct frac_cell *cells,
                                        struct frac_shape shape, bool has_later, int x, int y)
{
    const int2 at = first_plane_place(shape, x, y);
    const struct frac_cell first = cells[cell_index(plane_of(shape, 0), at.x, at.y)];
    const struct frac_vector none = { 0, 0 };
    return mode_of(first) == MODE_MOTION
               ? first
               : moving_cell(has_later ? BOTH_SIDES : EARLIER, none, none);
}
