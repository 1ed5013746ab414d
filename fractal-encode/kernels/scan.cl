/* scan.cl: the domains of a pool that correlate best with a block, by 4x4 descriptors.
 *
 * A block that is rotated by 180 degrees and negated keeps the differences of opposite samples, and
 * has their sums negated. So with both sides folded as features.cl says, the products D of the
 * differences and S of the sums give two correlations at once, and the better is D + |S|. */
#include "cl/dot.h"
#include "features.cl"
#include "square.cl"
#include "vectors.cl"

enum { SHORTLIST = 8, MOST_ISOMETRIES = 4, HALF_TURN = MIRROR_X | MIRROR_Y };
enum { ROW_SHIFT = 7, TAG_BITS = 14 }; /* a key is a score, a row and a column */

/* A block, shrunk to 4x4, in one isometry. */
struct descriptor {
    int4 words;     /* folded, as signed bytes of norm 124 */
    int offsets[2]; /* take the domains' 64 out of the two products */
    int isometry, norm;
};

/* Choice 0 puts the block in the domains' class, 1 just across the nearer of the class's borders, 2
 * across the other, and 3 across both. */
INLINE int chosen_isometry(pixel16 cell, int choice)
{
    const diff16 slope = (diff16)(-3, -1, 1, 3, -3, -1, 1, 3, -3, -1, 1, 3, -3, -1, 1, 3);
    const int right = total8(pair_products(widened(cell), slope));
    const int down = total8(pair_products(widened(cell), slope.s048c159d26ae37bf));
    const int major = GREATER(MAGNITUDE(int, right), MAGNITUDE(int, down));
    const int minor = LESSER(MAGNITUDE(int, right), MAGNITUDE(int, down));
    const bool transposes = MAGNITUDE(int, down) > MAGNITUDE(int, right);
    /* The class's borders are the axis and the diagonal; tan(22.5 degrees) is about 5 / 12. */
    const int over_axis = transposes ? MIRROR_X : MIRROR_Y;
    const bool is_near_axis = 12 * minor < 5 * major;
    const int own =
        (right < 0 ? MIRROR_X : 0) | (down < 0 ? MIRROR_Y : 0) | (transposes ? TRANSPOSE : 0);
    return own ^ (choice & (is_near_axis ? 1 : 2) ? over_axis : 0) ^
           (choice & (is_near_axis ? 2 : 1) ? TRANSPOSE : 0);
}

/* Folding lengthens a vector by the root of 2, which takes 88 to 124. */
INLINE struct descriptor descriptor_of(pixel16 cell, int choice)
{
    ints samples[16];
    UNROLL
    for (int i = 0; i < 16; i++)
        samples[i] = LANE(pixel, cell, i);
    const ints shift = reduce_to_bytes(samples);
    UNROLL
    for (int i = 0; i < 16; i++)
        LANE(pixel, cell, i) = LANE(int, samples[i], 0);
    const int isometry = chosen_isometry(cell, choice);
    const diff16 values = (widened(apply_isometry(cell, isometry)) << 4) - (diff)sum_of(cell);
    const diff16 folded = (diff16)(values.lo - values.sfedcba98, values.lo + values.sfedcba98);
    const ints root = exact_root((int)total8(pair_products(values, values)));
    const int norm = GREATER(LANE(const int, root, 0), 1);
    const diff16 unit =
        CONVERT(diff16, (CONVERT(int16, folded) * ((88 << 16) / norm) + 32768) >> 16);
    const wide8 offsets = pair_products(unit, (diff16)(-64));
    const struct descriptor descriptor = { as_int4(CONVERT(uchar16, unit)),
                                           { total4(offsets.lo), total4(offsets.hi) },
                                           isometry,
                                           norm << LANE(const int, shift, 0) >> 4 };
    return descriptor;
}

/* The isometry from a block to a domain, given those that make the two alike. A transposition
 * between them swaps the mirrors of the block. */
INLINE int isometry_between(int block, int domain)
{
    const int transposes = (block ^ domain) & TRANSPOSE;
    const int mirrors = (transposes ? 0x3120 : 0x3210) >> 4 * (block & 3) & 3;
    return transposes | ((domain & 3) ^ mirrors);
}

