/* wiener.cl: denoises the logarithm of the mean, in overlapping blocks of the cosine transform.
 *
 * A first pass drops the coefficients that noise explains, and its result is the pilot for a
 * Wiener filter. Unlike a table of patch distances, that takes any variance at any pixel, as gaps
 * and changes need; and it leaves fine texture that stands above the noise as it is.
 *
 * Work-item: a cell of DCT_SIDE^2 pixels, or on a CPU a row of cells, with all the blocks that
 * start in it. Those reach into the next cells, so a launch takes every second cell both ways. */
#include "squares.cl"

#define THRESHOLD 2.7f /* standard deviations */

#define FOR_ROWS(i)                                                                                \
    UNROLL                                                                                         \
    for (int i = 0; i < DCT_SIDE; i++)

typedef float8 __attribute__((aligned(4))) unaligned_row;
#define ROW_AT(corner, plane, i)                                                                   \
    (*(__global unaligned_row *)((corner) + (plane)*planes.size + (i)*planes.pitch))

/* cos(k pi / 16) / 2 */
#define COS1 0.49039264f
#define COS2 0.46193977f
#define COS3 0.41573481f
#define COS4 0.35355339f
#define COS5 0.27778512f
#define COS6 0.19134172f
#define COS7 0.09754516f

/* The odd half of the transform, which is its own transpose. */
INLINE void turn_odd(float8 to[4], float8 a, float8 b, float8 c, float8 d)
{
    to[0] = COS1 * a + COS3 * b + COS5 * c + COS7 * d;
    to[1] = COS3 * a - COS7 * b - COS1 * c - COS5 * d;
    to[2] = COS5 * a - COS1 * b + COS7 * c + COS3 * d;
    to[3] = COS7 * a - COS5 * b + COS3 * c - COS1 * d;
}

INLINE void transform_columns(float8 v[DCT_SIDE])
{
    const float8 a = v[0] + v[7], b = v[1] + v[6], c = v[2] + v[5], d = v[3] + v[4];
    float8 odd[4];
    turn_odd(odd, v[0] - v[7], v[1] - v[6], v[2] - v[5], v[3] - v[4]);
    const float8 even[4] = { COS4 * ((a + d) + (b + c)), COS2 * (a - d) + COS6 * (b - c),
                             COS4 * ((a + d) - (b + c)), COS6 * (a - d) - COS2 * (b - c) };
    FOR_ROWS (i)
        v[i] = i % 2 ? odd[i / 2] : even[i / 2];
}

INLINE void restore_columns(float8 v[DCT_SIDE])
{
    const float8 a = COS4 * (v[0] + v[4]), b = COS4 * (v[0] - v[4]);
    const float8 c = COS2 * v[2] + COS6 * v[6], d = COS6 * v[2] - COS2 * v[6];
    const float8 even[4] = { a + c, b + d, b - d, a - c };
    float8 odd[4];
    turn_odd(odd, v[1], v[3], v[5], v[7]);
    FOR_ROWS (i)
        v[i] = i < 4 ? even[i] + odd[i] : even[7 - i] - odd[7 - i];
}

/* As transpose() in lanes.h, for rows of 8 on any device. */
INLINE void transpose_block(float8 v[DCT_SIDE])
{
    UNROLL
    for (int round = 0; round < 3; round++) {
        float8 turned[DCT_SIDE];
        UNROLL
        for (int i = 0; i < 4; i++) {
            const float8 a = v[2 * i], b = v[2 * i + 1];
            turned[i] = round < 2 ? (float8)(a.s02, b.s02, a.s46, b.s46) : (float8)(a.lo, b.lo);
            turned[i + 4] = round < 2 ? (float8)(a.s13, b.s13, a.s57, b.s57) : (float8)(a.hi, b.hi);
        }
        FOR_ROWS (i)
            v[i] = turned[i];
    }
}

INLINE float total_of(float8 v)
{
    const float4 four = v.lo + v.hi;
    return (four.x + four.z) + (four.y + four.w);
}

/* A gap holds 0, and takes the mean of the rest. Leaves the frequencies along x in the rows. */
INLINE void transform_block(float8 v[DCT_SIDE], SOURCE corner, struct planes planes, int plane,
                            float count)
{
    FOR_ROWS (i)
        v[i] = ROW_AT(corner, plane, i);
    if (count < DCT_SIDE * DCT_SIDE) {
        const float mean = total_of(v[0] + v[1] + v[2] + v[3] + v[4] + v[5] + v[6] + v[7]) / count;
        FOR_ROWS (i)
            v[i] = ROW_AT(corner, LOG_VARIANCE, i) > 0 ? v[i] : (float8)mean;
    }
    transform_columns(v);
    transpose_block(v);
    transform_columns(v);
}

