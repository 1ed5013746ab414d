/* transforms.cl: the transform along a side of a patch, and the transform along a group.
 *
 * None is normalised, which saves most multiplications. For each coefficient, basis_energy() is
 * its variance under unit white noise, and inverse_scale() what to multiply it by before the
 * inverse. frequency_of() is the middle of its octave or bin, in half cycles in 8 pixels. */
#include "cl/lanes.h"
#include "layout.h"

#define TAN1 0.198912367f /* tan(pi / 16) */
#define TAN2 0.414213562f
#define TAN3 0.668178638f

#if CUBES
/* The DCT-II on four points, with its rotation divided by the cosine. */
INLINE void butterfly(floats *a, floats *b, float tangent)
{
    const floats first = *a, second = *b;
    *a = first + tangent * second;
    *b = tangent * first - second;
}

INLINE void forward_side(floats v[CUBE])
{
    const floats sums[2] = { v[0] + v[3], v[1] + v[2] },
                 differences[2] = { v[0] - v[3], v[1] - v[2] };
    v[0] = sums[0];
    v[2] = sums[1];
    v[1] = differences[0];
    v[3] = differences[1];
    butterfly(&v[0], &v[2], 1);
    butterfly(&v[1], &v[3], TAN2);
}

INLINE void inverse_side(floats v[CUBE])
{
    butterfly(&v[0], &v[2], 1);
    butterfly(&v[1], &v[3], TAN2);
    const floats sums[2] = { v[0], v[2] }, differences[2] = { v[1], v[3] };
    v[0] = sums[0] + differences[0];
    v[1] = sums[1] + differences[1];
    v[2] = sums[1] - differences[1];
    v[3] = sums[0] - differences[0];
}

INLINE float basis_energy(int i)
{
    return i % 2 ? 2 * (1 + TAN2 * TAN2) : 4;
}

INLINE float inverse_scale(int i)
{
    return 1 / basis_energy(i);
}

INLINE float frequency_of(int i)
{
    return 2 * i;
}
#elif WAVELET
/* Three levels of the periodic bior1.5 wavelet. On eight points it is the Haar transform with
 * one lifting step on the first level; on the shorter levels that step's taps cancel. */
#define LIFT (22.0f / 128)

INLINE void forward_side(floats v[PATCH])
{
    floats s[4], d[4];
    UNROLL
    for (int i = 0; i < 4; i++) {
        s[i] = v[2 * i] + v[2 * i + 1];
        d[i] = v[2 * i] - v[2 * i + 1];
    }
    const floats even = d[1] - d[3], odd = d[2] - d[0];
    const floats s0 = s[0] + LIFT * even, s1 = s[1] + LIFT * odd;
    const floats s2 = s[2] - LIFT * even, s3 = s[3] - LIFT * odd;
    v[0] = (s0 + s1) + (s2 + s3);
    v[1] = (s0 + s1) - (s2 + s3);
    v[2] = s0 - s1;
    v[3] = s2 - s3;
    UNROLL
    for (int i = 0; i < 4; i++)
        v[4 + i] = d[i];
}

INLINE void inverse_side(floats v[PATCH])
{
    const floats d[4] = { v[4], v[5], v[6], v[7] };
    const floats even = d[1] - d[3], odd = d[2] - d[0];
    const floats left = v[0] + v[1], right = v[0] - v[1];
    const floats s[4] = { left + v[2] - LIFT * even, left - v[2] - LIFT * odd,
                          right + v[3] + LIFT * even, right - v[3] + LIFT * odd };
    UNROLL
    for (int i = 0; i < 4; i++) {
        v[2 * i] = s[i] + d[i];
        v[2 * i + 1] = s[i] - d[i];
    }
}

INLINE float basis_energy(int i)
{
    return i == 0 ? 8 : i == 1 ? 8 + 32 * LIFT * LIFT : i < 4 ? 4 + 8 * LIFT * LIFT : 2;
}

INLINE float inverse_scale(int i)
{
    return i < 2 ? 0.125f : i < 4 ? 0.25f : 0.5f;
}

