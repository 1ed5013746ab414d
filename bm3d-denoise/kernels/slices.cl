/* slices.cl: between a batch of groups and their slices, where lanes are vectors.
 *
 * Along the group a vector is a part of a patch; within slices it is one pixel of LANES slices;
 * transposes lead from one to the other. */
#include "patch_transform.cl"
#include "patches.cl"

#if !SCHEDULE_GPU

#define BATCH GREATER(GROUP, LANES) /* slices */

INLINE_ON_GPU void gather(floats (*restrict slices)[PATCH_AREA], __global const float *image,
                          int2 pitches, const int *restrict corners)
{
    for (int first = 0; first < PATCH_AREA; first += LANES) {
        floats v[BATCH];
        UNROLL
        for (int i = 0; i < BATCH; i++)
            v[i] = load_part(image + corners[i], first, pitches);
        UNROLL
        for (int i = 0; i < BATCH; i += GROUP)
            forward_group(v + i);
        UNROLL
        for (int i = 0; i < BATCH; i += LANES) {
            transpose(v + i);
            UNROLL
            for (int j = 0; j < LANES; j += PATCH)
                forward_run(v + i + j);
            UNROLL
            for (int j = 0; j < LANES; j++)
                slices[i / LANES][first + j] = v[i + j];
        }
    }
}

/* The part from pixel `first` of every slice, with its runs no longer transformed. */
INLINE void invert_rows(floats v[BATCH], floats (*slices)[PATCH_AREA], int first)
{
    UNROLL
    for (int i = 0; i < BATCH; i += LANES) {
        UNROLL
        for (int j = 0; j < LANES; j++)
            v[i + j] = slices[i / LANES][first + j];
        UNROLL
        for (int j = 0; j < LANES; j += PATCH)
            inverse_run(v + i + j);
        transpose(v + i);
    }
}
#endif
