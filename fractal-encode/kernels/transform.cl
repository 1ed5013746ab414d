/* transform.cl: the residual's 8x8 cosine transform, in integers, on eight rows of eight.
 *
 * The basis is 512 cos(k pi / 16), which is 1024 times the orthonormal one. Coefficients are in
 * sixteenths, and lie transposed: row u, column v. */
#include "vectors.cl"

enum { COS1 = 502, COS2 = 473, COS3 = 426, COS4 = 362, COS5 = 284, COS6 = 196, COS7 = 100 };

INLINE void transpose_unit(wide8 rows[UNIT])
{
    UNROLL
    for (int round = 0; round < 3; round++) {
        wide8 next[UNIT];
        UNROLL
        for (int i = 0; i < 4; i++) {
            const wide8 a = rows[2 * i], b = rows[2 * i + 1];
            next[i] = round < 2 ? (wide8)(a.s02, b.s02, a.s46, b.s46) : (wide8)(a.lo, b.lo);
            next[i + 4] = round < 2 ? (wide8)(a.s13, b.s13, a.s57, b.s57) : (wide8)(a.hi, b.hi);
        }
        UNROLL
        for (int i = 0; i < UNIT; i++)
            rows[i] = next[i];
    }
}

/* The odd half of the transform is its own transpose. */
INLINE void odd_half(wide8 out[4], wide8 a, wide8 b, wide8 c, wide8 d)
{
    out[0] = COS1 * a + COS3 * b + COS5 * c + COS7 * d;
    out[1] = COS3 * a - COS7 * b - COS1 * c - COS5 * d;
    out[2] = COS5 * a - COS1 * b + COS7 * c + COS3 * d;
    out[3] = COS7 * a - COS5 * b + COS3 * c - COS1 * d;
}

INLINE void forward_pass(wide8 rows[UNIT], int shift)
{
    wide8 odd[4];
    odd_half(odd, rows[0] - rows[7], rows[1] - rows[6], rows[2] - rows[5], rows[3] - rows[4]);
    const wide8 a = rows[0] + rows[7], b = rows[1] + rows[6], c = rows[2] + rows[5],
                d = rows[3] + rows[4];
    const wide8 even[4] = { COS4 * (a + b + c + d), COS2 * (a - d) + COS6 * (b - c),
                            COS4 * (a - b - c + d), COS6 * (a - d) - COS2 * (b - c) };
    UNROLL
    for (int i = 0; i < UNIT; i++)
        rows[i] = ((i % 2 ? odd[i / 2] : even[i / 2]) + (1 << (shift - 1))) >> shift;
}

INLINE void inverse_pass(wide8 rows[UNIT], int shift)
{
    wide8 odd[4];
    odd_half(odd, rows[1], rows[3], rows[5], rows[7]);
    const wide8 a = COS4 * (rows[0] + rows[4]), b = COS4 * (rows[0] - rows[4]),
                c = COS2 * rows[2] + COS6 * rows[6], d = COS6 * rows[2] - COS2 * rows[6];
    const wide8 even[4] = { a + c, b + d, b - d, a - c };
    UNROLL
    for (int i = 0; i < 4; i++) {
        rows[i] = (even[i] + odd[i] + (1 << (shift - 1))) >> shift;
        rows[7 - i] = (even[i] - odd[i] + (1 << (shift - 1))) >> shift;
    }
}

/* The residual that a unit's `levels` stand for. A pass multiplies by 2705 at most, so coefficients
 * of DEPTH + 9 bits keep every sum within DEPTH + 22. */
INLINE void find_residual(wide8 rows[UNIT], __global const short *levels, int step)
{
    const wide most = (1 << (DEPTH + 8)) - 1;
    UNROLL
    for (int i = 0; i < UNIT; i++)
        rows[i] =
            BOUNDED(CONVERT(wide8, ALIGNED(short8, levels + i * UNIT)) * (wide)step, -most, most);
    inverse_pass(rows, 10);
    transpose_unit(rows);
    inverse_pass(rows, 14);
}

INLINE void add_levels(__global pixel *samples, int stride, __global const short *levels, int step)
{
    wide8 rows[UNIT];
    find_residual(rows, levels, step);
    UNROLL
    for (int i = 0; i < UNIT; i++) {
        const wide8 sum = CONVERT(wide8, ALIGNED(pixel8, samples + i * stride)) + rows[i];
        ALIGNED(pixel8, samples + i * stride) =
            CONVERT(pixel8, BOUNDED(sum, (wide8)0, (wide8)MOST_PIXEL));
    }
}
