/* search.cl: the best domain of each pool for each node.
 *
 * A pool is scanned with 4x4 descriptors of the block and of the domains; see scan.cl. The best
 * of every SHORTLIST-th column is then fitted at full size, with its scale quantised. The few
 * domains of a block's own pool are all fitted. */
#include "nodes.cl"
#include "scan.cl"
#include "square.cl"
#include "vectors.cl"

enum { OWN_PLACES = 25 };

/* In sixteenths, and a multiple of the scale's step. More would amplify the domains' own errors. */
enum { LARGEST_SCALE = 18 };

struct search_state {
    struct descriptor descriptors[MOST_ISOMETRIES];
    int keys[POOLS][SHORTLIST];
    struct domain_match fits[OWN_PLACES + (POOLS - 1) * SHORTLIST];
};

/* Gives a map the best scale that is allowed, and returns it with its error. */
INLINE_ON_GPU struct domain_match fit(struct frac_cell map, __global const pixel *block, int stride,
                                      __global const pixel *half_plane, int sum, wide energy,
                                      int scale_step)
{
    const int side = CELL << size_of(map), shift = 4 + 2 * size_of(map);
    wide8 products = 0, squares = 0;
    wide4 sums = 0;
    for (int y = 0; y < side; y += CELL) {
        for (int x = 0; x < side; x += CELL) {
            const pixel16 domain = domain_cell(half_plane, stride / 2, map, x, y);
            const diff16 range = widened(aligned_cell_at(block + y * stride + x, stride));
            products += pair_products(widened(domain), range);
            squares += pair_products(widened(domain), widened(domain));
            sums += distances(domain, (pixel16)0);
        }
    }
    const long domain_sum = total4(sums);
    const wide covariance = total8(products) - (domain_sum * sum >> shift);
    const wide variance = total8(squares) - (domain_sum * domain_sum >> shift) + 1;
    const wide step = variance * scale_step; /* variance < 2^(2 DEPTH + 8) */
    const int size =
        LESSER((16 * MAGNITUDE(wide, covariance) + step / 2) / step * scale_step, LARGEST_SCALE);
    map.scale = covariance < 0 ? -size : size;
    const long gain = (32 * (long)MAGNITUDE(wide, covariance) - (long)size * variance) * size >> 8;
    const struct domain_match match = { map, size ? GREATER(energy - (wide)gain, 0) : NO_CHOICE };
    return match;
}

struct search_inputs {
    __global const pixel *source, *pyramid, *domains;
    __global const int *features;
    struct frac_shape shape;
    int plane_index, samples, scale_step;
    struct domain_effort effort;
};

INLINE int first_fit(int pool)
{
    return pool == POOL_OWN ? 0 : OWN_PLACES + (pool - 1) * SHORTLIST;
}

INLINE void scan_pools(SHARED struct search_state *state, const struct search_inputs *in,
                       struct frac_plane plane, int size, int x, int y, int pools)
{
    const int stride = plane.stride >> size;
    __global const pixel *level =
        size ? in->pyramid + level_start(in->samples, plane.start, size) : in->source + plane.start;
    const pixel16 cell = aligned_cell_at(level + (y >> size) * stride + (x >> size), stride);
    FOR_WORK_GROUP (i, in->effort.isometries)
        state->descriptors[i] = descriptor_of(cell, i);
    FOR_WORK_GROUP (i, POOLS * SHORTLIST)
        state->keys[i / SHORTLIST][i % SHORTLIST] = 0;
    LOCAL_BARRIER();
    /* A fainter domain would need more than the largest scale. */
    const ints norms = norm_code(state->descriptors[0].norm * 15 / LARGEST_SCALE + 1);
    const int least_norm = LESSER(LANE(const int, norms, 0), 1023);
    for (int pool = POOL_NEAR; pool < POOLS; pool++) {
        if (!(pools >> pool & 1))
            continue;
        const struct pool_axis across = pool_window(pool, size, x, plane.width);
        const struct pool_axis down = pool_window(pool, size, y, plane.height);
        const int corner = level_start(in->samples, plane.start, size + 1) +
                           down.first * (stride / 2) + across.first;
        const struct pool_view view = { in->features + corner,
                                        feature_pitch(in->samples),
                                        stride / 2,
                                        across.count,
                                        down.count,
                                        least_norm };
        scan_pool(state->keys[pool], state->descriptors, in->effort.isometries, view);
    }
}

