/* butterflies.cl: how a CPU makes the sums of transform.cl. A lane takes a column, and the basis's
 * symmetries save two thirds of the products. */

/* The odd frequencies of a transform of 2 * count samples. The matrix is its own transpose. */
INLINE wides odd_sum(const wides *values, int count, int k)
{
    wides sum = 0;
    UNROLL
    for (int i = 0; i < SQUARE / 2; i++)
        if (i < count)
            sum +=
                values[i] * (wide)cosines[(2 * i + 1) * (2 * k + 1) * (SQUARE / 2 / count) & 127];
    return sum;
}

/* The even frequencies are a transform of half the length, of the samples folded in two. */
INLINE void forward_butterflies(wides out[SQUARE], wides in[SQUARE], int length)
{
    UNROLL
    for (int count = SQUARE / 2; count > 0; count /= 2) {
        if (count >= length)
            continue;
        wides odd[SQUARE / 2];
        UNROLL
        for (int i = 0; i < count; i++) {
            odd[i] = in[i] - in[2 * count - 1 - i];
            in[i] += in[2 * count - 1 - i];
        }
        UNROLL
        for (int k = 0; k < count; k++)
            out[(2 * k + 1) * (length / 2 / count)] = odd_sum(odd, count, k);
    }
    out[0] = in[0] * basis(0, 0, 0);
}

INLINE void inverse_butterflies(wides out[SQUARE], const wides in[SQUARE], int length)
{
    out[0] = in[0] * basis(0, 0, 0);
    UNROLL
    for (int count = 1; count < SQUARE; count *= 2) {
        if (count >= length)
            continue;
        wides odd[SQUARE / 2];
        UNROLL
        for (int k = 0; k < count; k++)
            odd[k] = in[(2 * k + 1) * (length / 2 / count)];
        UNROLL
        for (int i = 0; i < count; i++) {
            const wides part = odd_sum(odd, count, i);
            out[2 * count - 1 - i] = out[i] - part;
            out[i] += part;
        }
    }
}

/* Transforms `length` rows. Lanes that are not wanted keep what `to` had. */
INLINE void transform_strip(int *to, const int *from, int length, bool is_inverse, int shift,
                            ints is_wanted)
{
    wides in[SQUARE], out[SQUARE];
    UNROLL
    for (int i = 0; i < SQUARE; i++)
        if (i < length)
            in[i] = TO_LANES(wide, SHARED_LANES(from + i * PITCH));
    if (is_inverse)
        inverse_butterflies(out, in, length);
    else
        forward_butterflies(out, in, length);
    UNROLL
    for (int i = 0; i < SQUARE; i++)
        if (i < length)
            SHARED_LANES(to + i * PITCH) =
                is_wanted ? TO_LANES(int, (out[i] + (1 << (shift - 1))) >> shift)
                          : SHARED_LANES(to + i * PITCH);
}

INLINE void transform_columns(int *to, const int *from, int size, bool is_inverse, int shift,
                              const int *units)
{
    for (int i = 0; i < GROUPS * CELLS_ACROSS >> size; i++) {
        const int row = i / GROUPS << size, column = i % GROUPS * LANES;
        const ints is_wanted =
            units ? SHARED_LANES(units + row * SQUARE + column) == unit_of(size) : (ints)-1;
        const int at = row * CELL * PITCH + column;
        if (!any_lane(is_wanted))
            continue;
        UNROLL
        for (int each = 0; each < SIZES; each++)
            if (each == size)
                transform_strip(to + at, from + at, CELL << each, is_inverse, shift, is_wanted);
    }
}

/* These two are each compiled once. */
INLINE_ON_GPU void forward_columns(int *to, const int *from, int size, int shift, const int *units)
{
    transform_columns(to, from, size, false, shift, units);
}

INLINE_ON_GPU void inverse_columns(int *to, const int *from, int size, int shift, const int *units)
{
    transform_columns(to, from, size, true, shift, units);
}

INLINE_ON_GPU void transpose_square(int *to, const int *from)
{
    for (int i = 0; i < GROUPS * GROUPS; i++) {
        const int x = i % GROUPS * LANES, y = i / GROUPS * LANES;
        floats rows[LANES];
        UNROLL
        for (int k = 0; k < LANES; k++)
            rows[k] = as_floats(SHARED_LANES(from + (y + k) * PITCH + x));
        transpose(rows);
        UNROLL
        for (int k = 0; k < LANES; k++)
            SHARED_LANES(to + (x + k) * PITCH + y) = as_ints(rows[k]);
    }
}

INLINE void transform_square(int *to, int *scratch, const int *from, bool is_inverse,
                             const struct unit_map *map, int only_size)
{
    for (int i = 0; map && i < SQUARE * GROUPS; i++)
        SHARED_LANES(scratch + i * LANES) = 0;
    UNROLL
    for (int pass = 0; pass < 2; pass++) {
        int *results = pass ? to : scratch;
        NO_UNROLL
        for (int size = map ? 0 : only_size; size <= (map ? SIZES - 1 : only_size); size++) {
            const int shift = pass_shift(is_inverse, pass, size);
            const int *units = units_for(map, is_inverse, pass);
            if (is_inverse)
                inverse_columns(results, pass ? to : from, size, shift, units);
            else
                forward_columns(results, pass ? to : from, size, shift, units);
        }
        if (pass == 0)
            transpose_square(to, scratch);
    }
}
