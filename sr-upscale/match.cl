/* match.cl: find and weigh KEPT patches of a dictionary for each query.
 *
 * A lane is a query, and all the queries of a block meet the same candidate at once, so a
 * comparison is four dot products, a multiply-add and a maximum. Nothing is sorted: the window's
 * candidates are dealt into KEPT interleaved classes, and the best of each class is kept. */

/* Vectors of queries that share each load of a candidate. */
#ifndef TOGETHER
#define TOGETHER (LANES == 8 ? 1 : 2)
#endif
#define SHARE (TOGETHER * LANES)

INLINE int class_of(int x, int y)
{
    return KEPT <= 2   ? (x + y) % KEPT
           : KEPT == 4 ? x % 2 + y % 2 * 2
           : KEPT == 8 ? (x + y / 2 * 2) % 4 + y % 2 * 4
                       : x + 4 * y;
}

/* Queries `first` onward of the block whose first cell is `corner`. */
INLINE_ON_GPU void describe_queries(struct description *description, __global float *pool,
                                    struct plane queries, int2 corner, int first)
{
    floats columns[PATCH_SIDE][PATCH_SIDE];
    __global const float *patch = AT(queries, (corner.x + first % BLOCK_COLUMNS - 1) * CELL_SIDE,
                                     (corner.y + first / BLOCK_COLUMNS - 1) * CELL_SIDE);
    UNROLL
    for (int i = 0; i < PATCH_SIDE * PATCH_SIDE; i++) {
        __global const float *pixel = patch + i / PATCH_SIDE * queries.pitch + i % PATCH_SIDE;
#if LANES == 1
        columns[i % PATCH_SIDE][i / PATCH_SIDE] = *pixel;
#else
#define EVERY_THIRD(at) (float8)(vload16(0, at).s0369, vload16(0, (at) + 12).s0369)
#if LANES == 8
        columns[i % PATCH_SIDE][i / PATCH_SIDE] = EVERY_THIRD(pixel);
#else
        columns[i % PATCH_SIDE][i / PATCH_SIDE] =
            (float16)(EVERY_THIRD(pixel), EVERY_THIRD(pixel + CELL_SIDE * queries.pitch));
#endif
#endif
    }
    describe(description, columns);
}

INLINE_ON_GPU void search_window(ints keys[TOGETHER][KEPT],
                                 const struct description descriptions[TOGETHER],
                                 __global float *pool, struct plane records, int2 start, int width,
                                 int height)
{
    ints codes[TOGETHER][CODE_WORDS], best[TOGETHER][KEPT];
    UNROLL
    for (int v = 0; v < TOGETHER; v++) {
        pack_terms(codes[v], descriptions[v].terms, CODE_UNIT / 2, 64);
        UNROLL
        for (int k = 0; k < KEPT; k++)
            best[v][k] = INT_MIN;
    }
    const int next = SCHEDULE_GPU ? RECORD_WORDS : 1, next_word = SCHEDULE_GPU ? 1 : records.pitch;
    for (int top = 0; top < height; top += WINDOW_UNIT) {
        UNROLL
        for (int y = 0; y < WINDOW_UNIT; y++) {
            __global const int *record = record_word(pool, records, start.x, start.y + top + y, 0);
            for (int left = 0; left < width; left += WINDOW_UNIT) {
                UNROLL
                for (int x = 0; x < WINDOW_UNIT; x++, record += next) {
#if SCHEDULE_GPU
                    const int4 words = *(__global const int4 *)record;
#else
                    const int4 words = { record[0], record[next_word], record[2 * next_word],
                                         record[3 * next_word] };
#endif
                    const ints candidate[CODE_WORDS] = { words.x, words.y, words.z, words.w };
                    const uint tag = record[RECORD_TAG * next_word];
                    UNROLL
                    for (int v = 0; v < TOGETHER; v++) {
                        const ints dot =
                            add_dot8(add_dot8(0, codes[v], candidate), codes[v] + 2, candidate + 2);
                        const ints key = as_ints((as_uints(dot) << 17) + tag);
                        best[v][class_of(x, y)] = GREATER(best[v][class_of(x, y)], key);
                    }
                }
            }
        }
    }
    UNROLL
    for (int i = 0; i < TOGETHER * KEPT; i++)
        keys[i / KEPT][i % KEPT] = best[i / KEPT][i % KEPT];
}

