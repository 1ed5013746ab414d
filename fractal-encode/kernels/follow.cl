/* follow.cl: the other planes move as the first one does. */
#include "cl/lanes.h"
#include "code.h"

INLINE int2 first_plane_place(struct shape shape, int x, int y)
{
    const struct plane first = plane_of(shape, 0);
    return (int2)(LESSER(x << shape.shift_x, first.width - CELL),
                  LESSER(y << shape.shift_y, first.height - CELL));
}

INLINE int2 followed_vector(struct shape shape, int2 vector)
{
    return (int2)(shape.shift_x ? vector.x / 2 : vector.x, shape.shift_y ? vector.y / 2 : vector.y);
}

/* The vector of a moving cell, whose corner is (x, y). */
INLINE int2 vector_of(__global const struct cell *cells, struct shape shape, int plane_index,
                      struct cell cell, int x, int y)
{
    if (plane_index == 0)
        return (int2)(cell.x, cell.y);
    const int2 at = first_plane_place(shape, x, y);
    const struct cell leader = cells[cell_index(plane_of(shape, 0), at.x, at.y)];
    return mode_of(leader) == MODE_MOTION ? followed_vector(shape, (int2)(leader.x, leader.y))
                                          : (int2)0;
}