/* The isometry from the block to the domain with these features, by the best descriptor. */
INLINE int isometry_to_domain(SHARED const struct descriptor *descriptors, int count,
                              __global const int *features, int pitch)
{
    const int4 words =
        (int4)(features[0], features[pitch], features[2 * pitch], features[3 * pitch]);
    const diff16 domain = widened(as_uchar16(words)) - (diff)64;
    int best = INT_MIN;
    for (int i = 0; i < count; i++) {
        const wide8 products =
            pair_products(domain, CONVERT(diff16, as_char16(descriptors[i].words)));
        const int sums = total4(products.hi);
        const int key = (total4(products.lo) + MAGNITUDE(int, sums)) * ISOMETRIES +
                        (descriptors[i].isometry ^ (sums < 0 ? HALF_TURN : 0));
        best = GREATER(best, key);
    }
    return isometry_between(best & (ISOMETRIES - 1),
                            features[4 * pitch] >> ISOMETRY_SHIFT & (ISOMETRIES - 1));
}

#if SCHEDULE_GPU /* the work-group is 16 columns of 4 rows */
#define FOR_POOL_COLUMNS(x, count) for (int x = LOCAL_ID % 16; x < (count); x += 16)
#define FOR_POOL_ROWS(y, count) for (int y = LOCAL_ID / 16; y < (count); y += WORK_GROUP_SIZE / 16)
#else
#define FOR_POOL_COLUMNS(x, count) for (int x = 0; x < (count); x += LANES)
#define FOR_POOL_ROWS(y, count) for (int y = 0; y < (count); y++)
#endif

/* A window of the features of one size. Domains below `least_norm` are left out. */
struct pool_view {
    __global const int *features;
    int pitch, stride, columns, rows, least_norm;
};

/* `count` is a constant, so that the descriptors stay in registers. */
INLINE ints best_keys(SHARED const struct descriptor *descriptors, int count, struct pool_view pool)
{
    ints blocks[MOST_ISOMETRIES][6], best = 0;
    UNROLL
    for (int i = 0; i < 6 * count; i++)
        blocks[i / 6][i % 6] = ((SHARED const int *)(descriptors + i / 6))[i % 6];
    FOR_POOL_ROWS (y, pool.rows) {
        FOR_POOL_COLUMNS (x, pool.columns) {
            ints domain[FEATURE_WORDS], most = 0;
            UNROLL
            for (int i = 0; i < FEATURE_WORDS; i++)
                domain[i] = INTS_AT(pool.features + i * pool.pitch + y * pool.stride + x);
            UNROLL
            for (int i = 0; i < count; i++) {
                const ints sums = add_dot8(blocks[i][5], domain + 2, blocks[i] + 2);
                const ints both = add_dot8(blocks[i][4], domain, blocks[i]) + MAGNITUDE(ints, sums);
                most = i ? GREATER(most, both) : both;
            }
            const ints score =
                as_ints(as_uints(most) * as_uints(domain[4] & ((1 << ISOMETRY_SHIFT) - 1)));
            const ints column = LANE_NUMBERS + x;
            const ints key = (score & -(1 << TAG_BITS)) | column | y << ROW_SHIFT;
            best = (domain[4] >= pool.least_norm << NORM_SHIFT) & (column < pool.columns)
                       ? GREATER(best, key)
                       : best;
        }
    }
    return best;
}

/* Raises `keys`, which start at 0, to the best of every SHORTLIST-th column. */
INLINE_ON_GPU void scan_pool(SHARED int *keys, SHARED const struct descriptor *descriptors,
                             int count, struct pool_view pool)
{
    const ints best = count == 1   ? best_keys(descriptors, 1, pool)
                      : count == 2 ? best_keys(descriptors, 2, pool)
                                   : best_keys(descriptors, MOST_ISOMETRIES, pool);
#if SCHEDULE_GPU
    atomic_max(keys + LOCAL_ID % SHORTLIST, best);
#elif LANES == 16
    vstore8(GREATER(best.lo, best.hi), 0, keys);
#else
    vstore8(best, 0, keys);
#endif
}