/* Fills in the domain and isometry of a pool's i-th candidate, if it has one. */
INLINE bool find_candidate(struct frac_cell *map, SHARED const struct search_state *state,
                           const struct search_inputs *in, struct frac_plane plane,
                           struct pool_axis across, struct pool_axis down, int pool, int i)
{
    const int size = size_of(*map), key = pool == POOL_OWN ? 0 : state->keys[pool][i];
    const int column = pool == POOL_OWN ? i % 5 : key & 127;
    const int row = pool == POOL_OWN ? i / 5 : key >> ROW_SHIFT & 127;
    map->x = (across.first + column) * across.step;
    map->y = (down.first + row) * down.step;
    if (pool == POOL_OWN)
        return column < across.count && row < down.count;
    if (key >> TAG_BITS == 0)
        return false;
    const int at = level_start(in->samples, plane.start, size + 1) +
                   (down.first + row) * (plane.stride >> (size + 1)) + across.first + column;
    map->kind |= 16 * isometry_to_domain(state->descriptors, in->effort.isometries,
                                         in->features + at, feature_pitch(in->samples));
    return true;
}

/* A 4x4 block is its own descriptor, so only the best key of a pool needs fitting. */
INLINE bool is_outranked(SHARED const int *keys, int i)
{
    const int8 all = vload8(0, keys);
    const int4 four = GREATER(all.lo, all.hi);
    return keys[i] < GREATER(GREATER(four.s0, four.s1), GREATER(four.s2, four.s3));
}

INLINE_ON_GPU void search_node(SHARED struct search_state *state, const struct search_inputs *in,
                               int x, int y, int size, int sum, wide energy,
                               __global struct domain_match *matches)
{
    const struct frac_plane plane = plane_of(in->shape, in->plane_index);
    const int pools = in->effort.pools >> POOLS * size;
    scan_pools(state, in, plane, size, x, y, pools);
    LOCAL_BARRIER();
    for (int pool = 0; pool < POOLS; pool++) {
        if (!(pools >> pool & 1))
            continue;
        const struct pool_axis across = pool_window(pool, size, x, plane.width);
        const struct pool_axis down = pool_window(pool, size, y, plane.height);
        /* Each pool's candidates go to different work-items. */
        for (int i = (LOCAL_ID - first_fit(pool)) & (WORK_GROUP_SIZE - 1);
             i < first_fit(pool + 1) - first_fit(pool); i += WORK_GROUP_SIZE) {
            SHARED struct domain_match *result = state->fits + first_fit(pool) + i;
            struct frac_cell map = { 0, 0, 0, 0, 4 * MODE_FRACTAL + size };
            result->error = NO_CHOICE;
            if (!(size == 0 && pool != POOL_OWN && is_outranked(state->keys[pool], i)) &&
                find_candidate(&map, state, in, plane, across, down, pool, i))
                *result = fit(map, in->source + sample_index(plane, x, y), plane.stride,
                              in->domains + plane.start / 4, sum, energy, in->scale_step);
        }
    }
    LOCAL_BARRIER();
    FOR_WORK_GROUP (pool, POOLS) {
        if (!(pools >> pool & 1))
            continue;
        int best = first_fit(pool);
        for (int i = best + 1; i < first_fit(pool + 1); i++)
            best = state->fits[i].error < state->fits[best].error ? i : best;
        matches[pool] = state->fits[best];
    }
    LOCAL_BARRIER();
}

/* search: for the nodes whose unmapped error is above `least` and at most `most`. `pyramid` is the
 * source's, and `domains` the one that `features` describe.
 * Work-group: one node on a GPU, where dimension 2 counts planes and nodes; a square on a CPU. */
__kernel void search(struct frac_shape shape, __global const pixel *source,
                     __global const pixel *pyramid, __global const pixel *domains,
                     __global const int *features, __global const struct tree_node *nodes,
                     struct domain_effort effort, int scale_step, int least, int most,
                     __global struct domain_match *matches)
{
    SHARED struct search_state state;
    const int groups = SCHEDULE_GPU ? NODES : 1, layer = get_group_id(2);
    const struct square square = square_at(shape, layer / groups, get_group_id(0), get_group_id(1));
    if (!square_exists(square))
        return;
    const struct search_inputs in = {
        source,     pyramid, domains, features, shape, layer / groups, picture_samples(shape),
        scale_step, effort
    };
#if SCHEDULE_GPU
    const int i = layer % NODES;
#else
    for (int i = 0; i < NODES; i++)
#endif
    {
        const int index = square.index * NODES + i;
        const int error = LESSER(unmapped_error(nodes[index]), INT_MAX);
        const struct place place = node_place(i);
        if (error > least && error <= most && effort.pools >> POOLS * place.size & 15 &&
            square.x + place.x < square.plane.width && square.y + place.y < square.plane.height)
            search_node(&state, &in, square.x + place.x, square.y + place.y, place.size,
                        nodes[index].sum, nodes[index].energy, matches + index * POOLS);
    }
}
