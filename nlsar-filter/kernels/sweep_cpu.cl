/* sweep_cpu.cl: one walk over the search window on a CPU, for PATCHES sizes of patch at once.
 *
 * Work-item: a block of ITEM_WIDTH x ITEM_ROWS pixels, whose running sums it keeps. It takes a
 * batch of offsets down the block, a few rows at a time. For each offset it weighs every pair
 * of pixels once, and both pixels then gather that weight, with their sums in registers. Only the
 * rows that are still needed are kept, so that they stay in the cache. */
#include "distances.cl"
#include "estimate.cl"
#include "matrix.cl"
#include "planes.cl"
#include "weights.cl"

#if !SCHEDULE_GPU
#define STEP_ROWS 4
#define PITCH ((ITEM_WIDTH + LARGEST_REACH + LARGEST_PATCH + CELL - 1) / CELL * CELL)
#define BATCH_SPACE 98304 /* floats; one offset needs at most 42,000 */
#define MOST_IN_BATCH 20

/* The sums of so many sizes of patch leave some registers free. */
#define TOGETHER GREATER(LANES * 3 / 2 / SUM_WORDS, 1)

/* The last `count` rows of something that is made row by row, from row `top` on. */
struct rows {
    float *start;
    int top, count, size;
};

INLINE float *row_at(struct rows rows, int y)
{
    return rows.start + (uint)(y - rows.top) % (uint)rows.count * rows.size;
}

INLINE struct rows take_rows(float *space, int *used, int top, int count, int size)
{
    const struct rows rows = { space + *used, top, count, size };
    *used += count * size;
    return rows;
}

#define ROW_FLOATS(pointer) (*(unaligned_floats *)(pointer))

/* What is known of the pairs of a pixel and the one at an offset. A row of phasors has the cosines
 * and then the sines, in the table's columns. A row of weights has each size of patch in turn, and
 * starts margin + 1 columns later. */
struct pairs {
    struct shape shape;
    struct rows table, phasors, weights;
};

/* Returns how many floats they take. */
INLINE int lay_out_pairs(struct pairs *pairs, struct block block, __global const int *offset,
                         float *space)
{
    const struct shape shape = pairs->shape = shape_of(block, offset);
    const int rows = STEP_ROWS + shape.dy;
    int used = 0;
    pairs->table = take_rows(space, &used, shape.top, 2 * block.margin + 2, PITCH);
    pairs->phasors = take_rows(space, &used, shape.top, rows + block.margin, FRINGES * 2 * PITCH);
    pairs->weights = take_rows(space, &used, shape.top, rows, PATCHES * PITCH);
    return used;
}

/* Each lane gains those before it, and the last lane of `before`. */
INLINE uints running_total(uints v, uints before)
{
#if LANES == 16
#define MOVED_UP(n)                                                                                \
    __builtin_shufflevector((uints)0, v, 16 - n, 17 - n, 18 - n, 19 - n, 20 - n, 21 - n, 22 - n,   \
                            23 - n, 24 - n, 25 - n, 26 - n, 27 - n, 28 - n, 29 - n, 30 - n,        \
                            31 - n)
    v += MOVED_UP(1);
    v += MOVED_UP(2);
    v += MOVED_UP(4);
    return v + MOVED_UP(8) + before.sf;
#else
    v += (uints)(0, v.s012, 0, v.s456);
    v += (uints)((uint2)0, v.s01, (uint2)0, v.s45);
    return v + (uints)((uint4)0, v.s3333) + before.s7;
#endif
}

/* In three loops, since a processor cannot overlap many chains as long as one loop's would be. */
INLINE void add_table_row(const struct pairs *pairs, struct block block, int y, int unknown)
{
    const struct shape shape = pairs->shape;
    const int at = place_of(block, shape.left, y);
    const float *above = row_at(pairs->table, y - 1);
    float *row = row_at(pairs->table, y), *phasors = row_at(pairs->phasors, y);
    for (int x = 0; FRINGES && x < shape.width; x += LANES) {
        const struct phasor phasor = phasor_at(block, shape, at + x, 1);
        ROW_FLOATS(phasors + x) = phasor.cosine;
        ROW_FLOATS(phasors + PITCH + x) = phasor.sine;
    }
    for (int x = 0; x < shape.width; x += LANES) {
        const struct phasor phasor = { ROW_FLOATS(phasors + x), ROW_FLOATS(phasors + PITCH + x) };
        ENTRIES_AT(row + x) = entry_at(block, shape, at + x, phasor, unknown);
    }
    uints along = 0;
    for (int x = 0; x < shape.width; x += LANES) {
        along = running_total(ENTRIES_AT(row + x), along);
        ENTRIES_AT(row + x) = ENTRIES_AT(above + x) + along;
    }
}

INLINE void weigh_row(const struct pairs *pairs, int margin, int y,
                      __global const struct sweep *sweep)
{
    const int width = pairs->shape.width - 2 * margin - 1;
    float *weights = row_at(pairs->weights, y);
    for (int j = 0; j < PATCHES; j++, weights += PITCH) {
        const int half_side = sweep->halves[j];
        const uint *above = (uint *)row_at(pairs->table, y - half_side - 1) + margin + 1;
        const uint *last = (uint *)row_at(pairs->table, y + half_side) + margin + 1;
        const struct curve curve = curve_of(sweep->tables + j);
        for (int x = 0; x < width; x += LANES)
            ROW_FLOATS(weights + x) =
                weight_of(patch_distance(above + x, last + x, half_side), &curve, true);
    }
}

