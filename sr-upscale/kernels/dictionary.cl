/* dictionary.cl: the record of every patch of a plane.
 *
 * A candidate has the signed code c = 126 t, and a query the unsigned code q = 63 t + 64. Their key
 *
 *     (q . c << 17) + tag,    tag = -(128 sum c + sum c^2 / 2) << 16 | y % 256 << 8 | x % 256,
 *
 * rises as their distance falls, and its low half settles ties and says where the candidate is. */
#include "describe.cl"
#include "planes.cl"

INLINE_ON_GPU void record_patches(__global float *arena, struct plane records, struct plane guide,
                                  int x, int y)
{
    floats columns[PATCH_SIDE][PATCH_SIDE];
    UNROLL
    for (int i = 0; i < PATCH_SIDE * PATCH_SIDE; i++)
        columns[i % PATCH_SIDE][i / PATCH_SIDE] =
            LANES_AT(guide, x + i % PATCH_SIDE, y + i / PATCH_SIDE);
    struct descriptor descriptor;
    describe(&descriptor, columns);
    ints code[CODE_WORDS];
    pack_terms(code, descriptor.terms, CODE_UNIT, 0);
    floats penalty = 0;
    UNROLL
    for (int i = 0; i < TERMS; i++) {
        const floats c = descriptor.terms[i] * CODE_UNIT + 0x1.8p23f - 0x1.8p23f;
        penalty += c * (c + 256);
    }
    const ints tag = as_ints(as_uints(-(to_ints(penalty) >> 1)) << 16) | (y & 255) << 8 |
                     (x + LANE_NUMBERS & 255);
    floats vectors[RECORD_WORDS] = { as_floats(code[0]),
                                     as_floats(code[1]),
                                     as_floats(code[2]),
                                     as_floats(code[3]),
                                     [RECORD_TAG] = as_floats(tag),
                                     [RECORD_CONTRAST] = descriptor.contrast,
                                     [RECORD_MEAN] = descriptor.mean };
    __global float *to = arena + RECORD_INDEX(records, x, y);
#if LANES == 1
    *(__global float8 *)to = vload8(0, vectors);
#else
    transpose_records(vectors, false);
    UNROLL
    for (int i = 0; i < RECORD_WORDS; i++)
        FLOATS_AT(to + i * LANES) = vectors[i];
#endif
}

/* Work-item: along a row of the patches' top left corners. */
__kernel void make_dictionary(__global float *arena, struct area area, struct plane records,
                              struct plane guide)
{
    FOR_PIXELS (area)
        record_patches(arena, records, guide, x, y);
}
