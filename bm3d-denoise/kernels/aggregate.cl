/* aggregate.cl: how the groups' estimates of the noise are summed and become an image.
 *
 * Each patch adds weight * window * noise to `sums`, as integers, so that the order of the
 * additions does not show. It adds its weight once, at its last pixel, and the window is applied
 * to the weights afterwards. */
#include "patches.cl"
#include "reciprocal.cl"

/* Work-item: along a row, spare ones too; dimension 2 is the plane. */
__kernel void clear_sums(__global int *sums, __global int *weights, struct planes planes)
{
    const int row = get_global_id(2) * planes.size + get_global_id(1) * planes.pitch;
    ALONG_ROW (x, planes.pitch, LANES) {
        INTS_AT(sums + row + x) = 0;
        INTS_AT(weights + row + x) = 0;
    }
}

/* The weights of the patches that cover a pixel and start in its plane, under their windows. */
INLINE floats covering_weight(__global const int *weights, int pitch)
{
    floats weight = 0;
    UNROLL
    for (int i = 0; i < PATCH_SIDE / 2; i++) {
        __global const int *above = weights + i * pitch;
        __global const int *below = weights + (PATCH_SIDE - 1 - i) * pitch;
        UNROLL
        for (int j = 0; j < PATCH_SIDE / 2; j++) {
            const int k = PATCH_SIDE - 1 - j;
            const ints alike =
                INTS_AT(above + j) + INTS_AT(above + k) + INTS_AT(below + j) + INTS_AT(below + k);
            weight += patch_window[i] * patch_window[j] * to_floats(alike);
        }
    }
    return weight;
}

/* Work-item: along a row; dimension 2 is the plane. Where no patch fell, the pixel stays noisy. */
__kernel void subtract_noise(__global const float *noisy, __global const int *sums,
                             __global const int *weights, struct planes planes,
                             __global float *estimate)
{
    const int row = get_global_id(2) * planes.size + get_global_id(1) * planes.pitch;
    const int slices = CUBES ? LESSER((int)get_global_id(2) % planes.frames + 1, CUBE) : 1;
    ALONG_ROW (x, planes.width, LANES) {
        floats weight = 0;
        for (int z = 0; z < slices; z++)
            weight += (CUBES ? patch_window[z] : 1) *
                      covering_weight(weights + row + x - z * planes.size, planes.pitch);
        const floats noise = ratios(to_floats(INTS_AT(sums + row + x)), GREATER(weight, 0.125f));
        FLOATS_AT(estimate + row + x) = FLOATS_AT(noisy + row + x) - noise;
    }
}
