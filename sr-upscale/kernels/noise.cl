/* noise.cl: noise is only interpolated, since sharpening would turn it into short false lines.
 *
 * White noise is as strong in the finest checkerboard as in its slopes. What came through a lens or
 * a reduction is much weaker there. The noisiness of a pixel is checkerboard / (checkerboard +
 * slopes): near 0 on an edge, about 0.35 in the finest real texture, and 0.5 in noise. */
#include "interpolate.cl"
#include "planes.cl"

#define TEXTURE_NOISINESS 0.27f
#define WHITE_NOISINESS 0.4f

/* 0 if the slopes all lie along one line, as in fine stripes, and near 1 if they point anywhere. */
INLINE floats isotropy(const floats across[9], const floats down[9], floats size)
{
    const floats unit = quotient(1, size); /* the squares could overflow */
    floats xx = 1e-9f, yy = 1e-9f, xy = 0;
    UNROLL
    for (int i = 0; i < 9; i++) {
        const floats x = across[i] * unit, y = down[i] * unit;
        xx += x * x;
        yy += y * y;
        xy += x * y;
    }
    const floats coherence = 1 - quotient(4 * (xx * yy - xy * xy), (xx + yy) * (xx + yy));
    return 1 - coherence * coherence;
}

/* Work-item, here and below: along a row. Sums nine 3x3 filters of each kind. */
__kernel void measure_noise(__global float *arena, struct area area, struct plane noisiness,
                            struct plane input)
{
    FOR_PIXELS (area) {
        floats checkerboard = 0, slopes = 0x1p-120f, across[9], down[9];
        UNROLL
        for (int i = 0; i < 9; i++) {
            floats sums[3], gradients[3], curvatures[3];
            UNROLL
            for (int j = 0; j < 3; j++) {
                __global const float *middle = AT(input, x + i % 3 - 1, y + i / 3 + j - 2);
                const floats left = FLOATS_AT(middle - 1), right = FLOATS_AT(middle + 1);
                sums[j] = left + right + 2 * FLOATS_AT(middle);
                gradients[j] = right - left;
                curvatures[j] = left + right - 2 * FLOATS_AT(middle);
            }
            checkerboard += magnitude(curvatures[0] + curvatures[2] - 2 * curvatures[1]);
            across[i] = gradients[0] + gradients[2] + 2 * gradients[1];
            down[i] = sums[2] - sums[0];
            slopes += magnitude(across[i]) + magnitude(down[i]);
        }
        /* The filters' lengths are 6 and twice sqrt(12). */
        LANES_AT(noisiness, x, y) =
            quotient(checkerboard, checkerboard + 0.866f * slopes) * isotropy(across, down, slopes);
    }
}

__kernel void interpolate_noise(__global float *arena, struct area area, struct plane result,
                                struct plane sharp, struct plane noisiness, struct plane plain,
                                struct mapping across, struct mapping down)
{
    FOR_PIXELS (area) {
        const floats level =
            interpolate(arena, noisiness, input_point_at(across, down, x, y), LINEAR);
        const floats share = between(
            (level - TEXTURE_NOISINESS) * (1 / (WHITE_NOISINESS - TEXTURE_NOISINESS)), 0, 1);
        floats value = LANES_AT(sharp, x, y);
        if (LANES > 1 || any_lane(share > 0)) /* seldom, which spares a GPU the load */
            value += share * (LANES_AT(plain, x, y) - value);
        LANES_AT(result, x, y) = value;
    }
}
