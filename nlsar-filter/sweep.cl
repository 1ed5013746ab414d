/* sweep.cl: one walk over the search window, for PATCHES sizes of patch at once.
 *
 * A work-group keeps the running sums of a block of pixels, and takes a few offsets d at a time.
 * For each it computes one dissimilarity a pixel, over the block and the block moved by -d, and
 * makes a summed-area table of those. Four of its entries then give the distance of any patch to
 * its neighbour at d or at -d. The entries are integers that may wrap around, so a distance is
 * exact and does not depend on where the block lies, nor on what the table holds elsewhere.
 *
 * GPU: the tables are in local memory and the sums of an item's SPOTS pixels in registers.
 * CPU: one item does it all, a vector at a time, with both in its cache. */
#if SCHEDULE_GPU
#define BLOCK_WIDTH GROUP_WIDTH
#define BLOCK_HEIGHT (SPOTS * GROUP_ROWS)
#define GROUP_ITEMS (GROUP_WIDTH * GROUP_ROWS)
#define SHARED __local
#define TABLE_SPACE 8000            /* under 32 KiB, and enough for the largest table */
#define IN_TWOS _Pragma("unroll 2") /* so that the latencies of loads overlap */
#define GROUP_SIZE __attribute__((reqd_work_group_size(GROUP_WIDTH, GROUP_ROWS, 1)))
#else
#define BLOCK_WIDTH ITEM_SIDE
#define BLOCK_HEIGHT ITEM_SIDE
#define SPOTS (ITEM_SIDE * ITEM_SIDE / LANES)
#define SHARED __private
#define TABLE_SPACE 65536
#define IN_TWOS
#define GROUP_SIZE
#endif
#define FOR_PATCHES(i)                                                                             \
    UNROLL                                                                                         \
    for (int i = 0; i < PATCHES; i++)

typedef uints __attribute__((aligned(4))) unaligned_uints;
#define ENTRIES_AT(pointer) (*(SHARED unaligned_uints *)(pointer))

struct block {
    int width, height, plane_pitch, plane_size;
    int margin;                  /* half the largest patch */
    int table_pitch, table_size; /* in entries */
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
                           .step = dy * block.plane_pitch + dx,
                           .left = -GREATER(dx, 0) - block.margin - 1,
                           .top = -dy - block.margin - 1,
                           .width = block.width + GREATER(dx, -dx) + border,
                           .height = block.height + dy + border };
}

INLINE uints entry_at(SOURCE guide, SOURCE fringes, struct block block, struct shape shape, int x,
                      int y, int unknown)
{
    const int at = (shape.top + y) * block.plane_pitch + shape.left + x;
    const floats turns =
        turns_between(fringes + at, block.plane_size, shape.step, shape.dx, shape.dy);
    return as_uints(dissimilarity(guide + at, block.plane_size, shape.step, turns, unknown));
}

#if SCHEDULE_GPU
/* Loads go in fours, so that their latencies overlap. */
INLINE void add_up(SHARED uint *line, int length, int stride)
{
    uint sum = 0;
    for (int i = 0; i < length; i += 4, line += 4 * stride) {
        const uint4 next = { line[0], line[stride], line[2 * stride], line[3 * stride] };
        line[0] = sum += next.x;
        line[stride] = sum += next.y;
        line[2 * stride] = sum += next.z;
        line[3 * stride] = sum += next.w;
    }
}

/* Two warps take a table's rows, whose odd pitch spreads them over the banks; or its columns. */
INLINE void add_up_tables(SHARED uint *tables, struct block block, __global const int *offsets,
                          int count, int item, bool is_down)
{
    for (int i = item / 64; i < count; i += GROUP_ITEMS / 64) {
        const struct shape shape = shape_of(block, offsets + 2 * i);
        for (int j = item % 64; j < (is_down ? shape.width : shape.height); j += 64)
            add_up(tables + i * block.table_size + j * (is_down ? 1 : block.table_pitch),
                   is_down ? shape.height : shape.width, is_down ? block.table_pitch : 1);
    }
}

