/* estimate.cl: from patch distances to weights, running sums and candidate estimates. */

/* Over the neighbours met so far, without the pixel itself. */
struct sums {
    floats weights, squared_weights;
    struct matrix matrices;
    floats squares[CHANNELS]; /* of the diagonal */
};

/* What the candidates of a pixel come to: their weighted sum, or else the best of them. */
struct blend {
    struct matrix matrix;
    floats looks, total;
};

INLINE floats look_up(SOURCE entries, ints index)
{
#if LANES == 1
    return entries[index];
#elif LANES == 16
    return __builtin_ia32_permvarsf512(FLOATS_AT(entries), index);
#elif defined(__AVX2__)
    const floats low = __builtin_ia32_permvarsf256(FLOATS_AT(entries), index);
    const floats high = __builtin_ia32_permvarsf256(FLOATS_AT(entries + 8), index);
    return index << 28 < 0 ? high : low;
#else
    return shuffle2(FLOATS_AT(entries), FLOATS_AT(entries + 8), as_uints(index));
#endif
}

/* The numbers of a table that every pixel needs, which are worth a register each. */
struct scale {
    float peak, below, above;
};

INLINE floats weight_of(ints distance, struct scale scale, __global const struct table *table)
{
    const floats excess = to_floats(distance) - scale.peak;
    floats position = PEAK_KNOT + excess * (excess < 0 ? (floats)scale.below : (floats)scale.above);
    position = GREATER(position, (floats)0);
    position = LESSER(position, (floats)(KNOTS - 1));
    const ints knot = to_ints(position);
    return look_up(table->intercepts, knot) + look_up(table->slopes, knot) * position;
}

INLINE void add_neighbour(struct sums *sums, floats weight, struct matrix neighbour)
{
    sums->weights += weight;
    sums->squared_weights += weight * weight;
    FOR_ELEMENTS (i)
        sums->matrices.at[i] += weight * neighbour.at[i];
    FOR_CHANNELS (i)
        sums->squares[i] += weight * (neighbour.at[i] * neighbour.at[i]);
}

/* The weighted mean, pulled back to the pixel by the share of its variance that speckle does not
 * explain. That alone would halve a bright target that has one dark match, which is why a pixel
 * too bright to be the speckle of its matches gets no candidate from them. */
INLINE void offer(struct blend *blend, const struct sums *sums, struct matrix own,
                  __global const struct sweep *sweep)
{
    const floats share = quotient(1, 1 + sums->weights); /* of the pixel itself */
    struct matrix mean;
    FOR_ELEMENTS (i)
        mean.at[i] = (sums->matrices.at[i] + own.at[i]) * share;
    floats pull = 0, is_speckle = 1;
    FOR_CHANNELS (i) {
        const floats square = mean.at[i] * mean.at[i];
        const floats variance = (sums->squares[i] + own.at[i] * own.at[i]) * share - square;
        const floats excess = variance - square * sweep->speckle_variance;
        const floats bias = excess > 1e-30f ? quotient(excess, variance) : (floats)0;
        pull = GREATER(bias, pull);
        is_speckle = own.at[i] * sums->weights > sweep->outlier * sums->matrices.at[i] ? (floats)0
                                                                                       : is_speckle;
    }
    const floats rest = (1 - pull) * share;
    const floats looks =
        quotient(is_speckle, rest * rest * sums->squared_weights + (pull + rest) * (pull + rest));
    floats weight = looks, kept = 1;
    for (int i = 0; i < sweep->squarings; i++)
        weight *= weight;
    if (sweep->squarings < 0) {
        weight = looks > blend->looks ? (floats)1 : (floats)0;
        kept = 1 - weight;
    }
    FOR_ELEMENTS (i)
        blend->matrix.at[i] =
            kept * blend->matrix.at[i] + weight * ((1 - pull) * mean.at[i] + pull * own.at[i]);
    blend->looks = kept * blend->looks + weight * looks;
    blend->total = kept * blend->total + weight;
}
