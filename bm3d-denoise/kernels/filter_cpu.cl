/* filter_cpu.cl: the schedule of collaborative filtering on a CPU. A work-item filters a batch
 * of groups at a time. */
#include "matches.cl"
#include "patches.cl"
#include "shrink.cl"
#include "slices.cl"
#include "transforms.cl"

#if !SCHEDULE_GPU

INLINE_ON_GPU void scatter(floats (*restrict slices)[PATCH_AREA], __global int *sums, int2 pitches,
                           const int *restrict corners, const int weights[BATCH / GROUP])
{
    for (int first = 0; first < PATCH_AREA; first += LANES) {
        floats v[BATCH];
        invert_rows(v, slices, first);
        UNROLL
        for (int i = 0; i < BATCH; i += GROUP) {
            const floats window = window_of_part(first) * (float)weights[i / GROUP];
            inverse_group(v + i);
            UNROLL
            for (int k = i; k < i + GROUP; k++)
                add_to_part(sums + corners[k], first, pitches, v[k] * window);
        }
    }
}

__kernel void filter(FILTER_PARAMETERS)
{
    FOR_EACH_REFERENCE (column, row, filtering, BATCH / GROUP) {
        int corners[BATCH], weight[BATCH / GROUP];
        UNROLL
        for (int i = 0; i < BATCH; i++)
            corners[i] = corner_of(matches, planes, filtering, column + i / GROUP, row, i % GROUP);
        floats slices[BATCH / LANES][PATCH_AREA], pilots[BATCH / LANES][PATCH_AREA];
        gather(slices, noisy, PITCHES(planes), corners);
        if (WIENER)
            gather(pilots, pilot, PITCHES(planes), corners);
        floats residual[BATCH / LANES];
        UNROLL_ON_GPU
        for (int i = 0; i < BATCH / LANES; i++)
            residual[i] = extract_noise(slices[i], WIENER ? pilots[i] : slices[i],
                                        (i * LANES + LANE_NUMBERS) % GROUP, filtering, spectrum);
        UNROLL
        for (int g = 0; g < BATCH / GROUP; g++) {
            const float sum = sum_of_group(&LANE(float, residual, g *GROUP));
            weight[g] = column + g < right ? group_weight(sum, spectrum, filtering) : 0;
        }
        scatter(slices, sums, PITCHES(planes), corners, weight);
        UNROLL
        for (int i = 0; i < BATCH; i++)
            add_to_pixel(weights + last_pixel(corners[i], planes.pitch), weight[i / GROUP]);
    }
}
#endif