INLINE void make_tables(SHARED uint *tables, SOURCE guide, SOURCE fringes, struct block block,
                        __global const int *offsets, int count, int unknown)
{
    const int item = get_local_id(1) * GROUP_WIDTH + get_local_id(0);
    for (int i = 0; i < count; i++) {
        const struct shape shape = shape_of(block, offsets + 2 * i);
        const float per_width = native_recip((float)shape.width);
        IN_TWOS
        for (int j = item; j < shape.width * shape.height; j += GROUP_ITEMS) {
            const int y = (int)((j + 0.5f) * per_width), x = j - y * shape.width;
            tables[i * block.table_size + y * block.table_pitch + x] =
                entry_at(guide, fringes, block, shape, x, y, unknown);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    add_up_tables(tables, block, offsets, count, item, false);
    barrier(CLK_LOCAL_MEM_FENCE);
    add_up_tables(tables, block, offsets, count, item, true);
    barrier(CLK_LOCAL_MEM_FENCE);
}
#else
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

static __attribute__((noinline)) void make_tables(SHARED uint *tables, SOURCE guide, SOURCE fringes,
                                                  struct block block, __global const int *offsets,
                                                  int count, int unknown)
{
    for (int i = 0; i < count; i++) {
        const struct shape shape = shape_of(block, offsets + 2 * i);
        SHARED uint *row = tables + i * block.table_size;
        for (int x = 0; x < shape.width; x += LANES)
            ENTRIES_AT(row + x) = 0;
        for (int y = 1; y < shape.height; y++, row += block.table_pitch) {
            uints along = 0;
            for (int x = 0; x < shape.width; x += LANES) {
                along = running_total(entry_at(guide, fringes, block, shape, x, y, unknown), along);
                ENTRIES_AT(row + block.table_pitch + x) = ENTRIES_AT(row + x) + along;
            }
        }
    }
}
#endif

/* The sizes of patch, in a form that stays in registers. */
struct patches {
    struct scale scales[PATCHES];
    int halves[PATCHES];
};

INLINE ints patch_distance(const SHARED uint *centre, int pitch, int half_side)
{
    const SHARED uint *above = centre - (half_side + 1) * pitch,
                      *below = centre + half_side * pitch;
    return as_ints(ENTRIES_AT(below + half_side) - ENTRIES_AT(below - half_side - 1) -
                   ENTRIES_AT(above + half_side) + ENTRIES_AT(above - half_side - 1));
}

/* Adds the neighbours at d and -d of the pixel (x, y), for each of the offsets. */
INLINE void gather(struct sums sums[PATCHES], const SHARED uint *tables, SOURCE samples,
                   SOURCE fringes, struct block block, int x, int y, __global const int *offsets,
                   int count, const struct patches *patches, __global const struct sweep *sweep)
{
    const int at = y * block.plane_pitch + x;
    IN_TWOS
    for (int i = 0; i < count; i++) {
        const struct shape shape = shape_of(block, offsets + 2 * i);
        const SHARED uint *centre =
            tables + i * block.table_size + (y - shape.top) * block.table_pitch + x - shape.left;
        UNROLL
        for (int sign = 1; sign >= -1; sign -= 2) {
            const int step = sign * shape.step;
            const floats turns = turns_between(fringes + at, block.plane_size, step,
                                               sign * shape.dx, sign * shape.dy);
            const struct matrix neighbour =
                turned_back(matrix_at(samples + at + step, block.plane_size), turns);
            FOR_PATCHES (j) {
                const ints distance = patch_distance(centre, block.table_pitch, patches->halves[j]);
                const floats weight = weight_of(distance, patches->scales[j], sweep->tables + j);
                add_neighbour(&sums[j], neighbour.at[0] < 0 ? (floats)0 : weight, neighbour);
            }
            centre -= shape.dy * block.table_pitch + shape.dx;
        }
    }
}

INLINE_ON_GPU void offer_ring(const struct sums sums[PATCHES], SOURCE pixel, int plane_size,
                              bool is_first, __global const struct sweep *sweep,
                              __global float *planes)
{
    const struct matrix own = matrix_at(pixel, plane_size);
    struct blend blend = { own, 1, 1 };
    if (!is_first)
        blend = (struct blend){ matrix_at(planes, plane_size),
                                FLOATS_AT(planes + ELEMENTS * plane_size),
                                FLOATS_AT(planes + (ELEMENTS + 1) * plane_size) };
    UNROLL_ON_GPU
    for (int j = 0; j < PATCHES; j++)
        offer(&blend, &sums[j], own, sweep);
    FOR_ELEMENTS (i)
        FLOATS_AT(planes + i * plane_size) = blend.matrix.at[i];
    FLOATS_AT(planes + ELEMENTS * plane_size) = blend.looks;
    FLOATS_AT(planes + (ELEMENTS + 1) * plane_size) = blend.total;
}

/* Runs the statement that follows for each of an item's places (x, y) in the block. */
#if SCHEDULE_GPU
#define FOR_SPOTS(spot, x, y, block)                                                               \
    UNROLL                                                                                         \
    for (int spot = 0, x = get_local_id(0), y = get_local_id(1); spot < SPOTS;                     \
         spot++, y += GROUP_ROWS)
#else
#define FOR_SPOTS(spot, x, y, block)                                                               \
    for (int spot = 0, y = 0; y < (block).height; y++)                                             \
        for (int x = 0; x < (block).width; x += LANES, spot++)
#endif

INLINE_ON_GPU void walk(SHARED uint *tables, SOURCE samples, SOURCE guide, SOURCE fringes,
                        struct block block, __global const struct sweep *sweep,
                        __global float *blend)
{
    struct patches patches;
    FOR_PATCHES (j) {
        __global const struct table *table = sweep->tables + j;
        patches.scales[j] = (struct scale){ table->peak, table->below, table->above };
        patches.halves[j] = sweep->halves[j];
    }
    struct sums sums[SPOTS][PATCHES];
    FOR_SPOTS (spot, x, y, block)
        FOR_PATCHES (j)
            sums[spot][j] = (struct sums){ 0 };
    const int most = TABLE_SPACE / block.table_size;
    /* One flat loop, since pocl takes minutes to compile barriers in nested ones. */
    for (int ring = 0, next = 0; ring < sweep->ring_count;) {
        const int count = LESSER(sweep->ring_ends[ring] - next, most);
        const bool ends_ring = next + count == sweep->ring_ends[ring];
        make_tables(tables, guide, fringes, block, sweep->offsets + 2 * next, count,
                    sweep->unknown);
        FOR_SPOTS (spot, x, y, block) {
            const int at = y * block.plane_pitch + x;
            struct sums held[PATCHES];
            FOR_PATCHES (j)
                held[j] = sums[spot][j];
            gather(held, tables, samples, fringes, block, x, y, sweep->offsets + 2 * next, count,
                   &patches, sweep);
            FOR_PATCHES (j)
                sums[spot][j] = held[j];
            if (ends_ring)
                offer_ring(sums[spot], samples + at, block.plane_size, ring == 0 && sweep->is_first,
                           sweep, blend + at);
        }
        next += count;
        ring += ends_ring;
#if SCHEDULE_GPU
        barrier(CLK_LOCAL_MEM_FENCE);
#endif
    }
}

/* A GPU's last blocks run past the area, into the planes' spare rows and columns. */
__kernel GROUP_SIZE void sweep_window(SOURCE restrict samples, SOURCE restrict guide,
                                      SOURCE restrict fringes, struct planes planes,
                                      struct area area,
                                      __global const struct sweep *restrict sweeps, int index,
                                      __global float *blend)
{
    SHARED uint tables[TABLE_SPACE] __attribute__((aligned(64)));
    __global const struct sweep *sweep = sweeps + index;
    const int left = get_group_id(0) * BLOCK_WIDTH, top = get_group_id(1) * BLOCK_HEIGHT;
    const int margin = sweep->halves[PATCHES - 1], extra = sweep->reach + 2 * margin + 1;
    const int pitch = SCHEDULE_GPU ? (BLOCK_WIDTH + extra + 3) / 4 * 4 + 1
                                   : (BLOCK_WIDTH + extra + LANES - 1) / LANES * LANES;
    const struct block block = {
        .width = SCHEDULE_GPU ? BLOCK_WIDTH : LESSER(area.width - left, BLOCK_WIDTH),
        .height = SCHEDULE_GPU ? BLOCK_HEIGHT : LESSER(area.height - top, BLOCK_HEIGHT),
        .plane_pitch = planes.pitch,
        .plane_size = planes.size,
        .margin = margin,
        .table_pitch = pitch,
        .table_size = pitch * ((BLOCK_HEIGHT + extra + 3) / 4 * 4)
    };
    const int at = (area.top + top) * planes.pitch + area.left + left;
    walk(tables, samples + at, guide + at, fringes + at, block, sweep, blend + at);
}
