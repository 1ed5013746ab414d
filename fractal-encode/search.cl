/* search.cl: the best domain of each pool for each node.
 *
 * A pool is scanned with 4x4 likenesses of the block and of the domains, by correlation. The best
 * of every FINALISTS-th column is then fitted at full size, with its scale quantised. The few
 * domains of a block's own pool are all fitted. */
enum { FINALISTS = 8, MOST_VARIANTS = 8, OWN_PLACES = 25 };
enum { ROW_SHIFT = 7, VARIANT_SHIFT = 14, TAG_BITS = 17 }; /* of a key; the score is above them */

/* In sixteenths, and a multiple of the scale's step. More would amplify the domains' own errors. */
enum { LARGEST_SCALE = 18 };

struct searching {
    int4 rows[MOST_VARIANTS]; /* the block's likeness in each variant, as signed bytes */
    int turns[MOST_VARIANTS];
    int keys[POOLS][FINALISTS];
    struct match fits[OWN_PLACES + (POOLS - 1) * FINALISTS];
};

struct likeness {
    uchar16 bytes, negated; /* signed, of norm 124 */
    int sum, norm, turn, nearer_mirror, further_mirror;
};

INLINE int scalar_root(int square)
{
    int root = (int)sqrt((float)square);
    root -= root * root > square;
    return root + ((root + 1) * (root + 1) <= square);
}

INLINE struct likeness likeness_of(uchar16 cell)
{
    const short16 values = (widened(cell) << 4) - (short)sum_of(cell);
    const short16 slope = (short16)(-3, -1, 1, 3, -3, -1, 1, 3, -3, -1, 1, 3, -3, -1, 1, 3);
    const int right = total8(pair_products(values, slope));
    const int down = total8(pair_products(values, slope.s048c159d26ae37bf));
    const int norm = GREATER(scalar_root(total8(pair_products(values, values))), 1);
    const short16 unit =
        CONVERT(short16, (CONVERT(int16, values) * ((124 << 16) / norm) + 32768) >> 16);
    const int major = GREATER(MAGNITUDE(int, right), MAGNITUDE(int, down));
    const int minor = LESSER(MAGNITUDE(int, right), MAGNITUDE(int, down));
    const bool transposes = MAGNITUDE(int, down) > MAGNITUDE(int, right);
    /* The class's borders are the axis and the diagonal; tan(22.5 degrees) is about 5 / 12. */
    const int over_axis = transposes ? MIRROR_X : MIRROR_Y;
    const bool is_near_axis = 12 * minor < 5 * major;
    const struct likeness likeness = { CONVERT(uchar16, unit),
                                       CONVERT(uchar16, -unit),
                                       total8(pair_products(unit, (short16)1)),
                                       norm >> 4,
                                       (right < 0 ? MIRROR_X : 0) | (down < 0 ? MIRROR_Y : 0) |
                                           (transposes ? TRANSPOSE : 0),
                                       is_near_axis ? over_axis : TRANSPOSE,
                                       is_near_axis ? TRANSPOSE : over_axis };
    return likeness;
}

/* Variants come in pairs: a turn, and the opposite one for the negated block. The first pair puts
 * the block in the domains' class; the others put it just across the class's borders. */
INLINE int variant_turn(struct likeness likeness, int variant)
{
    return likeness.turn ^ (variant & 1 ? MIRROR_X | MIRROR_Y : 0) ^
           (variant & 2 ? likeness.nearer_mirror : 0) ^ (variant & 4 ? likeness.further_mirror : 0);
}

/* The turn from a block to a domain, given those that make the two alike. A transposition between
 * them swaps the mirrors of the block. */
INLINE int turn_between(int block, int domain)
{
    const int transposes = (block ^ domain) & TRANSPOSE;
    const int mirrors = (transposes ? 0x3120 : 0x3210) >> 4 * (block & 3) & 3;
    return transposes | ((domain & 3) ^ mirrors);
}

INLINE ints correlation(const ints domain[FEATURE_WORDS], const ints block[4], int offset)
{
    return add_dot8(add_dot8((ints)offset, domain, block), domain + 2, block + 2);
}

#if SCHEDULE_GPU /* the team is 16 columns of 4 rows */
#define FOR_POOL_COLUMNS(x, count) for (int x = MEMBER % 16; x < (count); x += 16)
#define FOR_POOL_ROWS(y, count) for (int y = MEMBER / 16; y < (count); y += TEAM / 16)
#else
#define FOR_POOL_COLUMNS(x, count) for (int x = 0; x < (count); x += LANES)
#define FOR_POOL_ROWS(y, count) for (int y = 0; y < (count); y++)
#endif

