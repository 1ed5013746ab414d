/* grain.cl: noise is only interpolated, since sharpening would turn it into short false lines.
 *
 * White noise is as strong in the finest checkerboard as in its slopes. What came through a lens or
 * a reduction is much weaker there. The grain of a pixel is checkerboard / (checkerboard + slopes):
 * near 0 on an edge, about 0.35 in the finest real texture, and 0.5 in noise. */
#include "planes.cl"
#include "interpolate.cl"

#define TEXTURE_GRAIN 0.27f
#define NOISE_GRAIN 0.4f

/* 0 if the slopes all lie along one line, as in fine stripes, and near 1 if they point anywhere. */
INLINE floats disorder(const floats across[9], const floats down[9], floats size)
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
    const floats order = 1 - quotient(4 * (xx * yy - xy * xy), (xx + yy) * (xx + yy));
    return 1 - order * order;
}

/* Work-item, here and below: along a row. Sums nine 3x3 filters of each kind. */
__kernel void find_grain(__global float *pool, struct area area, struct plane grain,
                         struct plane input)
{
    FOR_PIXELS (area) {
        floats checkerboard = 0, slopes = 0x1p-120f, across[9], down[9];
        UNROLL
        for (int i = 0; i < 9; i++) {
            floats sums[3], rises[3], bends[3];
            UNROLL
            for (int j = 0; j < 3; j++) {
                __global const float *middle = AT(input, x + i % 3 - 1, y + i / 3 + j - 2);
                const floats left = FLOATS_AT(middle - 1), right = FLOATS_AT(middle + 1);
                sums[j] = left + right + 2 * FLOATS_AT(middle);
                rises[j] = right - left;
                bends[j] = left + right - 2 * FLOATS_AT(middle);
            }
            checkerboard += magnitude(bends[0] + bends[2] - 2 * bends[1]);
            across[i] = rises[0] + rises[2] + 2 * rises[1];
            down[i] = sums[2] - sums[0];
            slopes += magnitude(across[i]) + magnitude(down[i]);
        }
        /* The filters' lengths are 6 and twice sqrt(12). */
        LANES_AT(grain, x, y) =
            quotient(checkerboard, checkerboard + 0.866f * slopes) * disorder(across, down, slopes);
    }
}

__kernel void spare_grain(__global float *pool, struct area area, struct plane result,
                          struct plane sharp, struct plane grain, struct plane plain,
                          struct mapping across, struct mapping down)
{
    FOR_PIXELS (area) {
        const floats level = interpolate(pool, grain, spot_at(across, down, x, y), LINEAR);
        const floats share =
            between((level - TEXTURE_GRAIN) * (1 / (NOISE_GRAIN - TEXTURE_GRAIN)), 0, 1);
        floats value = LANES_AT(sharp, x, y);
        if (LANES > 1 || any_lane(share > 0)) /* seldom, which spares a GPU the load */
            value += share * (LANES_AT(plain, x, y) - value);
        LANES_AT(result, x, y) = value;
    }
}
