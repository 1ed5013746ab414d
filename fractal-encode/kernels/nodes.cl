/* nodes.cl: the blocks that a square can have, numbered from the smallest size, row by row. */
#include "analysis.h"
#include "square.cl"

struct place {
    int size, x, y; /* within the square */
};

INLINE int first_node(int size)
{
    return (256 - (256 >> 2 * size)) / 3;
}

/* The node of this size that covers (x, y) of the square. */
INLINE int node_at(int size, int x, int y)
{
    return first_node(size) + (y >> (2 + size) << (3 - size)) + (x >> (2 + size));
}

INLINE struct place node_place(int node)
{
    const int size = (node >= 64) + (node >= 80) + (node >= 84), i = node - first_node(size);
    const struct place place = { size, (i & (7 >> size)) * CELL << size,
                                 (i >> (3 - size)) * CELL << size };
    return place;
}

/* Whether the node's corner is in the plane. */
INLINE bool is_inside(struct square square, struct place place)
{
    return square.x + place.x < square.plane.width && square.y + place.y < square.plane.height;
}

INLINE wide sum_of_children(SHARED const wide *values, int node, int size)
{
    const int i = node - first_node(size), row = 16 >> size;
    values += first_node(size - 1) + (i >> (3 - size)) * 2 * row + (i & (7 >> size)) * 2;
    return values[0] + values[1] + values[row] + values[row + 1];
}

#define FOR_NODES_OF(node, size)                                                                   \
    NO_UNROLL                                                                                      \
    for (int node = first_node(size) + LOCAL_ID; node < first_node(size + 1);                      \
         node += WORK_GROUP_SIZE)

/* Given the sums of the cells, fills in those of the larger nodes. It waits for the work-group. */
INLINE void sum_up_nodes(SHARED wide *sums)
{
    UNROLL
    for (int size = 1; size < SIZES; size++) {
        LOCAL_BARRIER();
        FOR_NODES_OF (node, size)
            sums[node] = sum_of_children(sums, node, size);
    }
    LOCAL_BARRIER();
}

/* The error of a node without a map. Only a node above rd.search_threshold is given one. */
INLINE wide unmapped_error(struct tree_node node)
{
    return LESSER(node.energy, node.motion_error);
}

/* Above the error of any block: 1024 * 255^2 < 2^26 at a depth of 8. */
#define NO_CHOICE ((wide)1 << (29 + 2 * EXTRA_BITS))
