/* estimate.cl: from weighted neighbours to running sums and candidate estimates. */
#include "matrix.cl"
#include "planes.cl"

#define FOR_PATCHES(i)                                                                             \
    UNROLL                                                                                         \
    for (int i = 0; i < PATCHES; i++)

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
INLINE void add_candidate(struct blend *blend, const struct sums *sums, struct matrix own,
                          __global const struct sweep *sweep)
{
    const floats share = quotient(1, 1 + sums->weights); /* of the pixel itself */
    struct matrix mean;
    FOR_ELEMENTS (i)
        mean.at[i] = (sums->matrices.at[i] + own.at[i]) * share;
    floats shrinkage = 0, is_speckle = 1;
    FOR_CHANNELS (i) {
        const floats square = mean.at[i] * mean.at[i];
        const floats variance = (sums->squares[i] + own.at[i] * own.at[i]) * share - square;
        const floats excess = variance - square * sweep->speckle_variance;
        const floats bias = excess > 1e-30f ? quotient(excess, variance) : (floats)0;
        shrinkage = GREATER(bias, shrinkage);
        is_speckle = own.at[i] * sums->weights > sweep->outlier * sums->matrices.at[i] ? (floats)0
                                                                                       : is_speckle;
    }
    const floats rest = (1 - shrinkage) * share;
    const floats looks = quotient(is_speckle, rest * rest * sums->squared_weights +
                                                  (shrinkage + rest) * (shrinkage + rest));
    floats weight = looks, kept = 1;
    UNROLL
    for (int i = 0; i < MOST_SQUARINGS; i++)
        weight *= i < sweep->squarings ? weight : 1;
    if (sweep->squarings < 0) {
        weight = looks > blend->looks ? (floats)1 : (floats)0;
        kept = 1 - weight;
    }
    FOR_ELEMENTS (i)
        blend->matrix.at[i] = kept * blend->matrix.at[i] +
                              weight * ((1 - shrinkage) * mean.at[i] + shrinkage * own.at[i]);
    blend->looks = kept * blend->looks + weight * looks;
    blend->total = kept * blend->total + weight;
}

/* `planes` holds the blend. */
INLINE_ON_GPU void add_ring_candidates(const struct sums sums[PATCHES], SOURCE pixel,
                                       int plane_size, bool is_first,
                                       __global const struct sweep *sweep, __global float *planes)
{
    const struct matrix own = matrix_at(pixel, plane_size);
    struct blend blend = { own, 1, 1 };
    if (!is_first)
        blend = (struct blend){ matrix_at(planes, plane_size),
                                FLOATS_AT(planes + ELEMENTS * plane_size),
                                FLOATS_AT(planes + (ELEMENTS + 1) * plane_size) };
    UNROLL_ON_GPU
    for (int j = 0; j < PATCHES; j++)
        add_candidate(&blend, &sums[j], own, sweep);
    FOR_ELEMENTS (i)
        FLOATS_AT(planes + i * plane_size) = blend.matrix.at[i];
    FLOATS_AT(planes + ELEMENTS * plane_size) = blend.looks;
    FLOATS_AT(planes + (ELEMENTS + 1) * plane_size) = blend.total;
}
