/* decide_key.cl: chooses the blocks of a key picture. Each is weighed with its residual as one
 * unit, flat and with its best map. Costs are those of weigh.cl. */
#include "decide.cl"
#include "residual/weigh.cl"

enum { BIT_COST = 44 };

struct key_state {
    struct weighing weighing;
    struct frac_cell maps[NODES]; /* with a scale of 0 where there is none */
    int map_costs[NODES], has_maps[SIZES];
};

/* Takes the map with the least error for its bits, if that does better than none. */
INLINE void choose_map(SHARED struct key_state *state, struct square square, int node, wide energy,
                       __global const struct domain_match *matches, int pools, struct rd_params rd)
{
    const struct place place = node_place(node);
    state->maps[node].scale = 0;
    pools = is_inside(square, place) && energy > rd.search_threshold
                ? pools >> POOLS * place.size & 15
                : 0;
    for (int pool = 0; pools >> pool; pool++) {
        if (!(pools >> pool & 1) || matches[pool].error == NO_CHOICE)
            continue;
        const int bits = map_bits(square, place, pool) - (pool == POOL_OWN ? rd.map_discount : 0);
        const wide cost = matches[pool].error + bits * (wide)rd.lambda;
        if (cost < energy) {
            energy = cost;
            state->maps[node] = matches[pool].cell;
            state->map_costs[node] = bits * BIT_COST;
            ATOMIC_MAX(state->has_maps[place.size], 1);
        }
    }
}

/* What the blocks of one size leave, but for their means: with their maps, unless `domains` is
 * null. It waits for the work-group. */
INLINE void find_differences(SHARED struct key_state *state, struct square square, int size,
                             __global const pixel *source, __global const pixel *domains)
{
    const struct frac_plane plane = square.plane;
    SHARED int *differences = state->weighing.differences;
    FOR_WORK_GROUP (i, SQUARE * GROUPS) {
        const int y = i / GROUPS, x = i % GROUPS * LANES;
        SHARED_LANES(differences + y * PITCH + x) = TO_LANES(
            int, GLOBAL_LANES(pixel, source + sample_index(plane, square.x + x, square.y + y)));
    }
    LOCAL_BARRIER();
    FOR_WORK_GROUP (i, domains ? SQUARE_CELLS : 0) {
        const int x = i % 8 * CELL, y = i / 8 * CELL, inside = (CELL << size) - 1;
        const int node = node_at(size, x, y);
        if (!state->maps[node].scale)
            continue;
        const pixel16 domain = domain_cell(domains + plane.start / 4, plane.stride / 2,
                                           state->maps[node], x & inside, y & inside);
        const int16 part = (CONVERT(int16, domain) * state->maps[node].scale + 8) >> 4;
        const int4 rows[CELL] = { part.lo.lo, part.lo.hi, part.hi.lo, part.hi.hi };
        UNROLL
        for (int row = 0; row < CELL; row++) {
            SHARED int *at = differences + (y + row) * PITCH + x;
            vstore4(vload4(0, at) - rows[row], 0, at);
        }
    }
    LOCAL_BARRIER();
}

/* decide_key: `domains` is the source at half size. Work-group: a square. */
__kernel void decide_key(struct frac_shape shape, __global const pixel *source,
                         __global const pixel *domains, __global const struct tree_node *nodes,
                         __global const struct domain_match *matches, int pools,
                         struct frac_steps steps, struct rd_params rd,
                         __global struct frac_cell *cells)
{
    SHARED struct key_state state;
    SHARED struct quadtree tree;
    TAKE_SQUARE(square, shape);
    prefetch_square(source, square);
    const struct divisor divisor = divisor_of(steps.residual);
    nodes += square.index * NODES;
    FOR_WORK_GROUP (size, SIZES)
        state.has_maps[size] = 0;
    LOCAL_BARRIER();
    FOR_WORK_GROUP (node, NODES)
        choose_map(&state, square, node, nodes[node].energy,
                   matches + (square.index * NODES + node) * POOLS, pools, rd);
    LOCAL_BARRIER();
    NO_UNROLL
    for (int i = 0; i < 2 * SIZES; i++) {
        const int size = i % SIZES, is_mapped = i / SIZES;
        if (is_mapped && !state.has_maps[size])
            continue;
        if (i == 0 || is_mapped)
            find_differences(&state, square, size, source, is_mapped ? domains : 0);
        weigh_units(&state.weighing, size, false, divisor);
        FOR_NODES_OF (node, size) {
            const struct place place = node_place(node);
            if (is_mapped && !state.maps[node].scale)
                continue;
            const int2 sums = unit_sums(&state.weighing, place.x, place.y, size);
            const int step = mean_step(steps, size);
            const wide cost = sums.x + LESSER(sums.y, UNIT_COST) +
                              mean_bits(nodes, place, step) * BIT_COST +
                              (is_mapped ? state.map_costs[node] : 0);
            if (is_mapped && cost >= tree.costs[node])
                continue;
            struct frac_cell leaf = { 0, 0, 0, 0, 4 * MODE_FLAT + size };
            if (is_mapped)
                leaf = state.maps[node];
            if (is_inside(square, place))
                leaf.mean = nearest_mean(nodes[node], size, step);
            tree.leaves[node] = leaf;
            tree.costs[node] = is_inside(square, place) ? cost : 0;
        }
        LOCAL_BARRIER();
    }
    prune_tree(&tree, square, BIT_COST, cells);
}
