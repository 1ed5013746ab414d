/* ridge.cl: a filter that learns each group's own transforms.
 *
 * With a patch in each row of the pilot X and of the noisy Y, each less its mean, the estimate is
 *
 *     (I - m (X X' + m I)^-1)  Y  (I - n (X' X + n I)^-1).
 *
 * The left factor mixes patches as would best restore the pilot from noise (NL-Ridge, by
 * Herbreteau and Kervrann), and the right one does so for pixels (as NL-Bayes does). Together they
 * keep only the noise that lies in the signal's rows and its columns at once, like low-rank
 * shrinkage, with no singular values to find. A group has 64 patches, so all matrices are square.
 *
 * Work-group: one group at a time. */
#include "matches.cl"
#include "matrix.cl"
#include "patches.cl"

#define PIXEL_SHARE 0.11f /* n / m */

/* Holds a patch in each row, less the mean of all. */
INLINE_ON_GPU float fetch_centred(held_matrix held, __global const float *image, int2 pitches,
                                  SHARED const int *corners, SHARED float *totals)
{
    LOCAL_BARRIER();
    FOR_COLUMNS (p, 0) {
        floats total = 0;
        UNROLL
        for (int k = 0; k < SIDE; k++) {
            HELD(held, k, p) = load_part(image + corners[k], p, pitches);
            total += HELD(held, k, p);
        }
        *(SHARED floats *)&totals[p] = total;
    }
    LOCAL_BARRIER();
    const float16 sixteen =
        vload16(0, totals) + vload16(1, totals) + vload16(2, totals) + vload16(3, totals);
    const float4 four = sixteen.lo.lo + sixteen.lo.hi + sixteen.hi.lo + sixteen.hi.hi;
    const float mean = (four.x + four.y + four.z + four.w) / (SIDE * SIDE);
    FOR_COLUMNS (p, 0) {
        UNROLL_ON_GPU
        for (int k = 0; k < SIDE; k++)
            HELD(held, k, p) -= mean;
    }
    return mean;
}

__kernel void filter(FILTER_PARAMETERS)
{
    SHARED float work[SIDE][ROW] __attribute__((aligned(64)));
    SHARED float u[ROW_START(SIDE - 1) + SIDE] __attribute__((aligned(64)));
    SHARED float totals[SIDE] __attribute__((aligned(64))), inverses[SIDE];
    SHARED int corners[SIDE];
    const int2 pitches = PITCHES(planes);
    const float m = SIDE * filtering.scale, n = PIXEL_SHARE * m;
    FOR_EACH_REFERENCE (column, row, filtering, 1) {
        for (int k = get_local_id(0); k < SIDE; k += get_local_size(0))
            corners[k] = corner_of(matches, planes, filtering, column, row, k);
        held_matrix held, noise;

        /* The right factor, on the transposed group. */
        fetch_centred(held, pilot, pitches, corners, totals);
        FOR_COLUMNS (p, 0) {
            UNROLL_ON_GPU
            for (int k = 0; k < SIDE; k++)
                AT(work, k, p) = HELD(held, k, p);
        }
        LOCAL_BARRIER();
        factor(u, inverses, work, n);
        const float mean = fetch_centred(noise, noisy, pitches, corners, totals);
        store_transposed(work, noise);
        FOR_COLUMNS (k, 0) {
            solve(work, k, u, inverses);
            UNROLL_ON_GPU
            for (int p = 0; p < SIDE; p++)
                HELD(noise, p, k) = n * AT(work, p, k);
        }

        /* The left factor, on what the right one left. */
        store_transposed(work, held);
        const float kept = factor(u, inverses, work, m);
        const int weight = (int)(filtering.full_weight / (1 + SIDE * kept)) + 1;
        store_transposed(work, noise);
        FOR_COLUMNS (p, 0) {
            const floats window = window_of_part(p) * (float)weight;
            UNROLL_ON_GPU
            for (int k = 0; k < SIDE; k++) {
                HELD(noise, k, p) = AT(work, k, p);
                AT(work, k, p) =
                    load_part(noisy + corners[k], p, pitches) - mean - HELD(noise, k, p);
            }
            solve(work, p, u, inverses);
            UNROLL_ON_GPU
            for (int k = 0; k < SIDE; k++)
                add_to_part(sums + corners[k], p, pitches,
                            (HELD(noise, k, p) + m * AT(work, k, p)) * window);
        }
        for (int k = get_local_id(0); k < SIDE; k += get_local_size(0))
            add_to_pixel(weights + last_pixel(corners[k], planes.pitch), weight);
    }
}
