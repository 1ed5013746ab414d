/* square.cl: the schedule that most kernels share. A work-group takes one square of one plane.
 *
 * Its items combine results only by integer sums, minima and maxima, so the result does not depend
 * on the schedule. See cl/work_group.h for why a kernel may end in a barrier. */
#include "cl/work_group.h"
#include "code.h"
#include "depth.cl"

#define WORK_GROUP_SIZE (SCHEDULE_GPU ? 64 : 1)

struct square {
    struct frac_plane plane;
    int plane_index, x, y;
    int index; /* among the picture's squares */
};

INLINE struct square square_at(struct frac_shape shape, int plane_index, int column, int row)
{
    const struct frac_plane plane = plane_of(shape, plane_index);
    const struct square square = { plane, plane_index, column * SQUARE, row * SQUARE,
                                   (plane.start >> 10) + row * (plane.stride >> 5) + column };
    return square;
}

/* The grid is that of the first plane, so a halved plane has work-groups with nothing to do. */
INLINE bool square_exists(struct square square)
{
    return square.x < square.plane.stride && square.y < square.plane.rows;
}

/* Starts a kernel: declares the work-group's square, and leaves if there is none. */
#define TAKE_SQUARE(square, shape)                                                                 \
    const struct square square =                                                                   \
        square_at(shape, get_group_id(2), get_group_id(0), get_group_id(1));                       \
    if (!square_exists(square))                                                                    \
    return

INLINE int sample_index(struct frac_plane plane, int x, int y)
{
    return plane.start + y * plane.stride + x;
}

/* The index of the square's i-th cell, row by row. */
INLINE int cell_in(struct square square, int i)
{
    return cell_index(square.plane, square.x + i % 8 * CELL, square.y + i / 8 * CELL);
}

/* Whether any of a square's cells has the mode. Every work-item finds the same. */
INLINE bool has_mode(__global const struct frac_cell *cells, struct square square, int mode)
{
    if (mode == ALL_MODES)
        return true;
    /* Eight kinds to a word. Oclgrind gets a comparison of vectors wrong here. */
    const ulong fours = 0x0404040404040404;
    ulong found = 0;
    UNROLL
    for (int i = 0; i < SQUARE_CELLS; i += 8) {
        const ulong8 kinds = vload8(0, (__global const ulong *)(cells + cell_in(square, i))) >> 56;
        const ulong differences = as_ulong(convert_uchar8(kinds)) ^ mode * fours;
        found |= ~(differences | differences >> 1) & fours;
    }
    return found != 0;
}

/* A CPU does not prefetch down the rows of a square. This asks for the rows of one some
 * way to the right; each square asks for half, since a cache line serves two. */
INLINE void prefetch_rows(__global const pixel *corner, int stride, struct square square)
{
#if defined(__AVX2__) && !SCHEDULE_GPU
    corner += (square.x & SQUARE ? SQUARE / 2 * stride - SQUARE : 0) + 4 * SQUARE;
    UNROLL_BY_4
    for (int y = 0; y < SQUARE / 2; y++)
        __builtin_prefetch((const void *)(ulong)(corner + y * stride), 0, 2);
#endif
}

INLINE void prefetch_square(__global const pixel *picture, struct square square)
{
    prefetch_rows(picture + sample_index(square.plane, square.x, square.y), square.plane.stride,
                  square);
}
