/* distance.cl: squared distances between patches of the guide.
 *
 * A lane is one reference; `x` is lane 0's, and the others follow STEP apart. With codes r of the
 * reference and c of a candidate,
 *
 *     d = sum (r - c)^2 = sum r^2 + sum c (c - 128) - 2 sum c (r - 64),
 *
 * which needs only dot products of an unsigned and a signed byte, four of which fit a short. */

#define COLUMN 16

struct reference {
    ints centred[PATCH][2]; /* r - 64 */
    ints energy;            /* sum r^2 */
};

INLINE_ON_GPU void load_reference(struct reference *reference, __global const int *words,
                                  struct guide guide, int x, int y)
{
    __global const int *left = words + guide_index(guide, x, y),
                       *right = words + guide_index(guide, x + 4, y);
    reference->energy = 0;
    UNROLL
    for (int row = 0; row < PATCH; row++) {
        const ints codes[2] = { INTS_AT(left + row * guide.pitch),
                                INTS_AT(right + row * guide.pitch) };
        UNROLL
        for (int i = 0; i < 2; i++) {
            reference->centred[row][i] = ((codes[i] & 0x7f7f7f7f) + 0x40404040) ^ (int)0x80808080;
            const ints alone[2] = { codes[i], 0 };
            reference->energy = add_dot8(reference->energy, alone, alone);
        }
    }
}

/* The distances to COLUMN candidates, one below the other. They share most of their rows. */
INLINE void measure_column(const struct reference *reference, __global const int *words,
                           struct guide guide, int x, int y, uints distances[COLUMN])
{
    __global const int *left = words + guide_index(guide, x, y),
                       *right = words + guide_index(guide, x + 4, y);
    ints cross[COLUMN], energy_above[COLUMN], energy = 0;
    UNROLL
    for (int row = 0; row < COLUMN + PATCH - 1; row++) {
        const ints codes[2] = { INTS_AT(left + row * guide.pitch),
                                INTS_AT(right + row * guide.pitch) };
        const ints lowered[2] = { codes[0] | (int)0x80808080, codes[1] | (int)0x80808080 };
        if (row < COLUMN) {
            cross[row] = 0;
            energy_above[row] = energy - reference->energy;
        }
        energy = add_dot8(energy, codes, lowered);
        UNROLL
        for (int i = 0; i < PATCH; i++) {
            if (row - i >= 0 && row - i < COLUMN)
                cross[row - i] = add_dot8(cross[row - i], codes, reference->centred[i]);
        }
        const int done = row - (PATCH - 1);
        if (done >= 0)
            distances[done] = as_uints(energy - energy_above[done] - 2 * cross[done]);
    }
}
