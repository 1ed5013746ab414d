/* match.cl: find and weigh MATCHES patches of a dictionary for each query.
 *
 * A lane is a query, and all the queries of a block meet the same candidate at once, so a
 * comparison is SEARCH_WORDS dot products, a multiply-add and a maximum. Nothing is sorted: the
 * window's candidates are divided into MATCHES interleaved classes, and the best of each class is
 * kept. */
#include "cl/dot.h"
#include "describe.cl"
#include "planes.cl"
#include "weigh.cl"

/* Vectors of queries that share each load of a candidate. */
#define QUERY_VECTORS (SCHEDULE_GPU ? GPU_QUERIES_PER_ITEM : 2)
#define QUERIES_AT_ONCE (QUERY_VECTORS * LANES)

/* The classes repeat after so many candidates, across and down. */
#define CLASS_SIDE (MATCHES == 16 ? 4 : MATCHES == 4 ? 2 : 1)

/* Queries `first` onward of the block whose first cell is `corner`. */
INLINE_ON_GPU void describe_queries(struct descriptor *descriptor, __global float *arena,
                                    struct plane queries, int2 corner, int first)
{
    floats rows[PATCH_SIDE][ORDERS];
    __global const float *patch = AT(queries, (corner.x + first % BLOCK_COLUMNS - 1) * CELL_SIDE,
                                     (corner.y + first / BLOCK_COLUMNS - 1) * CELL_SIDE);
    UNROLL
    for (int y = 0; y < PATCH_SIDE; y++, patch += queries.pitch) {
        floats pixels[PATCH_SIDE];
#if LANES == 1
        UNROLL
        for (int x = 0; x < PATCH_SIDE; x++)
            pixels[x] = patch[x];
#elif LANES == 8 /* pixel x of query i is patch[3 i + x] */
        UNROLL
        for (int x = 0; x < PATCH_SIDE; x += CELL_SIDE) {
            const floats a = FLOATS_AT(patch + x), b = FLOATS_AT(patch + x + 8),
                         c = FLOATS_AT(patch + x + 16);
            pixels[x] = (floats)(a.s036, b.s147, c.s25);
            pixels[x + 1] = (floats)(a.s147, b.s25, c.s036);
            pixels[x + 2] = (floats)(a.s25, b.s036, c.s147);
        }
#else            /* the same, for two rows of queries */
        __global const float *lower = patch + CELL_SIDE * queries.pitch;
        UNROLL
        for (int x = 0; x < PATCH_SIDE; x += 2) {
            const ints picks = LANE_NUMBERS % 8 * CELL_SIDE + LANE_NUMBERS / 8 + x;
            const floats a =
                __builtin_ia32_vpermi2varps512(FLOATS_AT(patch), picks, FLOATS_AT(patch + 16));
            const floats b =
                __builtin_ia32_vpermi2varps512(FLOATS_AT(lower), picks, FLOATS_AT(lower + 16));
            pixels[x] = (floats)(a.lo, b.lo);
            pixels[x + 1] = (floats)(a.hi, b.hi);
        }
#endif
        project(pixels, rows[y]);
    }
    struct shape shape;
    find_shape(&shape, rows);
    describe(descriptor, &shape);
}

/* On a GPU, WINDOW_UNIT rows of the candidates of all the group's windows are staged in local
 * memory: the first four words of each record. */
struct stage {
    int left, width;
};

/* Starts a value on its way to a GPU's cache. */
INLINE void prefetch_l2(__global const float *value)
{
#if NVIDIA_PTX && SCHEDULE_GPU
    asm volatile("prefetch.global.L2 [%0];" ::"l"(value));
#endif
}

