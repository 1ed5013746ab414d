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

/* `later` is null if the picture has only one. */
struct references {
    __global const pixel *earlier, *later;
};

/* A moved block is the mean of four: of two half samples from each of two references. */
struct moved_block {
    __global const pixel *first, *second;
    int4 at;
};

/* For each of two vectors, the two blocks to average for the one at (x, y). Of the two diagonals,
 * the one whose ends were each filtered once is taken. Three samples past an edge every phase is
 * constant, so moving a block of up to 16x16 from further out into the margin changes nothing. */
INLINE int4 moved_indices(struct frac_plane plane, int x, int y, int4 vectors)
{
    const int4 a = 4 * x + vectors.xxzz, b = 4 * y + vectors.yyww, is_second = (int4)(0, 1, 0, 1);
    const int4 crosses = a & b & ~((a ^ b) >> 1) & 1;
    const int4 u = (a + is_second) >> 1,
               v = ((b + is_second) >> 1) + (crosses ^ -is_second) + is_second;
    const int phase = phase_samples(plane.stride, plane.rows);
    return reference_index(plane, 0, 0, 0) + (-(u & 1) & phase) + (-(v & 1) & 2 * phase) +
           BOUNDED(v >> 1, (int4)(-MARGIN), (int4)(plane.height + 8)) * reference_stride(plane) +
           BOUNDED(u >> 1, (int4)(-MARGIN), (int4)(plane.width + 8));
}

/* A later plane halves the vectors along the axes whose `shift` is 1. */
INLINE int2 plane_vector(struct frac_cell motion, int side, int2 shift)
{
    const struct frac_vector vector = vector_to(motion, side);
    return (int2)(shift.x ? vector.x / 2 : vector.x, shift.y ? vector.y / 2 : vector.y);
}

/* A motion from one side has that side twice. */
INLINE struct moved_block moved_block(struct references references, struct frac_plane plane, int x,
                                      int y, struct frac_cell motion, int2 shift)
{
    const int first = sides_of(motion) == LATER, second = sides_of(motion) != EARLIER;
    const struct moved_block block = { first ? references.later : references.earlier,
                                       second ? references.later : references.earlier,
                                       moved_indices(plane, x, y,
                                                     (int4)(plane_vector(motion, first, shift),
                                                            plane_vector(motion, second, shift))) };
    return block;
}

/* Each pair is rounded up, so their mean is rounded down. */
INLINE pixel16 mean_of_four(pixel16 a, pixel16 b, pixel16 c, pixel16 d)
{
    return inverted(averaged(inverted(averaged(a, b)), inverted(averaged(c, d))));
}

INLINE pixel16 moved_cell(struct references references, struct frac_plane plane, int x, int y,
                          struct frac_cell motion, int2 shift)
{
    const struct moved_block block = moved_block(references, plane, x, y, motion, shift);
    const int stride = reference_stride(plane);
    return mean_of_four(
        cell_at(block.first + block.at.s0, stride), cell_at(block.first + block.at.s1, stride),
        cell_at(block.second + block.at.s2, stride), cell_at(block.second + block.at.s3, stride));
}

INLINE pixel16 moved_row(struct moved_block block, int offset)
{
    return mean_of_four(
        span_at(block.first + block.at.s0 + offset), span_at(block.first + block.at.s1 + offset),
        span_at(block.second + block.at.s2 + offset), span_at(block.second + block.at.s3 + offset));
}

/* Four cells side by side that move together, from their four rows. */
INLINE void moved_cells(SHARED pixel16 *cells, struct moved_block block, int stride)
{
    const pixel_row4 a = as_pixel_row4(moved_row(block, 0)),
                     b = as_pixel_row4(moved_row(block, stride)),
                     c = as_pixel_row4(moved_row(block, 2 * stride)),
                     d = as_pixel_row4(moved_row(block, 3 * stride));
    cells[0] = as_pixel16((pixel_row4)(a.s0, b.s0, c.s0, d.s0));
    cells[1] = as_pixel16((pixel_row4)(a.s1, b.s1, c.s1, d.s1));
    cells[2] = as_pixel16((pixel_row4)(a.s2, b.s2, c.s2, d.s2));
    cells[3] = as_pixel16((pixel_row4)(a.s3, b.s3, c.s3, d.s3));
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

/* The motion of a later plane's cell, whose corner is (x, y). oclgrind could not run this if it
 * returned the cell. */
INLINE void follow_first_plane(struct frac_cell *motion, __global const struct frac_cell *cells,
                               struct frac_shape shape, bool has_later, int x, int y)
{
    const int2 at = first_plane_place(shape, x, y);
    const struct frac_vector none = { 0, 0 };
    *motion = cells[cell_index(plane_of(shape, 0), at.x, at.y)];
    if (mode_of(*motion) != MODE_MOTION)
        *motion = moving_cell(has_later ? BOTH_SIDES : EARLIER, none, none);
}

/* What their own motions give for the cells of a square that move, or might. A CPU takes four
 * together if they lie in one block of the first plane; on a GPU each item has one. */
INLINE void move_square(SHARED pixel16 *samples, struct frac_shape shape, struct square square,
                        struct references references, __global const struct frac_cell *cells)
{
    const struct frac_plane plane = square.plane;
    const int2 shift = square.plane_index ? (int2)(shape.shift_x, shape.shift_y) : (int2)0;
    FOR_WORK_GROUP (i, 64) {
        const int x = square.x + i % 8 * CELL, y = square.y + i / 8 * CELL;
        struct frac_cell motion;
        if (square.plane_index)
            follow_first_plane(&motion, cells, shape, references.later != 0, x, y);
        else
            motion = cells[cell_index(plane, x, y)];
        if (mode_of(motion) != MODE_MOTION)
            continue;
        if (!SCHEDULE_GPU && i % 4 == 0 && size_of(motion) >= 2 + shift.x) {
            moved_cells(samples + i, moved_block(references, plane, x, y, motion, shift),
                        reference_stride(plane));
            i += 3;
        } else {
            samples[i] = moved_cell(references, plane, x, y, motion, shift);
        }
    }
}
