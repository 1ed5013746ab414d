/* dct.h: the DCT of an 8x8 block, in vectors that every processor has. */
#ifndef CLPIX_NOISE_DCT_H
#define CLPIX_NOISE_DCT_H

enum { BLOCK_SIDE = 8, BLOCK_AREA = BLOCK_SIDE * BLOCK_SIDE, BLOCK_QUADS = BLOCK_AREA / 4 };

/* Four floats of an array, at any address. */
typedef float quad __attribute__((vector_size(16), aligned(4), may_alias));

/* Sample x of the orthonormal DCT-II basis function u. */
double noise_dct_basis(int u, int x);

/* The square of each coefficient, at [8 * v + u] with u along x. */
void noise_dct_powers(float powers[BLOCK_AREA], const float pixels[BLOCK_AREA]);

/* The squared frequency of coefficient k, in half cycles a block. */
static inline int squared_frequency(int k)
{
    const int u = k % BLOCK_SIDE, v = k / BLOCK_SIDE;
    return u * u + v * v;
}

static inline float quad_sum(quad four)
{
    return (four[0] + four[1]) + (four[2] + four[3]);
}

static inline float block_dot(const float a[BLOCK_AREA], const float b[BLOCK_AREA])
{
    const quad *p = (const quad *)a, *q = (const quad *)b;
    quad sum = { 0 };
    for (int i = 0; i < BLOCK_QUADS; i += 4)
        sum += (p[i] * q[i] + p[i + 1] * q[i + 1]) + (p[i + 2] * q[i + 2] + p[i + 3] * q[i + 3]);
    return quad_sum(sum);
}

#endif
