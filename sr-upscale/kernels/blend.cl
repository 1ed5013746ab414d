/* blend.cl: a plane from the matches of the four queries that overlap at each cell.
 *
 * Each pixel gathers its own sum, in a fixed order, so there is no race for atomics to settle.
 * Added detail is held to the bounds of limit.cl. Otherwise each step would make a stroke thinner
 * and darker, and back-projection would make up for that with a halo. */
#include "interpolate.cl"
#include "planes.cl"
#include "weigh.cl"

/* A row of a patch on a CPU, and one pixel of it on a GPU. */
#if SCHEDULE_GPU
typedef float pixels;
#define PIXELS_AT(pointer) (*(pointer))
#else
typedef float8 pixels;
typedef float8 __attribute__((aligned(4))) unaligned_pixels;
#define PIXELS_AT(pointer) (*(__global unaligned_pixels *)(pointer))
#endif

/* The share of the later of two patches at pixel i of a cell. The paper averages them evenly. */
INLINE float later_weight(int i)
{
    return IS_PAPER ? 0.5f : 0.5f + 0.28f * (i - 1);
}

/* The rows of a cell, from the two queries above each other whose patches have them from `skip`
 * pixels in. */
INLINE void blend_down(pixels rows[CELL_SIDE], __global float *arena, struct plane matches,
                       int pitch, int column, int row, int skip)
{
    pixels sums[2][CELL_SIDE];
    UNROLL
    for (int later = 0; later < 2; later++) {
        __global const float2 *list = matches_at(arena, matches, MATCHES, column, row + later);
        __global const float *values = arena + (later ? 0 : CELL_SIDE * pitch) + skip;
        UNROLL
        for (int y = 0; y < CELL_SIDE; y++)
            sums[later][y] = list[MATCHES * matches.pitch].y;
        UNROLL
        for (int k = 0; k < MATCHES; k++) {
#if SCHEDULE_GPU
            const float2 match = list[k * matches.pitch];
#else /* the gain is loaded straight into all lanes */
            __global const float *pair = (__global float *)(list + k * matches.pitch);
            const struct {
                float x, y;
            } match = { pair[0], pair[1] };
            /* The values that later cells will need lie right of and below this one's. */
            if (later && k < CELL_SIDE)
                fetch_ahead(values + (PATCH_SIDE + k) * pitch + as_int(match.x) + 32);
            fetch_ahead(pair + 64);
#endif
            UNROLL
            for (int y = 0; y < CELL_SIDE; y++)
                sums[later][y] += match.y * PIXELS_AT(values + y * pitch + as_int(match.x));
        }
    }
    UNROLL
    for (int y = 0; y < CELL_SIDE; y++)
        rows[y] = sums[0][y] + later_weight(y) * (sums[1][y] - sums[0][y]);
}

/* Work-item: a column of a cell on a GPU, and a row of cells on a CPU. `area` holds whole cells. */
__kernel void blend(__global float *arena, struct area area, struct plane result,
                    struct plane matches, struct plane values, struct plane base, struct plane low,
                    struct plane high, struct mapping across, struct mapping down, int replaces)
{
    const int row = area.top / CELL_SIDE + get_global_id(1), first = area.left / CELL_SIDE;
    pixels earlier[CELL_SIDE], later[CELL_SIDE];
#if !SCHEDULE_GPU
    const pixels share = { later_weight(0), later_weight(1), later_weight(2), 0, 0, 0, 0, 0 };
    blend_down(later, arena, matches, values.pitch, first, row, 0);
#endif
    ALONG_ROW (i, area.right - area.left, CELL_SIDE) {
        const int column = first + i / CELL_SIDE, x = area.left + i;
#if SCHEDULE_GPU
        const pixels share = later_weight(i % CELL_SIDE);
        blend_down(earlier, arena, matches, values.pitch, column, row, CELL_SIDE + i % CELL_SIDE);
        blend_down(later, arena, matches, values.pitch, column + 1, row, i % CELL_SIDE);
#else /* the next cell overwrites the lanes past this one */
        UNROLL
        for (int y = 0; y < CELL_SIDE; y++)
            earlier[y] = later[y].s34555555;
        blend_down(later, arena, matches, values.pitch, column + 1, row, 0);
#endif
        UNROLL
        for (int y = 0; y < CELL_SIDE; y++) {
            pixels sum = earlier[y] + share * (later[y] - earlier[y]);
            fetch_ahead(AT(result, x + 48, row * CELL_SIDE + y));
            if (!replaces)
                sum += PIXELS_AT(AT(base, x, row * CELL_SIDE + y));
#if SCHEDULE_GPU
            if (!IS_PAPER && !replaces)
                sum = bounded(sum, arena, low, high,
                              input_point_at(across, down, x, row * CELL_SIDE + y));
#endif
            PIXELS_AT(AT(result, x, row * CELL_SIDE + y)) = sum;
        }
    }
#if !SCHEDULE_GPU /* in whole vectors, while the rows are in the cache */
    for (int y = row * CELL_SIDE; !IS_PAPER && !replaces && y < (row + 1) * CELL_SIDE; y++)
        for (int x = area.left; x < area.right; x += LANES)
            LANES_AT(result, x, y) = bounded(LANES_AT(result, x, y), arena, low, high,
                                             input_point_at(across, down, x, y));
#endif
}
