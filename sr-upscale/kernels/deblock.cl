/* deblock.cl: takes the blocks and ringing out of a plane that JPEG has quantised.
 *
 * Those errors follow the file's grid of blocks. In a cosine transform on a shifted grid they
 * spread into many small coefficients, while the picture keeps to a few large ones. So on each of
 * eight grids a coefficient c is multiplied by g = c^4 / (c^4 + t^4), where t grows with the
 * quantiser's step. The results are averaged with the weights (sum of g^2)^-2, which favour smooth
 * blocks. Lastly, on the file's own grid, no coefficient may move by more than a part of its step.
 */
#include "cl/work_group.h"
#include "planes.cl"

#define WORK_GROUP_SIZE (SCHEDULE_GPU ? GRID_BLOCKS * GRID_BLOCKS : 1)
#define GRIDS 8
#define SUMS_SIDE (8 * (GRID_BLOCKS + 1))

typedef float8 __attribute__((aligned(4))) unaligned_row;
#define ROW_AT(space, pointer) (*(space unaligned_row *)(pointer))

/* The orthonormal DCT-II of each column, or its inverse, and then the transpose. */
INLINE void transform_and_turn(float8 rows[8], bool is_inverse)
{
    const float c1 = 0.49039264f, c2 = 0.46193977f, c3 = 0.41573481f, c4 = 0.35355339f,
                c5 = 0.27778512f, c6 = 0.19134172f, c7 = 0.09754516f;
    const float even[4][4] = {
        { c4, c4, c4, c4 }, { c2, c6, -c6, -c2 }, { c4, -c4, -c4, c4 }, { c6, -c2, c2, -c6 }
    };
    const float odd[4][4] = {
        { c1, c3, c5, c7 }, { c3, -c7, -c1, -c5 }, { c5, -c1, c7, c3 }, { c7, -c5, c3, -c1 }
    };
    float8 out[8];
    UNROLL
    for (int i = 0; i < 4; i++) {
        float8 a = 0, b = 0;
        UNROLL
        for (int j = 0; j < 4; j++) {
            a += is_inverse ? even[j][i] * rows[2 * j] : even[i][j] * (rows[j] + rows[7 - j]);
            b += is_inverse ? odd[j][i] * rows[2 * j + 1] : odd[i][j] * (rows[j] - rows[7 - j]);
        }
        out[is_inverse ? i : 2 * i] = is_inverse ? a + b : a;
        out[is_inverse ? 7 - i : 2 * i + 1] = is_inverse ? a - b : b;
    }
    UNROLL
    for (int round = 0; round < 3; round++) {
        UNROLL
        for (int i = 0; i < 4; i++) {
            const float8 a = out[2 * i], b = out[2 * i + 1];
            rows[i] = round < 2 ? (float8)(a.s02, b.s02, a.s46, b.s46) : (float8)(a.lo, b.lo);
            rows[i + 4] = round < 2 ? (float8)(a.s13, b.s13, a.s57, b.s57) : (float8)(a.hi, b.hi);
        }
        UNROLL
        for (int i = 0; i < 8; i++)
            out[i] = rows[i];
    }
}

INLINE void transform(float8 rows[8], bool is_inverse)
{
    transform_and_turn(rows, is_inverse);
    transform_and_turn(rows, is_inverse);
}

/* How far up and left of the file's grid a grid lies. No two share a row or a column. */
INLINE int2 grid_shift(int grid)
{
    return (int2)((3 * grid + 1) % 8, grid);
}

/* Adds the block's weighted change to the sums, and returns its weight. */
INLINE float shrink_block(SHARED float *sums, __global const float *pixels, int pitch,
                          const struct quantiser *quantiser)
{
    float8 rows[8], kept = 0;
    UNROLL
    for (int y = 0; y < 8; y++)
        rows[y] = ROW_AT(__global, pixels + y * pitch);
    transform(rows, false);
    UNROLL
    for (int v = 0; v < 8; v++) {
        const float8 ratio = rows[v] * vload8(v, quantiser->per_threshold), square = ratio * ratio;
        float8 lost = 1 / (1 + square * square);
        if (v == 0)
            lost.s0 = 0;
        kept += (1 - lost) * (1 - lost);
        rows[v] *= lost;
    }
    transform(rows, true);
    const float4 halves = kept.lo + kept.hi;
    const float count = halves.x + halves.y + (halves.z + halves.w), weight = 1 / (count * count);
    UNROLL
    for (int y = 0; y < 8; y++)
        ROW_AT(SHARED, sums + y * SUMS_SIDE) -= weight * rows[y];
    return weight;
}

