/* dictionary.cl: the record of every patch of a plane.
 *
 * A candidate has the signed code c = 126 t, and a query the unsigned code q = 63 t + 64. Their key
 *
 *     (q . c << 17) + tag,    tag = -(128 sum c + sum c^2 / 2) << 16 | y % 256 << 8 | x % 256,
 *
 * rises as their distance falls, and its low half settles ties and says where the candidate is. */

INLINE_ON_GPU void record_patches(__global float *pool, struct plane records, struct plane guide,
                                  int x, int y)
{
    floats columns[PATCH_SIDE][PATCH_SIDE];
    UNROLL
    for (int i = 0; i < PATCH_SIDE * PATCH_SIDE; i++)
        columns[i % PATCH_SIDE][i / PATCH_SIDE] =
            LANES_AT(guide, x + i % PATCH_SIDE, y + i / PATCH_SIDE);
    struct description description;
    describe(&description, columns);
    ints words[RECORD_WORDS] = { 0 };
    pack_terms(words, description.terms, CODE_UNIT, 0);
    floats penalty = 0;
    UNROLL
    for (int i = 0; i < TERMS; i++) {
        const floats c = description.terms[i] * CODE_UNIT + 0x1.8p23f - 0x1.8p23f;
        penalty += c * (c + 256);
    }
    words[RECORD_TAG] = as_ints(as_uints(-(to_ints(penalty) >> 1)) << 16) | (y & 255) << 8 |
                        (x + LANE_NUMBERS & 255);
    words[RECORD_CONTRAST] = as_ints(description.contrast);
    words[RECORD_MEAN] = as_ints(description.mean);
#if SCHEDULE_GPU
    *(__global int8 *)record_word(pool, records, x, y, 0) =
        (int8)(words[0], words[1], words[2], words[3], words[4], words[5], words[6], 0);
#else
    UNROLL
    for (int word = 0; word <= RECORD_MEAN; word++)
        INTS_AT(record_word(pool, records, x, y, word)) = words[word];
#endif
}

/* Work-item: along a row of the patches' top left corners. */
__kernel void make_dictionary(__global float *pool, struct area area, struct plane records,
                              struct plane guide)
{
    FOR_PIXELS (area)
        record_patches(pool, records, guide, x, y);
}