/* Makes the weights that the block's rows from `top` to before `bottom` still lack. */
static __attribute__((noinline)) void weigh_rows(const struct pairs *pairs,
                                                 const struct block *block, int top, int bottom,
                                                 __global const struct sweep *sweep)
{
    const struct block own = *block;
    if (top == 0)
        for (int x = 0; x < PITCH; x += LANES)
            ENTRIES_AT(pairs->table.start + x) = 0;
    for (int y = top ? top : pairs->shape.top + 1 - own.margin; y < bottom; y++) {
        add_table_row(pairs, own, y + own.margin, sweep->unknown);
        if (y >= -pairs->shape.dy)
            weigh_row(pairs, own.margin, y, sweep);
    }
}

/* Where the first pixel of a row finds one of its neighbours, and the pair that they make. */
struct neighbour {
    const float *weights, *phasors;
    long at;
};

INLINE struct neighbour neighbour_of(const struct pairs *pairs, const struct block *block, int y,
                                     int sign)
{
    const struct shape shape = pairs->shape;
    const int column = -shape.left - (sign < 0) * shape.dx, row = y - (sign < 0) * shape.dy;
    return (struct neighbour){ row_at(pairs->weights, row) + column - block->margin - 1,
                               row_at(pairs->phasors, row) + column,
                               place_of(*block, 0, y) + sign * shape.step };
}

/* For the sizes of patch from `first` on. Neighbours come in twos, at d and at -d. */
INLINE void gather(struct sums sums[PATCHES], int first, const struct neighbour *neighbours,
                   int count, SOURCE samples, int plane_size, int x)
{
    struct sums held[PATCHES];
#define FOR_HELD(j)                                                                                \
    FOR_PATCHES (j)                                                                                \
        if (j >= first && j < first + TOGETHER)
    FOR_HELD(j)
    held[j] = sums[j];
    for (const struct neighbour *next = neighbours; next < neighbours + 2 * count;) {
        UNROLL
        for (int sign = 1; sign >= -1; sign -= 2, next++) {
            const struct phasor phasor = { ROW_FLOATS(next->phasors + x),
                                           sign * ROW_FLOATS(next->phasors + PITCH + x) };
            const struct matrix m =
                without_fringes(matrix_at(samples + x + next->at, plane_size), phasor);
            FOR_HELD(j)
            {
                const floats weight = ROW_FLOATS(next->weights + j * PITCH + x);
                add_neighbour(&held[j], m.at[0] < 0 ? (floats)0 : weight, m);
            }
        }
    }
    FOR_HELD(j)
    sums[j] = held[j];
}

static __attribute__((noinline)) void gather_row(struct sums (*sums)[PATCHES],
                                                 const struct pairs *batch, int count,
                                                 const struct block *block, int y)
{
    struct neighbour neighbours[2 * MOST_IN_BATCH];
    for (int i = 0; i < count; i++) {
        neighbours[2 * i] = neighbour_of(batch + i, block, y, 1);
        neighbours[2 * i + 1] = neighbour_of(batch + i, block, y, -1);
    }
    for (int x = 0; x < block->width; x += LANES) {
        UNROLL
        for (int first = 0; first < PATCHES; first += TOGETHER)
            gather(sums[x / LANES], first, neighbours, count, block->samples, block->planes.size,
                   x);
    }
}

static __attribute__((noinline)) void
walk(const struct block *block, __global const struct sweep *sweep, __global float *blend)
{
    float space[BATCH_SPACE] __attribute__((aligned(64)));
    struct sums sums[ITEM_ROWS][ITEM_WIDTH / LANES][PATCHES];
    struct pairs batch[MOST_IN_BATCH];
    for (int ring = 0, next = 0, count; ring < sweep->ring_count; next += count) {
        const int most = LESSER(sweep->ring_ends[ring] - next, MOST_IN_BATCH);
        count = 0;
        for (int used = 0; count < most; count++) {
            used += lay_out_pairs(batch + count, *block, sweep->offsets + 2 * (next + count),
                                  space + used);
            if (used > BATCH_SPACE)
                break;
        }
        const bool ends_ring = next + count == sweep->ring_ends[ring];
        for (int y = 0; y < block->height; y++) {
            for (int i = 0; y % STEP_ROWS == 0 && i < count; i++)
                weigh_rows(batch + i, block, y, LESSER(y + STEP_ROWS, block->height), sweep);
            for (int x = 0; next == 0 && x < block->width; x += LANES)
                FOR_PATCHES (j)
                    sums[y][x / LANES][j] = (struct sums){ 0 };
            gather_row(sums[y], batch, count, block, y);
            for (int x = 0, at = place_of(*block, 0, y); ends_ring && x < block->width; x += LANES)
                add_ring_candidates(sums[y][x / LANES], block->samples + at + x, block->planes.size,
                                    ring == 0 && sweep->is_first, sweep, blend + at + x);
        }
        ring += ends_ring;
    }
}

__kernel void sweep_window(SOURCE samples, SOURCE guide, SOURCE fringes, struct planes planes,
                           struct area area, __global const struct sweep *sweeps, int index,
                           __global float *blend)
{
    const int left = get_group_id(0) * ITEM_WIDTH, top = get_group_id(1) * ITEM_ROWS;
    const struct block block = { samples,
                                 guide,
                                 fringes,
                                 planes,
                                 (area.top + top) * planes.pitch + area.left + left,
                                 LESSER((area.width - left + LANES - 1) / LANES * LANES,
                                        ITEM_WIDTH),
                                 LESSER(area.height - top, ITEM_ROWS),
                                 sweeps[index].halves[PATCHES - 1] };
    walk(&block, sweeps + index, blend);
}
#endif