/* Raises `keys` by a pair of variants. Domains too faint for the largest scale are left out. */
INLINE_ON_GPU void scan_pool(SHARED int *keys, SHARED const int4 *pair, int variant, int sum,
                             int least_norm, __global const int *features, int pitch, int stride,
                             int columns, int rows)
{
    const ints plain[4] = { pair[0].s0, pair[0].s1, pair[0].s2, pair[0].s3 };
    const ints negated[4] = { pair[1].s0, pair[1].s1, pair[1].s2, pair[1].s3 };
    ints best = 0;
    FOR_POOL_COLUMNS (x, columns) {
        ints column_best = 0;
        FOR_POOL_ROWS (y, rows) {
            ints domain[FEATURE_WORDS];
            UNROLL
            for (int i = 0; i < FEATURE_WORDS; i++)
                domain[i] = INTS_AT(features + i * pitch + y * stride + x);
            const ints a = correlation(domain, plain, -64 * sum);
            const ints b = correlation(domain, negated, 64 * sum);
            const ints score =
                as_ints(as_uints(GREATER(a, b)) * as_uints(domain[4] & ((1 << TURN_SHIFT) - 1)));
            const ints key = (score & -(1 << TAG_BITS)) | y << ROW_SHIFT |
                             (b > a ? (ints)(1 << VARIANT_SHIFT) : (ints)0);
            column_best =
                domain[4] >= least_norm << NORM_SHIFT ? GREATER(column_best, key) : column_best;
        }
        const ints column = LANE_NUMBERS + x;
        best = column < columns ? GREATER(best, column_best | column) : best;
    }
    best |= variant << VARIANT_SHIFT;
#if SCHEDULE_GPU
    atomic_max(keys + MEMBER % FINALISTS, best);
#elif LANES == 16
    vstore8(GREATER(vload8(0, keys), GREATER(best.lo, best.hi)), 0, keys);
#else
    vstore8(GREATER(vload8(0, keys), best), 0, keys);
#endif
}

/* Gives a map the best scale that is allowed, and returns it with its error. */
INLINE_ON_GPU struct match fit(struct cell map, __global const uchar *block, int stride,
                               __global const uchar *half_plane, int sum, int energy,
                               int scale_step)
{
    const int side = CELL << size_of(map), shift = 4 + 2 * size_of(map);
    int8 products = 0, squares = 0;
    int4 sums = 0;
    for (int y = 0; y < side; y += CELL) {
        for (int x = 0; x < side; x += CELL) {
            const uchar16 domain = domain_cell(half_plane, stride / 2, map, x, y);
            const short16 range = widened(aligned_cell_at(block + y * stride + x, stride));
            products += pair_products(widened(domain), range);
            squares += pair_products(widened(domain), widened(domain));
            sums += distances(domain, (uchar16)0);
        }
    }
    const long domain_sum = total4(sums);
    const int covariance = total8(products) - (domain_sum * sum >> shift);
    const int variance = total8(squares) - (domain_sum * domain_sum >> shift) + 1;
    const int step = variance * scale_step; /* variance < 2^24 */
    const int size =
        LESSER((16 * MAGNITUDE(int, covariance) + step / 2) / step * scale_step, LARGEST_SCALE);
    map.scale = covariance < 0 ? -size : size;
    const long gain = (32 * (long)MAGNITUDE(int, covariance) - (long)size * variance) * size >> 8;
    const struct match match = { map, size ? GREATER(energy - (int)gain, 0) : NO_CHOICE, 0 };
    return match;
}

struct quarry {
    __global const uchar *source, *pyramid, *domains;
    __global const int *features;
    struct shape shape;
    int plane_index, samples, scale_step;
    struct effort effort;
};

INLINE int first_fit(int pool)
{
    return pool == POOL_OWN ? 0 : OWN_PLACES + (pool - 1) * FINALISTS;
}

INLINE void scan_pools(SHARED struct searching *state, const struct quarry *quarry,
                       struct plane plane, int size, int x, int y, int pools)
{
    const int stride = plane.stride >> size;
    __global const uchar *level =
        size ? quarry->pyramid + level_start(quarry->samples, plane.start, size)
             : quarry->source + plane.start;
    const struct likeness likeness =
        likeness_of(aligned_cell_at(level + (y >> size) * stride + (x >> size), stride));
    FOR_TEAM (i, quarry->effort.variants) {
        state->turns[i] = variant_turn(likeness, i);
        state->rows[i] =
            as_int4(turned(i & 1 ? likeness.negated : likeness.bytes, state->turns[i]));
    }
    FOR_TEAM (i, POOLS * FINALISTS)
        state->keys[i / FINALISTS][i % FINALISTS] = 0;
    SYNC_TEAM();
    const int least_norm = LESSER(likeness.norm * 15 / LARGEST_SCALE + 1, 1023);
    for (int pool = POOL_NEAR; pool < POOLS; pool++) {
        if (!(pools >> pool & 1))
            continue;
        const struct window across = pool_window(pool, size, x, plane.width);
        const struct window down = pool_window(pool, size, y, plane.height);
        const int corner = level_start(quarry->samples, plane.start, size + 1) +
                           down.first * (stride / 2) + across.first;
        for (int i = 0; i < quarry->effort.variants; i += 2)
            scan_pool(state->keys[pool], state->rows + i, i, likeness.sum, least_norm,
                      quarry->features + corner, feature_pitch(quarry->samples), stride / 2,
                      across.count, down.count);
    }
}

