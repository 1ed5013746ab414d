/* distances.cl: the distances between the patches of a block of pixels and those an offset d away.
 *
 * One dissimilarity a pixel, over the block and the block moved by -d, goes into a summed-area
 * table. Four of its entries then give the distance of any patch to its neighbour at d or at -d.
 * The entries are integers that may wrap around, so a distance is exact and does not depend on
 * where the block lies, nor on what the table holds elsewhere. */
#include "cl/work_group.h"
#include "matrix.cl"
#include "planes.cl"

typedef uints __attribute__((aligned(4))) unaligned_uints;
#define ENTRIES_AT(pointer) (*(SHARED unaligned_uints *)(pointer))

struct block {
    SOURCE samples;
    SOURCE guide;
    SOURCE fringes;
    struct planes planes;
    int corner, width, height;
    int margin; /* half the largest patch */
};

/* A table starts one pixel before the first patch that it serves. */
struct shape {
    int dx, dy, step;
    int left, top, width, height; /* from the block's corner */
};

INLINE struct shape shape_of(struct block block, __global const int *offset)
{
    const int dx = offset[0], dy = offset[1], border = 2 * block.margin + 1;
    return (struct shape){ .dx = dx,
                           .dy = dy,
                           .step = dy * block.planes.pitch + dx,
                           .left = -GREATER(dx, 0) - block.margin - 1,
                           .top = -dy - block.margin - 1,
                           .width = block.width + GREATER(dx, -dx) + border,
                           .height = block.height + dy + border };
}

/* In the planes. */
INLINE int place_of(struct block block, int x, int y)
{
    return block.corner + y * block.planes.pitch + x;
}

/* From the pixel `at` to the one at sign * d. */
INLINE struct phasor phasor_at(struct block block, struct shape shape, int at, int sign)
{
    return fringe_phasor(block.fringes, block.planes.size, at, sign * shape.step, sign * shape.dx,
                         sign * shape.dy);
}

INLINE uints entry_at(struct block block, struct shape shape, int at, struct phasor phasor,
                      int unknown)
{
    return as_uints(dissimilarity(block.guide, block.planes.size, at, shape.step, phasor, unknown));
}

/* `above` is in the table's row before the patch and `last` in its last row, both at its middle. */
INLINE ints patch_distance(const SHARED uint *above, const SHARED uint *last, int half_side)
{
    return as_ints(ENTRIES_AT(last + half_side) - ENTRIES_AT(last - half_side - 1) -
                   ENTRIES_AT(above + half_side) + ENTRIES_AT(above - half_side - 1));
}
