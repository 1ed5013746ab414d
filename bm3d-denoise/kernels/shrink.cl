/* shrink.cl: tell the noise in a group from its signal.
 *
 * A slice is one patch of a group after the transform along the group; here a lane is one
 * slice. What comes out is the part that shrinkage removes. Unlike the signal it is of the size of
 * the noise whatever the brightness, so it can be summed in fixed point. */
#include "patch_transform.cl"
#include "reciprocal.cl"

/* One work-item a coefficient: its variance is the noise's autocorrelation summed over all pairs
 * of pixels of its basis function. Noise is independent from one slice of a volume to the next. */
__kernel void measure_spectrum(__global const struct channel *channels, int sample,
                               struct filtering filtering, __global struct spectrum *spectrum)
{
    __global const float *correlation = channels[sample].correlation;
    const int i = get_global_id(0), v = DOWN(i), u = ACROSS(i);
    float down[PATCH], across[PATCH];
    for (int x = 0; x < PATCH_SIDE; x++) {
        floats impulse[PATCH];
        for (int j = 0; j < PATCH; j++)
            impulse[j] = j == x ? 1.0f : 0.0f;
        forward_side(impulse);
        down[x] = LANE(float, impulse[v], 0);
        across[x] = LANE(float, impulse[u], 0);
    }
    float down_at_lag[CORRELATION_LAGS] = { 0 }, across_at_lag[CORRELATION_LAGS] = { 0 };
    for (int a = 0; a < PATCH_SIDE; a++) {
        for (int b = 0; b < PATCH_SIDE; b++) {
            down_at_lag[PATCH - 1 + a - b] += down[a] * down[b];
            across_at_lag[PATCH - 1 + a - b] += across[a] * across[b];
        }
    }
    float variance = 0;
    for (int dy = 0; dy < CORRELATION_LAGS; dy++)
        for (int dx = 0; dx < CORRELATION_LAGS; dx++)
            variance +=
                correlation[dy * CORRELATION_LAGS + dx] * down_at_lag[dy] * across_at_lag[dx];
    const float white = coefficient_energy(i), through = CUBES ? frequency_of(THROUGH(i)) : 0;
    variance = GREATER(variance * (CUBES ? basis_energy(THROUGH(i)) : 1), 1e-4f * white);
    const float frequency = sqrt(frequency_of(v) * frequency_of(v) +
                                 frequency_of(u) * frequency_of(u) + through * through);
    const float rise = 1 + filtering.tilt * frequency;
    spectrum->limit[i] = filtering.scale * rise * rise * variance;
    spectrum->variance[i] = variance / white;
}

/* The share of a coefficient that is noise: Wiener's, from the pilot, or all or nothing. */
INLINE floats noise_share(floats pilot, floats limit, bool is_wiener)
{
    if (is_wiener)
        return quotient(limit, pilot * pilot + limit);
    return pilot * pilot > limit ? (floats)0 : (floats)1;
}

INLINE void transform_column(floats column[PATCH], const floats slices[PATCH_AREA], int u)
{
    UNROLL
    for (int v = 0; v < PATCH; v++)
        column[v] = slices[v * PATCH + u];
    forward_column(column, u);
}

INLINE void invert_column(floats slices[PATCH_AREA], floats column[PATCH], int u)
{
    inverse_column(column, u);
    UNROLL
    for (int v = 0; v < PATCH; v++)
        slices[v * PATCH + u] = column[v];
}

/* Leaves the noise in column u of the coefficients of slices k, and adds the variance of the noise
 * that stays to `residual`. The group's mean is never touched, so that the result does not depend
 * on where zero is. */
INLINE floats shrink_column(floats column[PATCH], const floats pilot[PATCH], int u, ints k,
                            struct filtering filtering, __global const struct spectrum *spectrum,
                            bool is_wiener, floats residual)
{
    const floats energy =
        to_floats(SLICE_ENERGY(k)) * (k == 0         ? (floats)filtering.sum_scale
                                      : (k & 1) != 0 ? (floats)filtering.pair_scale
                                                     : (floats)1);
    UNROLL
    for (int v = 0; v < PATCH; v++) {
        const int i = v * PATCH + u;
        floats share =
            noise_share(is_wiener ? pilot[v] : column[v], spectrum->limit[i] * energy, is_wiener);
        if (i == 0)
            share = k == 0 ? (floats)0 : share;
        const floats kept = 1 - share;
        residual += (is_wiener ? kept * kept : kept) * spectrum->variance[i];
        column[v] *= share * coefficient_scale(i);
    }
    return residual;
}

#if !STREAMS
/* Takes slices k whose runs are transformed, and leaves the noise of `noisy` in that same form.
 * Returns the variance of the noise that stays. */
INLINE_ON_GPU floats extract_noise(floats noisy[PATCH_AREA], const floats pilot[PATCH_AREA], ints k,
                                   struct filtering filtering,
                                   __global const struct spectrum *restrict spectrum)
{
    floats residual = 0;
    UNROLL
    for (int u = 0; u < PATCH; u++) {
        floats column[PATCH], pilot_values[PATCH];
        transform_column(column, noisy, u);
        transform_column(pilot_values, pilot, u);
        residual = shrink_column(column, pilot_values, u, k, filtering, spectrum, WIENER, residual);
        invert_column(noisy, column, u);
    }
    return residual;
}
#endif

INLINE float sum_of_group(const float values[GROUP])
{
    float sums[4] = { 0 };
    UNROLL
    for (int k = 0; k < GROUP; k++)
        sums[k % 4] += values[k];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* A group counts inversely to the variance, or else the deviation, of the noise left in it. The
 * mean's is the least possible. */
INLINE int group_weight(float residual, __global const struct spectrum *spectrum,
                        struct filtering filtering)
{
    const float share = ratio(spectrum->variance[0], residual);
    return (int)(filtering.full_weight * (filtering.weighs_variance ? share : sqrt(share))) + 1;
}
