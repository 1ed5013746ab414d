/* dictionary.cl: the record of every patch of a plane.
 *
 * A search compares the first SEARCH_WORDS of the codes. A candidate has its signed code c, and a
 * query the unsigned q = floor(c / 2) + 64, which is 63.75 more than half on average. Their key
 *
 *     (q . c << 17) + tag,    tag = -(sum c (c + 255) / 2) << 16 | y % 256 << 8 | x % 256,
 *
 * rises as their distance falls, and its low half settles ties and says where the candidate is. */
#include "describe.cl"
#include "planes.cl"

INLINE void write_records(__global float *to, const struct shape *shape, int x, int y)
{
    struct descriptor descriptor;
    describe(&descriptor, shape);
    const ints ones[CODE_WORDS] = { 0x01010101, 0x01010101, 0x01010101, 0x01010101 };
    const ints sum = code_product(descriptor.code, ones, SEARCH_WORDS);
    const ints penalty =
        code_product(descriptor.code, descriptor.code, SEARCH_WORDS) + (sum << 8) - sum;
    const ints tag = as_ints(as_uints(-penalty) << 15) | (y & 255) << 8 | (x + LANE_NUMBERS & 255);
    floats vectors[RECORD_WORDS] = { [RECORD_TAG] = as_floats(tag),
                                     [RECORD_CONTRAST] = descriptor.contrast,
                                     [RECORD_MEAN] = descriptor.mean };
    UNROLL
    for (int i = 0; i < CODE_WORDS; i++)
        vectors[RECORD_CODE(i)] = as_floats(descriptor.code[i]);
#if LANES == 1
    *(__global float8 *)to = vload8(0, vectors);
#else
    UNROLL
    for (int i = 0; i < LANES * RECORD_WORDS; i += 16)
        fetch_ahead(to + LANES * RECORD_WORDS + i);
    transpose_records(vectors, false);
    UNROLL
    for (int i = 0; i < RECORD_WORDS; i++)
        FLOATS_AT(to + i * LANES) = vectors[i];
#endif
}

/* Patches above each other share the projections of their rows. The loops are apart so that a CPU
 * overlaps the square roots and divisions of several rows. */
INLINE_ON_GPU void record_column(__global float *arena, const struct plane *records,
                                 const struct plane *guide, int x, int top, int count)
{
    floats rows[DICTIONARY_ROWS + PATCH_SIDE - 1][ORDERS];
    UNROLL_ON_GPU
    for (int y = 0; y < DICTIONARY_ROWS + PATCH_SIDE - 1; y++) {
        __global const float *row = AT(*guide, x, top + LESSER(y, count + PATCH_SIDE - 2));
        floats pixels[PATCH_SIDE];
        fetch_ahead(row + 48);
        UNROLL
        for (int i = 0; i < PATCH_SIDE; i++)
            pixels[i] = FLOATS_AT(row + i);
        project(pixels, rows[y]);
    }
    struct shape shapes[DICTIONARY_ROWS];
    UNROLL_ON_GPU
    for (int y = 0; y < DICTIONARY_ROWS; y++)
        find_shape(&shapes[y], rows + y);
    UNROLL_ON_GPU
    for (int y = 0; y < DICTIONARY_ROWS; y++)
        if (y < count)
            write_records(arena + RECORD_INDEX(*records, x, top + y), &shapes[y], x, top + y);
}

/* `area` holds the patches' top left corners. */
__kernel void make_dictionary(__global float *arena, struct area area, struct plane records,
                              struct plane guide)
{
    const int columns = SCHEDULE_GPU ? 1 : CPU_DICTIONARY_COLUMNS;
    const int left = area.left + get_global_id(0) * columns,
              top = area.top + get_global_id(1) * DICTIONARY_ROWS;
    for (int x = left; x < min(left + columns, area.right); x += LANES)
        record_column(arena, &records, &guide, x, top,
                      min(area.bottom - top, (int)DICTIONARY_ROWS));
}