INLINE float frequency_of(int i)
{
    return i < 2 ? i : i < 4 ? 2.5f : 5.5f;
}
#else
/* The DCT-II, with each rotation divided by its cosine so that it is two multiply-adds. */

INLINE void forward_side(floats v[PATCH])
{
    floats s[4], d[4];
    UNROLL
    for (int i = 0; i < 4; i++) {
        s[i] = v[i] + v[7 - i];
        d[i] = v[i] - v[7 - i];
    }
    const floats outer = s[0] + s[3], inner = s[1] + s[2], a = s[0] - s[3], b = s[1] - s[2];
    const floats plus = d[1] + d[2], minus = d[1] - d[2];
    const floats u0 = d[0] + M_SQRT1_2_F * plus, u1 = d[0] - M_SQRT1_2_F * plus;
    const floats w0 = d[3] + M_SQRT1_2_F * minus, w1 = d[3] - M_SQRT1_2_F * minus;
    v[0] = outer + inner;
    v[4] = outer - inner;
    v[2] = a + TAN2 * b;
    v[6] = TAN2 * a - b;
    v[1] = u0 + TAN1 * w0;
    v[7] = TAN1 * u0 - w0;
    v[3] = u1 - TAN3 * w1;
    v[5] = TAN3 * u1 + w1;
}

INLINE void inverse_side(floats v[PATCH])
{
    const floats outer = v[0] + v[4], inner = v[0] - v[4];
    const floats a = v[2] + TAN2 * v[6], b = TAN2 * v[2] - v[6];
    const floats u0 = v[1] + TAN1 * v[7], w0 = TAN1 * v[1] - v[7];
    const floats u1 = v[3] + TAN3 * v[5], w1 = v[5] - TAN3 * v[3];
    const floats plus = u0 - u1, minus = w0 - w1;
    const floats s[4] = { outer + a, inner + b, inner - b, outer - a };
    const floats d[4] = { u0 + u1, M_SQRT1_2_F * (plus + minus), M_SQRT1_2_F * (plus - minus),
                          w0 + w1 };
    UNROLL
    for (int i = 0; i < 4; i++) {
        v[i] = s[i] + d[i];
        v[7 - i] = s[i] - d[i];
    }
}

INLINE float basis_energy(int i)
{
    const float tangent = i % 4 == 0 ? 1 : i % 2 == 0 ? TAN2 : i == 1 || i == 7 ? TAN1 : TAN3;
    return 4 * (1 + tangent * tangent);
}

INLINE float inverse_scale(int i)
{
    return 1 / basis_energy(i);
}

INLINE float frequency_of(int i)
{
    return i;
}
#endif

/* Along the group: Haar, or Hadamard, which also splits the differences. Both work in place, and
 * leave the sum of all in slice 0. */
INLINE bool is_split(int k, int gap)
{
    return HADAMARD ? !(k & gap) : k % (2 * gap) == 0;
}

/* The number of patches that slice k adds or subtracts, which is its variance under unit noise. */
#define SLICE_ENERGY(k) (((k) == 0) | -HADAMARD ? GROUP : 2 * ((k) & -(k)))

/* One level, which is its own inverse but for a factor of 2. */
INLINE void split_group(floats v[GROUP], int gap)
{
    UNROLL
    for (int k = 0; k < GROUP; k++) {
        if (is_split(k, gap)) {
            const floats a = v[k], b = v[k + gap];
            v[k] = a + b;
            v[k + gap] = a - b;
        }
    }
}

INLINE void forward_group(floats v[GROUP])
{
    UNROLL
    for (int gap = 1; gap < GROUP; gap *= 2)
        split_group(v, gap);
}

INLINE void inverse_group(floats v[GROUP])
{
    UNROLL
    for (int k = 0; k < GROUP; k++)
        v[k] *= 1.0f / SLICE_ENERGY(k);
    UNROLL
    for (int gap = GROUP / 2; gap > 0; gap /= 2)
        split_group(v, gap);
}
