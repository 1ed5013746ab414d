/* filter_gpu.cl: the schedule of collaborative filtering on a GPU.
 *
 * Work-group: 64 slices, which is 64 / GROUP references of a row. Along the group, item i is pixel
 * i of every patch, so that neighbours touch neighbouring addresses; within slices it is slice i,
 * whole, in registers. Local memory leads from one to the other, with rows of 65 so that neither
 * way meets a bank conflict. */
#include "matches.cl"
#include "patches.cl"
#include "shrink.cl"
#include "transforms.cl"

#if SCHEDULE_GPU

#define BATCH PATCH_AREA
#define EXCHANGE_PITCH (PATCH_AREA + 1)

INLINE void gather(float slice[PATCH_AREA], __global const float *restrict pixel,
                   __local const int *corners, __local float *exchange, int item)
{
    UNROLL
    for (int i = 0; i < BATCH; i += GROUP) {
        float v[GROUP];
        UNROLL
        for (int k = 0; k < GROUP; k++)
            v[k] = pixel[corners[i + k]];
        forward_group(v);
        UNROLL
        for (int k = 0; k < GROUP; k++)
            exchange[(i + k) * EXCHANGE_PITCH + item] = v[k];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL
    for (int i = 0; i < PATCH_AREA; i++)
        slice[i] = exchange[item * EXCHANGE_PITCH + i];
    UNROLL
    for (int i = 0; i < PATCH_AREA; i += PATCH)
        forward_run(slice + i);
}

__kernel __attribute__((reqd_work_group_size(BATCH, 1, 1))) void filter(FILTER_PARAMETERS)
{
    __local float exchange[BATCH * EXCHANGE_PITCH];
    __local float residual[BATCH] __attribute__((aligned(16)));
    __local int corners[BATCH] __attribute__((aligned(16)));
    const int item = get_local_id(0), column = get_group_id(0) * (BATCH / GROUP);
    const int pixel = pixel_offset(item, PITCHES(planes));
    corners[item] = corner_of(matches, planes, filtering, column + item / GROUP,
                              GROUP_ROW(filtering), item % GROUP);
    barrier(CLK_LOCAL_MEM_FENCE);

    float slice[PATCH_AREA], pilot_values[PATCH_AREA];
#if WIENER
    gather(pilot_values, pilot + pixel, corners, exchange, item);
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    gather(slice, noisy + pixel, corners, exchange, item);
    residual[item] =
        extract_noise(slice, WIENER ? pilot_values : slice, item % GROUP, filtering, spectrum);
    UNROLL
    for (int i = 0; i < PATCH_AREA; i += PATCH)
        inverse_run(slice + i);
    UNROLL
    for (int i = 0; i < PATCH_AREA; i++)
        exchange[item * EXCHANGE_PITCH + i] = slice[i];
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int g = 0; g < LESSER(BATCH / GROUP, filtering.references.columns - column); g++) {
        float v[GROUP], shares[GROUP];
        UNROLL
        for (int k = 0; k < GROUP; k++) {
            v[k] = exchange[(g * GROUP + k) * EXCHANGE_PITCH + item];
            shares[k] = residual[g * GROUP + k];
        }
        const int weight = group_weight(sum_of_group(shares), spectrum, filtering);
        const float window = window_of_part(item) * weight;
        inverse_group(v);
        UNROLL
        for (int k = 0; k < GROUP; k++)
            add_to_part(sums + pixel + corners[g * GROUP + k], 0, PITCHES(planes), v[k] * window);
        if (item / GROUP == g)
            add_to_pixel(weights + last_pixel(corners[item], planes.pitch), weight);
    }
}
#endif