INLINE void fill_stage(__local int4 *staged, const struct stage *stage, __global float *arena,
                       struct plane records, int top, bool has_more)
{
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int x = get_local_id(0); x < stage->width; x += GPU_GROUP) {
        UNROLL
        for (int y = 0; y < WINDOW_UNIT; y++)
            staged[y * stage->width + x] =
                *(__global const int4 *)(arena + RECORD_INDEX(records, stage->left + x, top + y));
        for (int y = WINDOW_UNIT; has_more && y < 2 * WINDOW_UNIT; y++)
            prefetch_l2(arena + RECORD_INDEX(records, stage->left + x, top + y));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

/* Any six of the products add up to less than 64 * 130 * (1 + sqrt 6), which is a short. */
INLINE ints search_product(const ints query[CODE_WORDS], const ints candidate[CODE_WORDS])
{
#if DOT8_ADDS_SHORTS
    lane_shorts halves = __builtin_astype((ints)0, lane_shorts);
    UNROLL
    for (int i = 0; i < SEARCH_WORDS; i++)
        halves += multiply_add_bytes(__builtin_astype(query[i], lane_bytes),
                                     __builtin_astype(candidate[i], lane_bytes));
    return as_ints(multiply_add_shorts(halves, __builtin_astype((ints)0x00010001, lane_shorts)));
#else
    ints sum = 0;
    UNROLL
    for (int i = 0; i < SEARCH_WORDS; i++)
        sum = add_dot4(sum, query[i], candidate[i]);
    return sum;
#endif
}

#if SCHEDULE_GPU
#define HEADS __local const int4 *
#else
#define HEADS __global const int4 *
#endif

/* One row of candidates, from `head` on. */
INLINE void search_row(ints keys[QUERY_VECTORS][MATCHES], int first_class,
                       const ints codes[QUERY_VECTORS][CODE_WORDS], HEADS head, int width)
{
    ints best[QUERY_VECTORS][CLASS_SIDE];
    UNROLL
    for (int i = 0; i < QUERY_VECTORS * CLASS_SIDE; i++)
        best[i / CLASS_SIDE][i % CLASS_SIDE] = keys[i / CLASS_SIDE][first_class + i % CLASS_SIDE];
    for (int left = 0; left < width; left += WINDOW_UNIT) {
#if !SCHEDULE_GPU /* for the next block */
        fetch_ahead(head + BLOCK_COLUMNS * CELL_SIDE * RECORD_WORDS / 4);
        fetch_ahead(head + BLOCK_COLUMNS * CELL_SIDE * RECORD_WORDS / 4 + 4);
#endif
        UNROLL
        for (int x = 0; x < WINDOW_UNIT; x++, head += SCHEDULE_GPU ? 1 : RECORD_WORDS / 4) {
#if SCHEDULE_GPU
            const int4 all = *head;
            const int words[] = { all.x, all.y, all.z, all.w };
#else /* each word is loaded straight into all lanes */
            __global const int *words = (__global int *)head;
#endif
            const ints candidate[CODE_WORDS] = { words[0], words[1], words[2] };
            UNROLL
            for (int v = 0; v < QUERY_VECTORS; v++) {
                const ints dot = search_product(codes[v], candidate);
                const ints key = as_ints((as_uints(dot) << 17) + (uint)words[RECORD_TAG]);
                best[v][x % CLASS_SIDE] = GREATER(best[v][x % CLASS_SIDE], key);
            }
        }
    }
    UNROLL
    for (int i = 0; i < QUERY_VECTORS * CLASS_SIDE; i++)
        keys[i / CLASS_SIDE][first_class + i % CLASS_SIDE] = best[i / CLASS_SIDE][i % CLASS_SIDE];
}

/* A CPU holds only one row's classes in registers, since AVX2 has too few for all of them. */
INLINE_ON_GPU void search_window(ints keys[QUERY_VECTORS][MATCHES],
                                 const struct descriptor descriptors[QUERY_VECTORS],
                                 __global float *arena, struct plane records, __local int4 *staged,
                                 const struct stage *stage, int2 start, int width, int height)
{
    ints codes[QUERY_VECTORS][CODE_WORDS];
    UNROLL
    for (int v = 0; v < QUERY_VECTORS; v++) {
        UNROLL
        for (int i = 0; i < SEARCH_WORDS; i++)
            codes[v][i] = descriptors[v].code[i] >> 1 & 0x7f7f7f7f ^ 0x40404040;
        UNROLL
        for (int k = 0; k < MATCHES; k++)
            keys[v][k] = INT_MIN;
    }
    for (int top = start.y; top < start.y + height; top += WINDOW_UNIT) {
#if SCHEDULE_GPU
        fill_stage(staged, stage, arena, records, top, top + WINDOW_UNIT < start.y + height);
#endif
        UNROLL_ON_GPU
        for (int y = 0; y < WINDOW_UNIT; y++) {
#if SCHEDULE_GPU
            HEADS head = staged + y * stage->width + start.x - stage->left;
#else
            HEADS head = (HEADS)(arena + RECORD_INDEX(records, start.x, top + y));
#endif
            search_row(keys, y % CLASS_SIDE * CLASS_SIDE, codes, head, width);
        }
    }
}

INLINE void fetch_records(struct descriptor *descriptor, __global float *arena, ints indices)
{
    floats words[RECORD_WORDS];
#define RECORD_OF(lane) (*(__global const float8 *)(arena + LANE(int, indices, lane)))
#if LANES == 1
    vstore8(RECORD_OF(0), 0, words);
#else
    UNROLL
    for (int i = 0; i < RECORD_WORDS; i++)
#if LANES == 8
        words[i] = RECORD_OF(i);
#else
        words[i] = (floats)(RECORD_OF(2 * i), RECORD_OF(2 * i + 1));
#endif
    transpose_records(words, true);
#endif
    UNROLL
    for (int i = 0; i < CODE_WORDS; i++)
        descriptor->code[i] = as_ints(words[RECORD_CODE(i)]);
    descriptor->contrast = words[RECORD_CONTRAST];
    descriptor->mean = words[RECORD_MEAN];
}

INLINE_ON_GPU void write_matches(__global float *arena, struct plane matches, struct plane records,
                                 struct plane values, const struct search *search,
                                 const struct descriptor *query, const ints keys[MATCHES],
                                 int2 start, int2 corner, int first)
{
    if (MATCHES == GROUP_PATCHES) {
        UNROLL_ON_GPU
        for (int k = 0; k < MATCHES; k++)
            INTS_AT(group_places(arena, matches, corner, k) + first) =
                (keys[k] - start.x & 255) | ((keys[k] >> 8) - start.y & 255) << 8;
        return;
    }
    struct descriptor found[MATCHES];
    ints places[MATCHES + 1];
    UNROLL_ON_GPU
    for (int k = 0; k < MATCHES; k++) {
        const ints x = start.x + (keys[k] - start.x & 255),
                   y = start.y + ((keys[k] >> 8) - start.y & 255);
        fetch_records(&found[k], arena, RECORD_INDEX(records, x, y));
        places[k] = values.offset + (y - values.top) * values.pitch + x - values.left;
    }
    floats gains[MATCHES + 1];
    weigh(gains, query, found, *search);
    floats shift = query->mean;
    UNROLL
    for (int k = 0; k < MATCHES; k++)
        shift -= gains[k] * found[k].mean;
    places[MATCHES] = 0;
    gains[MATCHES] = search->replaces ? shift : 0;
    __global float2 *to = matches_at(arena, matches, MATCHES, corner.x + first % BLOCK_COLUMNS,
                                     corner.y + first / BLOCK_COLUMNS);
    UNROLL_ON_GPU
    for (int k = 0; k <= MATCHES; k++, to += matches.pitch) {
        const floats place = as_floats(places[k]), gain = gains[k];
#if LANES == 1
        *to = (float2)(place, gain);
#elif LANES == 8
        *(__global float16 *)to = (float16)(place, gain).s08192a3b4c5d6e7f;
#else
        *(__global float16 *)to = (float16)(place.lo, gain.lo).s08192a3b4c5d6e7f;
        *(__global float16 *)(to + (MATCHES + 1) * matches.pitch) =
            (float16)(place.hi, gain.hi).s08192a3b4c5d6e7f;
#endif
    }
}

/* Work-item: QUERIES_AT_ONCE queries on a GPU and a block on a CPU, along a row of blocks. `area`
 * is in cells, and holds whole blocks. The matches point into `values`. Items past the area repeat
 * its last block without writing, so that all reach the barriers. */
__kernel void match(__global float *arena, struct area area, struct plane matches,
                    struct plane queries, struct plane records, struct plane values,
                    struct search search, __local int4 *staged)
{
    const int per_item = SCHEDULE_GPU ? QUERIES_AT_ONCE : BLOCK_QUERIES,
              number = get_global_id(0) * per_item;
    const int origin = area.left / BLOCK_COLUMNS, last = area.right / BLOCK_COLUMNS - 1;
    const int block = origin + number / BLOCK_QUERIES;
    const int2 corner = { min(block, last) * BLOCK_COLUMNS,
                          area.top + reversed_group_row() * BLOCK_ROWS };
    const int2 start = { window_start(search, 0, min(block, last)),
                         window_start(search, 1, corner.y / BLOCK_ROWS) };
    struct stage stage = { 0 };
    if (SCHEDULE_GPU) {
        const int first_block = origin + get_group_id(0) * GPU_BLOCKS;
        stage.left = window_start(search, 0, first_block);
        stage.width = window_start(search, 0, min(first_block + GPU_BLOCKS - 1, last)) +
                      search.window[0] - stage.left;
    }
    for (int y = 0; y < (BLOCK_ROWS + 1) * CELL_SIDE; y++) { /* for the block after the next */
        __global const float *row =
            AT(queries, (corner.x + 2 * BLOCK_COLUMNS) * CELL_SIDE, (corner.y - 1) * CELL_SIDE + y);
        fetch_ahead(row + 8);
        fetch_ahead(row + 24);
    }
    for (int done = 0; done < per_item; done += QUERIES_AT_ONCE) {
        const int first = number % BLOCK_QUERIES + done;
        struct descriptor descriptors[QUERY_VECTORS];
        ints keys[QUERY_VECTORS][MATCHES];
        UNROLL
        for (int v = 0; v < QUERY_VECTORS; v++)
            describe_queries(&descriptors[v], arena, queries, corner, first + v * LANES);
        search_window(keys, descriptors, arena, records, staged, &stage, start, search.window[0],
                      search.window[1]);
        UNROLL
        for (int v = 0; v < QUERY_VECTORS; v++)
            if (block <= last)
                write_matches(arena, matches, records, values, &search, &descriptors[v], keys[v],
                              start, corner, first + v * LANES);
    }
}