INLINE void add_block(__global float *corner, struct planes planes, float8 noise_x, float8 noise_y,
                      bool has_pilot)
{
    float8 variances = 0, counts = 0, energy = 0, v[DCT_SIDE], gains[DCT_SIDE];
    FOR_ROWS (i) {
        variances += ROW_AT(corner, LOG_VARIANCE, i);
        counts += ROW_AT(corner, LOG_VARIANCE, i) > 0 ? (float8)1 : (float8)0;
    }
    const float count = total_of(counts);
    if (count == 0)
        return;
    const float8 along_y = noise_y * (total_of(variances) / count);
    transform_block(v, corner, planes, LOG_MEAN, count);
    if (has_pilot)
        transform_block(gains, corner, planes, PILOT, count);
    FOR_ROWS (i) {
        const float8 variance = along_y * LANE(float, noise_x, i);
        float8 gain = v[i] * v[i] > THRESHOLD * THRESHOLD * variance ? (float8)1 : (float8)0;
        if (has_pilot)
            gain = gains[i] * gains[i] / (gains[i] * gains[i] + variance);
        gain.s0 = i ? gain.s0 : 1;
        v[i] *= gain;
        energy += gain * gain;
    }
    restore_columns(v);
    transpose_block(v);
    restore_columns(v);
    const float weight = 1 / total_of(energy); /* the less noise it lets through, the more */
    FOR_ROWS (i) {
        ROW_AT(corner, BLOCK_SUM, i) += weight * v[i];
        ROW_AT(corner, BLOCK_WEIGHT, i) += weight;
    }
}

/* `cells` has the first one's corner, and how many there are. The blocks' corners lie on a lattice,
 * which the two passes do not share. Dimension 2 is the stack. */
__kernel void add_blocks(__global float *work, struct planes planes, struct area cells,
                         float8 noise_x, float8 noise_y, int block_count, int has_pilot)
{
    __global float *row = work + get_global_id(2) * MEAN_PLANES * planes.size + cells.left +
                          (cells.top + 2 * DCT_SIDE * get_global_id(1)) * planes.pitch;
    ALONG_ROW (x, cells.width, 1) {
        NO_UNROLL
        for (int i = 0; i < block_count; i++) {
            const int dx = (i + i / DCT_SIDE * 4 + i / (2 * DCT_SIDE) * 2 + has_pilot) % DCT_SIDE;
            add_block(row + 2 * DCT_SIDE * x + dx + 3 * i % DCT_SIDE * planes.pitch, planes,
                      noise_x, noise_y, has_pilot);
        }
    }
}

INLINE floats mean_of_blocks(SOURCE pixel, struct planes planes)
{
    return PLANE(pixel, LOG_VARIANCE) > 0
               ? quotient(PLANE(pixel, BLOCK_SUM), PLANE(pixel, BLOCK_WEIGHT))
               : (floats)0;
}

/* Work-item: along a row of `area`. Dimension 2 is the stack. */
__kernel void take_pilot(__global float *work, struct planes planes, struct area area)
{
    ALONG_ROW (x, area.width, LANES) {
        __global float *pixel =
            work + get_global_id(2) * MEAN_PLANES * planes.size + row_start(planes, area) + x;
        PLANE(pixel, PILOT) = mean_of_blocks(pixel, planes);
        PLANE(pixel, BLOCK_SUM) = 0;
        PLANE(pixel, BLOCK_WEIGHT) = 0;
    }
}

/* Into rows of `pitch` floats from `start` on, a stack after another. */
__kernel void store_reference(SOURCE work, struct planes planes, struct area area,
                              __global float *result, ulong start, int pitch)
{
    const int stack = get_global_id(2);
    __global float *row = result + start + ((ulong)stack * area.height + get_global_id(1)) * pitch;
    ALONG_ROW (x, area.width, LANES) {
        const floats value = mean_of_blocks(
            work + stack * MEAN_PLANES * planes.size + row_start(planes, area) + x, planes);
        if (x + LANES <= area.width)
            FLOATS_AT(row + x) = value;
        else
            for (int lane = 0; x + lane < area.width; lane++)
                row[x + lane] = LANE(const float, value, lane);
    }
}