/* Fills in the domain and turn of a pool's i-th candidate, if it has one. */
INLINE bool find_candidate(struct cell *map, SHARED const struct searching *state,
                           const struct quarry *quarry, struct plane plane, struct window across,
                           struct window down, int pool, int i)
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
    const int traits =
        quarry->features[4 * feature_pitch(quarry->samples) +
                         level_start(quarry->samples, plane.start, size + 1) +
                         (down.first + row) * (plane.stride >> (size + 1)) + across.first + column];
    map->turn = turn_between(state->turns[key >> VARIANT_SHIFT & 7], traits >> TURN_SHIFT & 7);
    return true;
}

/* A 4x4 block is its own likeness, so only the best key of a pool needs fitting. */
INLINE bool is_outranked(SHARED const int *keys, int i)
{
    const int8 all = vload8(0, keys);
    const int4 four = GREATER(all.lo, all.hi);
    return keys[i] < GREATER(GREATER(four.s0, four.s1), GREATER(four.s2, four.s3));
}

INLINE_ON_GPU void search_node(SHARED struct searching *state, const struct quarry *quarry, int x,
                               int y, int size, int sum, int energy, __global struct match *matches)
{
    const struct plane plane = plane_of(quarry->shape, quarry->plane_index);
    const int pools = quarry->effort.pools >> POOLS * size;
    scan_pools(state, quarry, plane, size, x, y, pools);
    SYNC_TEAM();
    for (int pool = 0; pool < POOLS; pool++) {
        if (!(pools >> pool & 1))
            continue;
        const struct window across = pool_window(pool, size, x, plane.width);
        const struct window down = pool_window(pool, size, y, plane.height);
        /* Each pool's candidates go to different members. */
        for (int i = (MEMBER - first_fit(pool)) & (TEAM - 1);
             i < first_fit(pool + 1) - first_fit(pool); i += TEAM) {
            SHARED struct match *result = state->fits + first_fit(pool) + i;
            struct cell map = { 0, 0, 0, 0, 0, 4 * MODE_FRACTAL + size };
            result->error = NO_CHOICE;
            if (!(size == 0 && pool != POOL_OWN && is_outranked(state->keys[pool], i)) &&
                find_candidate(&map, state, quarry, plane, across, down, pool, i))
                *result = fit(map, quarry->source + sample_index(plane, x, y), plane.stride,
                              quarry->domains + plane.start / 4, sum, energy, quarry->scale_step);
        }
    }
    SYNC_TEAM();
    FOR_TEAM (pool, POOLS) {
        if (!(pools >> pool & 1))
            continue;
        int best = first_fit(pool);
        for (int i = best + 1; i < first_fit(pool + 1); i++)
            best = state->fits[i].error < state->fits[best].error ? i : best;
        matches[pool] = state->fits[best];
    }
    SYNC_TEAM();
}

/* search: for the nodes whose unmapped error is above `least` and at most `most`. `pyramid` is the
 * source's, and `domains` the one that `features` describe.
 * Team: one node on a GPU, where dimension 2 counts planes and nodes; a square on a CPU. */
__kernel void search(struct shape shape, __global const uchar *source,
                     __global const uchar *pyramid, __global const uchar *domains,
                     __global const int *features, __global const struct node *nodes,
                     struct effort effort, int scale_step, int least, int most,
                     __global struct match *matches)
{
    SHARED struct searching state;
    const int teams = SCHEDULE_GPU ? NODES : 1, layer = get_group_id(2);
    const struct square square = square_at(shape, layer / teams, get_group_id(0), get_group_id(1));
    if (!square_exists(square))
        return;
    const struct quarry quarry = {
        source,     pyramid, domains, features, shape, layer / teams, picture_samples(shape),
        scale_step, effort
    };
#if SCHEDULE_GPU
    const int i = layer % NODES;
#else
    for (int i = 0; i < NODES; i++)
#endif
    {
        const int index = square.index * NODES + i, error = unmapped_error(nodes[index]);
        const struct place place = node_place(i);
        if (error > least && error <= most && effort.pools >> POOLS * place.size & 15 &&
            square.x + place.x < square.plane.width && square.y + place.y < square.plane.height)
            search_node(&state, &quarry, square.x + place.x, square.y + place.y, place.size,
                        nodes[index].sum, nodes[index].energy, matches + index * POOLS);
    }
}
