/* measure.cl: the sum and the energy of each node. */
#include "nodes.cl"
#include "vectors.cl"
#include "square.cl"

/* A work-group's square, by nodes. `sums` and `squares` get those of the nodes' samples. */
INLINE void measure_square(SHARED int *sums, SHARED int *squares, struct square square,
                           __global const uchar *source, __global struct node *nodes)
{
    FOR_WORK_GROUP (i, 64) {
        const int at = sample_index(square.plane, square.x + i % 8 * CELL, square.y + i / 8 * CELL);
        const uchar16 cell = aligned_cell_at(source + at, square.plane.stride);
        sums[i] = sum_of(cell);
        squares[i] = total8(pair_products(widened(cell), widened(cell)));
    }
    sum_up_nodes(sums);
    sum_up_nodes(squares);
    FOR_WORK_GROUP (node, NODES) {
        const int shift = 4 + 2 * node_place(node).size;
        const int energy = squares[node] - ((long)sums[node] * sums[node] >> shift);
        const struct node measured = { sums[node], energy, NO_CHOICE, NO_CHOICE, 0, 0 };
        nodes[square.index * NODES + node] = measured;
    }
    LOCAL_BARRIER();
}
