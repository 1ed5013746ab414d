/* sweep_gpu.cl: one walk over the search window on a GPU, for PATCHES sizes of patch at once.
 *
 * Work-group: a block of pixels, ITEM_PIXELS for each item, which keeps their running sums in
 * registers. The group makes the tables of a few offsets at a time in local memory, and each pixel
 * then weighs its neighbours from them. The program is built for the HALVES of the patches' sides
 * and the REACH of the window, so that a patch's corners lie at fixed offsets from one address. */
#include "distances.cl"
#include "estimate.cl"
#include "matrix.cl"
#include "planes.cl"
#include "weights.cl"

#if SCHEDULE_GPU
#define GROUP_ITEMS (GROUP_WIDTH * GROUP_ROWS)
#define BLOCK_HEIGHT (ITEM_PIXELS * GROUP_ROWS)
#define EXTRA (REACH + 2 * MARGIN + 1)

/* An odd number of fours, so that items that take a row each meet in no bank. */
#define PITCH (((GROUP_WIDTH + EXTRA + 3) / 4 | 1) * 4)
#define TABLE_SIZE (PITCH * (BLOCK_HEIGHT + EXTRA))

/* As many as fit beside the weights, and have an item for each column; or two, if HALVED. */
#define TABLE_SPACE ((LOCAL_BYTES - PATCHES * (int)sizeof(struct table)) / 4)
#define TABLES LESSER(TABLE_SPACE / TABLE_SIZE, GROUP_ITEMS / (GROUP_WIDTH + EXTRA))
#define HALVED (2 * TABLES * (GROUP_WIDTH + EXTRA) <= GROUP_ITEMS)

/* An item adds up a column. Sums may start from any row, so where there are items to spare, one
 * goes down from the middle and another up. */
INLINE void add_down(SHARED uint *tables, struct block block, __global const int *offsets,
                     int count, int item, int unknown)
{
    int i = 0, columns;
    struct shape shape;
    for (;; i++, item -= columns) {
        if (i == count)
            return;
        shape = shape_of(block, offsets + 2 * i);
        columns = shape.width << HALVED;
        if (item < columns)
            break;
    }
    const bool is_up = item >= shape.width;
    const int x = item - is_up * shape.width, middle = HALVED ? (shape.height - 1) / 2 : 0;
    const int way = is_up ? -1 : 1, rows = is_up ? middle : shape.height - 1 - middle;
    int at = place_of(block, shape.left + x, shape.top + middle + !is_up);
    SHARED uint *entry = tables + i * TABLE_SIZE + middle * PITCH + x;
    uint sum = 0;
    if (!is_up)
        *entry = 0;
#pragma unroll 2
    for (int y = 0; y < rows; y++, at += way * block.planes.pitch) {
        sum += way * entry_at(block, shape, at, phasor_at(block, shape, at, 1), unknown);
        *(entry += way * PITCH) = sum;
    }
}

/* An item adds up a row. */
INLINE void add_across(SHARED uint *tables, int count, int item)
{
    for (int row = item; row < count * (BLOCK_HEIGHT + EXTRA); row += GROUP_ITEMS) {
        SHARED uint4 *fours = (SHARED uint4 *)(tables + row * PITCH);
        uint4 sums = 0;
        UNROLL
        for (int i = 0; i < (GROUP_WIDTH + EXTRA + 3) / 4; i++) {
            const uint4 next = fours[i];
            sums.x = sums.w + next.x;
            sums.y = sums.x + next.y;
            sums.z = sums.y + next.z;
            sums.w = sums.z + next.w;
            fours[i] = sums;
        }
    }
}

/* Runs the statement that follows for each of an item's rows y in the block. */
#define FOR_ITEM_PIXELS(pixel, y)                                                                  \
    UNROLL                                                                                         \
    for (int pixel = 0, y = get_local_id(1); pixel < ITEM_PIXELS; pixel++, y += GROUP_ROWS)

/* Adds the neighbours at d and -d of the item's pixels. */
INLINE void gather(struct sums sums[ITEM_PIXELS][PATCHES], const SHARED uint *table,
                   struct block block, struct shape shape, const SHARED struct table *weights)
{
    const int halves[PATCHES] = { HALVES }, x = get_local_id(0);
    NO_UNROLL /* it would spill registers */
    for (int sign = 1; sign >= -1; sign -= 2) {
        FOR_ITEM_PIXELS (pixel, y) {
            const int at = place_of(block, x, y);
            const SHARED uint *middle = table + (y - shape.top) * PITCH + x - shape.left;
            const struct matrix neighbour = without_fringes(
                matrix_at(block.samples + at + sign * shape.step, block.planes.size),
                phasor_at(block, shape, at, sign));
            FOR_PATCHES (j) {
                const ints distance = patch_distance(middle - (halves[j] + 1) * PITCH,
                                                     middle + halves[j] * PITCH, halves[j]);
                /* Not from an array of curves, whose pointers Mesa would spoil. */
                const struct curve curve = curve_of(weights + j);
                add_neighbour(&sums[pixel][j], weight_of(distance, &curve, neighbour.at[0] >= 0),
                              neighbour);
            }
        }
        table -= shape.dy * PITCH + shape.dx;
    }
}

/* The last blocks run past the area, into the planes' spare rows and columns. */
__kernel __attribute__((reqd_work_group_size(GROUP_WIDTH, GROUP_ROWS, 1))) void
sweep_window(SOURCE restrict samples, SOURCE restrict guide, SOURCE restrict fringes,
             struct planes planes, struct area area, __global const struct sweep *restrict sweeps,
             int index, __global float *blend)
{
    SHARED uint tables[TABLES * TABLE_SIZE] __attribute__((aligned(16)));
    SHARED struct table weights[PATCHES];
    __global const struct sweep *sweep = sweeps + index;
    const int item = get_local_id(1) * GROUP_WIDTH + get_local_id(0);
    const int corner = (area.top + get_group_id(1) * BLOCK_HEIGHT) * planes.pitch + area.left +
                       get_group_id(0) * GROUP_WIDTH;
    const struct block block = { samples, guide,       fringes,      planes,
                                 corner,  GROUP_WIDTH, BLOCK_HEIGHT, MARGIN };
    if (item < PATCHES)
        weights[item] = sweep->tables[item];
    struct sums sums[ITEM_PIXELS][PATCHES] = { 0 };
    /* One flat loop, since pocl takes minutes to compile barriers in nested ones. */
    for (int ring = 0, next = 0; ring < sweep->ring_count;) {
        const int count = LESSER(sweep->ring_ends[ring] - next, TABLES);
        __global const int *offsets = sweep->offsets + 2 * next;
        add_down(tables, block, offsets, count, item, sweep->unknown);
        barrier(CLK_LOCAL_MEM_FENCE);
        add_across(tables, count, item);
        barrier(CLK_LOCAL_MEM_FENCE);
        NO_UNROLL /* it would spill registers */
        for (int i = 0; i < count; i++)
            gather(sums, tables + i * TABLE_SIZE, block, shape_of(block, offsets + 2 * i), weights);
        next += count;
        if (next == sweep->ring_ends[ring]) {
            FOR_ITEM_PIXELS (pixel, y) {
                const int at = place_of(block, get_local_id(0), y);
                add_ring_candidates(sums[pixel], samples + at, planes.size,
                                    ring == 0 && sweep->is_first, sweep, blend + at);
            }
            ring++;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
#endif