INLINE void fetch_records(ints words[RECORD_WORDS], __global float *pool, struct plane records,
                          ints x, ints y)
{
#if SCHEDULE_GPU
    const int8 record = *(__global const int8 *)record_word(pool, records, x, y, 0);
    const int all[] = {
        record.s0, record.s1, record.s2, record.s3, record.s4, record.s5, record.s6
    };
    UNROLL
    for (int word = 0; word <= RECORD_MEAN; word++)
        words[word] = all[word];
#else
    for (int lane = 0; lane < LANES; lane++) {
        __global const int *record =
            record_word(pool, records, LANE(int, x, lane), LANE(int, y, lane), 0);
        UNROLL
        for (int word = 0; word <= RECORD_MEAN; word++) {
            if (word != RECORD_TAG)
                LANE(int, words[word], lane) = record[word * records.pitch];
        }
    }
#endif
}

INLINE_ON_GPU void write_matches(__global float *pool, struct plane matches, struct plane records,
                                 struct plane values, const struct search *search,
                                 const struct description *query, const ints keys[KEPT], int2 start,
                                 int2 corner, int first)
{
    ints found[KEPT][RECORD_WORDS], places[KEPT + 1];
    UNROLL_ON_GPU
    for (int k = 0; k < KEPT; k++) {
        const ints x = start.x + (keys[k] - start.x & 255),
                   y = start.y + ((keys[k] >> 8) - start.y & 255);
        fetch_records(found[k], pool, records, x, y);
        places[k] = values.offset + (y - values.top) * values.pitch + x - values.left;
    }
    floats gains[KEPT + 1];
    weigh(gains, query, found, *search);
    floats shift = query->mean;
    UNROLL
    for (int k = 0; k < KEPT; k++)
        shift -= gains[k] * as_floats(found[k][RECORD_MEAN]);
    places[KEPT] = 0;
    gains[KEPT] = search->replaces ? shift : 0;
    for (int lane = 0; lane < LANES; lane++) {
        __global float2 *to =
            matches_at(pool, matches, KEPT, corner.x + (first + lane) % BLOCK_COLUMNS,
                       corner.y + (first + lane) / BLOCK_COLUMNS);
        UNROLL
        for (int k = 0; k <= KEPT; k++)
            to[k] = (float2)(as_float(LANE(int, places[k], lane)), LANE(float, gains[k], lane));
    }
}

/* Work-item: SHARE queries on a GPU and a block on a CPU, along a row of blocks. `area` is in
 * cells, and holds whole blocks. The matches point into `values`. */
__kernel void match(__global float *pool, struct area area, struct plane matches,
                    struct plane queries, struct plane records, struct plane values,
                    struct search search)
{
    const int per_item = SCHEDULE_GPU ? SHARE : BLOCK_QUERIES, number = get_global_id(0) * per_item;
    const int2 corner = { area.left + number / BLOCK_QUERIES * BLOCK_COLUMNS,
                          area.top + get_global_id(1) * BLOCK_ROWS };
    if (corner.x >= area.right)
        return;
    const int2 start = { window_start(search, 0, corner.x / BLOCK_COLUMNS),
                         window_start(search, 1, corner.y / BLOCK_ROWS) };
    for (int done = 0; done < per_item; done += SHARE) {
        const int first = number % BLOCK_QUERIES + done;
        struct description descriptions[TOGETHER];
        ints keys[TOGETHER][KEPT];
        UNROLL
        for (int v = 0; v < TOGETHER; v++)
            describe_queries(&descriptions[v], pool, queries, corner, first + v * LANES);
        search_window(keys, descriptions, pool, records, start, search.window[0], search.window[1]);
        UNROLL
        for (int v = 0; v < TOGETHER; v++)
            write_matches(pool, matches, records, values, &search, &descriptions[v], keys[v], start,
                          corner, first + v * LANES);
    }
}
