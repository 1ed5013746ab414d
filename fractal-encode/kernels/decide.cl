/* decide.cl: prunes each square's quadtree, for the least rate-distortion cost.
 *
 * The bits are estimates, since the coder's contexts depend on what other squares decide. */
#include "nodes.cl"
#include "square.cl"
#include "vectors.cl"

enum { SPLIT_BITS = 2, SCALE_BITS = 4, ISOMETRY_BITS = 4 };

/* A block that does not move with the rest also spoils its neighbours' predictions. */
enum { UNMOVED_BITS = 32 };

struct decision {
    struct frac_cell cell;
    wide cost;
};

INLINE int whole_log2(int count)
{
    return 31 - clz(count);
}

/* The bits of a mean, from how far it is from those of the blocks before it in the square. */
INLINE int mean_bits(__global const struct tree_node *nodes, struct place place, int step)
{
    const int own = node_at(place.size, place.x, place.y);
    const int left = place.x ? own - 1 : own, above = place.y ? own - (8 >> place.size) : own;
    const int others = (left != own) + (above != own);
    const int twice_distance =
        (2 * nodes[own].sum - nodes[left].sum - nodes[above].sum) * (others == 1 ? 2 : 1) >>
        2 * place.size;
    return others ? 3 + whole_log2(MAGNITUDE(int, twice_distance) / (2 * step) + 1) * 3 / 2 : 5;
}

INLINE int nearest_mean(struct tree_node node, int size, int step)
{
    return mean_at(((int)(node.sum >> 2 * size) + step / 2) / step, step, DEPTH);
}

/* The bits of a map's domain, isometry and scale. */
INLINE int map_bits(struct square square, struct place place, int pool)
{
    const int places = pool_window(pool, place.size, square.x + place.x, square.plane.width).count *
                       pool_window(pool, place.size, square.y + place.y, square.plane.height).count;
    return whole_log2(places + places / 2) + SCALE_BITS + (pool == POOL_OWN ? 0 : ISOMETRY_BITS);
}

/* Each node as a leaf, the cost of its best subtree, and whether that is split. */
struct quadtree {
    struct frac_cell leaves[NODES];
    wide costs[NODES];
    int is_split[NODES];
};

/* Given the leaves and their costs, writes the cells of the cheapest tree. */
INLINE void prune_tree(SHARED struct quadtree *tree, struct square square, wide split_cost,
                       __global struct frac_cell *cells)
{
    UNROLL
    for (int size = 1; size < SIZES; size++) {
        LOCAL_BARRIER();
        FOR_NODES_OF (node, size) {
            const wide cost = sum_of_children(tree->costs, node, size) + split_cost;
            tree->is_split[node] = cost < tree->costs[node];
            tree->costs[node] = LESSER(cost, tree->costs[node]);
        }
    }
    LOCAL_BARRIER();
    FOR_WORK_GROUP (i, SQUARE_CELLS) {
        int node = NODES - 1;
        UNROLL
        for (int size = SIZES - 2; size >= 0; size--)
            node = tree->is_split[node] ? node_at(size, i % 8 * CELL, i / 8 * CELL) : node;
        cells[cell_in(square, i)] = tree->leaves[node];
    }
}

INLINE struct decision decide_leaf(struct square square, struct place place,
                                   __global const struct tree_node *nodes, struct frac_steps steps,
                                   struct rd_params rd)
{
    const int i = node_at(place.size, place.x, place.y), size = place.size;
    const struct tree_node node = nodes[i];
    const wide lambda = rd.lambda;
    struct decision best = { { 0, 0, 0, 0, 4 * MODE_FLAT + size }, 0 };
    if (!is_inside(square, place))
        return best;
    struct decision moved = { node.motion, node.motion_cost };
    moved.cell.kind |= size;
    if (moved.cost <= UNMOVED_BITS * lambda)
        return moved;

    const int step = mean_step(steps, size), fine_mean = node.sum >> 2 * size;
    const int mean = nearest_mean(node, size, step), mean_error = fine_mean - 16 * mean;
    best.cost = node.energy + ((long)mean_error * mean_error << 2 * size >> 4) +
                (UNMOVED_BITS + mean_bits(nodes, place, step)) * lambda;
    best.cell.mean = mean;
    return moved.cost <= best.cost ? moved : best;
}

/* decide: for a predicted picture, whose blocks move or are flat. A map would seldom beat a motion
 * by enough to pay for its edges. Work-group: a square, by nodes and then by cells. */
__kernel void decide(struct frac_shape shape, __global const struct tree_node *nodes,
                     struct frac_steps steps, struct rd_params rd, int first_plane,
                     __global struct frac_cell *cells)
{
    SHARED struct quadtree tree;
    const struct square square =
        square_at(shape, first_plane + get_group_id(2), get_group_id(0), get_group_id(1));
    if (!square_exists(square))
        return;
    FOR_WORK_GROUP (i, NODES) {
        const struct place place = node_place(i);
        const struct decision leaf =
            place.size == 0 ? (struct decision){ { 0 }, NO_CHOICE / 4 }
                            : decide_leaf(square, place, nodes + square.index * NODES, steps, rd);
        tree.leaves[i] = leaf.cell;
        tree.costs[i] = leaf.cost;
    }
    prune_tree(&tree, square, SPLIT_BITS * (wide)rd.lambda, cells);
}