/* The mean change of a block of the file's grid. `weights` has those of the shifted blocks. */
INLINE void average_grids(float8 rows[8], SHARED const float *sums, SHARED const float *weights)
{
    UNROLL
    for (int y = 0; y < 8; y++) {
        float8 total = 0;
        UNROLL
        for (int grid = 0; grid < GRIDS; grid++) {
            const int2 shift = grid_shift(grid);
            SHARED const float *pair =
                weights + (grid * GRID_BLOCKS + (y + shift.y) / 8) * GRID_BLOCKS;
            total += (int8)(0, 1, 2, 3, 4, 5, 6, 7) + shift.x < 8 ? (float8)pair[0] : pair[1];
        }
        rows[y] = ROW_AT(SHARED, sums + y * SUMS_SIDE) / total;
    }
}

/* Work-group: GRID_BLOCKS blocks a side of each shifted grid, which cover one fewer of the file's.
 * `area` holds whole blocks. Without `adds_input` the result is only the change. */
__kernel void deblock(__global float *arena, struct area area, struct plane result,
                      struct plane input, struct quantiser quantiser, int adds_input)
{
    SHARED float sums[SUMS_SIDE * SUMS_SIDE], weights[GRIDS * GRID_BLOCKS * GRID_BLOCKS];
    const int left = area.left + get_group_id(0) * 8 * (GRID_BLOCKS - 1),
              top = area.top + get_group_id(1) * 8 * (GRID_BLOCKS - 1);
    FOR_WORK_GROUP (i, SUMS_SIDE * SUMS_SIDE / 8)
        ROW_AT(SHARED, sums + 8 * i) = 0;
    LOCAL_BARRIER();
    NO_UNROLL
    for (int grid = 0; grid < GRIDS; grid++) {
        FOR_WORK_GROUP (i, GRID_BLOCKS * GRID_BLOCKS) {
            const int2 block = 8 * (int2)(i % GRID_BLOCKS, i / GRID_BLOCKS),
                       at = block - grid_shift(grid);
            if (left + block.x <= area.right && top + block.y <= area.bottom)
                weights[grid * GRID_BLOCKS * GRID_BLOCKS + i] =
                    shrink_block(sums + (at.y + 8) * SUMS_SIDE + at.x + 8,
                                 AT(input, left + at.x, top + at.y), input.pitch, &quantiser);
        }
        LOCAL_BARRIER();
    }
    FOR_WORK_GROUP (i, GRID_BLOCKS * GRID_BLOCKS) {
        const int x = 8 * (i % GRID_BLOCKS), y = 8 * (i / GRID_BLOCKS);
        if (max(x, y) == 8 * (GRID_BLOCKS - 1) || left + x >= area.right || top + y >= area.bottom)
            continue;
        float8 rows[8];
        average_grids(rows, sums + (y + 8) * SUMS_SIDE + x + 8, weights + i);
        transform(rows, false);
        UNROLL
        for (int v = 0; v < 8; v++) {
            const float8 limit = vload8(v, quantiser.limits), lower = LESSER(rows[v], limit);
            rows[v] = GREATER(lower, -limit);
        }
        transform(rows, true);
        UNROLL
        for (int v = 0; v < 8; v++)
            ROW_AT(__global, AT(result, left + x, top + y + v)) =
                rows[v] + (float)adds_input * ROW_AT(__global, AT(input, left + x, top + y + v));
    }
    LOCAL_BARRIER();
}

/* The inverse of find_luma(). Work-item: along a row. */
__kernel void find_colours(__global float *arena, struct area area, struct plane red,
                           struct plane green, struct plane blue, struct plane luma,
                           struct plane red_difference, struct plane blue_difference)
{
    FOR_PIXELS (area) {
        const floats grey = LANES_AT(luma, x, y), r = LANES_AT(red_difference, x, y),
                     b = LANES_AT(blue_difference, x, y);
        LANES_AT(red, x, y) = grey + r;
        LANES_AT(green, x, y) = grey - (0.299f / 0.587f) * r - (0.114f / 0.587f) * b;
        LANES_AT(blue, x, y) = grey + b;
    }
}
