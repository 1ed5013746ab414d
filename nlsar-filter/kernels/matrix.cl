/* matrix.cl: covariance matrices, and how unlike two of them are.
 *
 * The program is built for CHANNELS channels. With FRINGES, which needs two, the entry 12 of a
 * neighbour is rotated back by the phase that the local fringes add on the way there. */
#include "planes.cl"

#define ELEMENTS (CHANNELS * CHANNELS)
#define FOR_ELEMENTS(i)                                                                            \
    UNROLL                                                                                         \
    for (int i = 0; i < ELEMENTS; i++)
#define FOR_CHANNELS(i)                                                                            \
    UNROLL                                                                                         \
    for (int i = 0; i < CHANNELS; i++)

struct matrix {
    floats at[ELEMENTS];
};

INLINE struct matrix matrix_at(SOURCE pixel, int plane_size)
{
    struct matrix m;
    FOR_ELEMENTS (i)
        m.at[i] = FLOATS_AT(pixel + i * plane_size);
    return m;
}

/* Only kernels see a guide, and on a GPU its planes are interleaved in fours, for wider loads. */
#define FOURS (LANES == 1 ? ELEMENTS / 4 : 0)
#define FOUR_AT(guide, plane_size, at, i)                                                          \
    ((__global float4 *)((guide) + 4 * (i) * (plane_size)))[at]

INLINE struct matrix guide_at(SOURCE guide, int plane_size, int at)
{
    struct matrix m;
    UNROLL
    for (int i = 0; i < FOURS; i++) {
        const float4 four = FOUR_AT(guide, plane_size, at, i);
        m.at[4 * i] = four.x;
        m.at[4 * i + 1] = four.y;
        m.at[4 * i + 2] = four.z;
        m.at[4 * i + 3] = four.w;
    }
    UNROLL
    for (int i = 4 * FOURS; i < ELEMENTS; i++)
        m.at[i] = FLOATS_AT(guide + i * plane_size + at);
    return m;
}

INLINE void set_guide(__global float *guide, int plane_size, int at, struct matrix m)
{
    UNROLL
    for (int i = 0; i < FOURS; i++) {
        const float *four = (const float *)(m.at + 4 * i);
        FOUR_AT(guide, plane_size, at, i) = (float4)(four[0], four[1], four[2], four[3]);
    }
    UNROLL
    for (int i = 4 * FOURS; i < ELEMENTS; i++)
        FLOATS_AT(guide + i * plane_size + at) = m.at[i];
}

INLINE floats determinant(struct matrix m)
{
    const floats *c = m.at;
#if CHANNELS == 1
    return c[0];
#elif CHANNELS == 2
    return c[0] * c[1] - c[2] * c[2] - c[3] * c[3];
#else
    const floats re = c[3] * c[7] - c[4] * c[8], im = c[3] * c[8] + c[4] * c[7];
    return c[0] * (c[1] * c[2] - c[7] * c[7] - c[8] * c[8]) + 2 * (re * c[5] + im * c[6]) -
           c[1] * (c[5] * c[5] + c[6] * c[6]) - c[2] * (c[3] * c[3] + c[4] * c[4]);
#endif
}

/* The phase that fringes add between two pixels. */
struct phasor {
    floats cosine, sine;
};

/* From the pixel `at` to the one `step` floats and (dx, dy) pixels away. The polynomials are good
 * to 0.0003. */
INLINE struct phasor fringe_phasor(SOURCE fringes, int plane_size, int at, int step, float dx,
                                   float dy)
{
    if (!FRINGES)
        return (struct phasor){ 1, 0 };
#if LANES == 1
    const float2 both = ((__global float2 *)fringes)[at] + ((__global float2 *)fringes)[at + step];
    const float turns = dx * both.x + dy * both.y;
#else
    fringes += at;
    const floats turns =
        dx * (FLOATS_AT(fringes) + FLOATS_AT(fringes + step)) +
        dy * (FLOATS_AT(fringes + plane_size) + FLOATS_AT(fringes + plane_size + step));
#endif
#if LANES == 1
    return (struct phasor){ native_cos(2 * M_PI_F * turns), native_sin(2 * M_PI_F * turns) };
#else
    const floats t = turns - (turns + 0x1.8p23f - 0x1.8p23f), u = t * t;
    return (struct phasor){
        1 + u * (-19.733126f + u * (64.702847f + u * (u * 45.918177f - 82.558119f))),
        t * (6.278552f + u * (-41.091038f + u * (77.908656f - u * 56.036477f)))
    };
#endif
}

INLINE struct matrix without_fringes(struct matrix m, struct phasor phasor)
{
#if FRINGES
    const floats re = m.at[2], im = m.at[3];
    m.at[2] = re * phasor.cosine + im * phasor.sine;
    m.at[3] = im * phasor.cosine - re * phasor.sine;
#endif
    return m;
}

/* In fixed point, for a value of 1 or more, to 0.04%. A float's own bits are its logarithm but for
 * a smooth correction between the powers of 2. */
INLINE ints binary_log(floats value)
{
    const float unit = 1 << DISTANCE_BITS;
#if LANES == 1
    return nearest_int(native_log2(value) * unit);
#else
    const floats m = as_floats((as_ints(value) & 0x7fffff) | as_int(1.0f)) - 1;
    const floats correction =
        m * (0.4421482f * unit +
             m * (-0.7020827f * unit + m * (0.3673493f * unit - m * (0.1078237f * unit))));
    return (as_ints(value) >> (23 - DISTANCE_BITS)) - (127 << DISTANCE_BITS) +
           nearest_int(correction);
#endif
}

/* log2 of det((A + B) / 2) / sqrt(det A det B), in fixed point, so that sums over patches are exact
 * in any order. It is at most 2^22, and so the largest patch's fits 31 bits. A guide's last plane
 * holds 1 / sqrt(det(2 A)), or 0 for a pixel with no data. */
INLINE ints dissimilarity(SOURCE guide, int plane_size, int at, int step, struct phasor phasor,
                          int unknown)
{
    struct matrix sum = without_fringes(guide_at(guide, plane_size, at + step), phasor);
    const struct matrix own = guide_at(guide, plane_size, at);
    FOR_ELEMENTS (i)
        sum.at[i] += own.at[i];
    guide += ELEMENTS * plane_size + at;
    const floats norm = FLOATS_AT(guide) * FLOATS_AT(guide + step);
    floats ratio = determinant(sum) * norm;
    ratio = GREATER(ratio, (floats)1);
    ratio = LESSER(ratio, (floats)0x1p31f);
    /* A sum, since a GPU's compiler would turn a choice into a branch, and delay the loads. */
    return binary_log(ratio) + (norm > 0 ? (ints)0 : (ints)unknown);
}
