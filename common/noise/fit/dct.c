/* dct.c: the DCT of an 8x8 block, in vectors that every processor has. */
#include "dct.h"

#include <math.h>

double noise_dct_basis(int u, int x)
{
    return sqrt((u ? 2.0 : 1.0) / BLOCK_SIDE) * cos(M_PI * (x + 0.5) * u / BLOCK_SIDE);
}

/* Stores four rows of four as columns, in a block. */
static inline void store_transposed(quad *to, quad a, quad b, quad c, quad d)
{
    to[0] = (quad){ a[0], b[0], c[0], d[0] };
    to[2] = (quad){ a[1], b[1], c[1], d[1] };
    to[4] = (quad){ a[2], b[2], c[2], d[2] };
    to[6] = (quad){ a[3], b[3], c[3], d[3] };
}

/* Transforms the columns and transposes. Even basis functions are symmetric and odd ones
 * antisymmetric, which halves the products. */
static void transform_columns(quad *restrict to, const quad *restrict from)
{
    /* cos(k pi / 16) / 2 */
    const float c1 = 0.490392640F, c2 = 0.461939766F, c3 = 0.415734806F, c4 = 0.353553391F;
    const float c5 = 0.277785117F, c6 = 0.191341716F, c7 = 0.097545161F;
    for (int half = 0; half < 2; half++, from++, to += BLOCK_QUADS / 2) {
        const quad s0 = from[0] + from[14], s1 = from[2] + from[12];
        const quad s2 = from[4] + from[10], s3 = from[6] + from[8];
        const quad d0 = from[0] - from[14], d1 = from[2] - from[12];
        const quad d2 = from[4] - from[10], d3 = from[6] - from[8];
        store_transposed(to, c4 * ((s0 + s3) + (s1 + s2)), c1 * d0 + c3 * d1 + c5 * d2 + c7 * d3,
                         c2 * (s0 - s3) + c6 * (s1 - s2), c3 * d0 - c7 * d1 - c1 * d2 - c5 * d3);
        store_transposed(to + 1, c4 * ((s0 + s3) - (s1 + s2)),
                         c5 * d0 - c1 * d1 + c7 * d2 + c3 * d3, c6 * (s0 - s3) - c2 * (s1 - s2),
                         c7 * d0 - c5 * d1 + c3 * d2 - c1 * d3);
    }
}

void noise_dct_powers(float powers[BLOCK_AREA], const float pixels[BLOCK_AREA])
{
    quad transposed[BLOCK_QUADS], coefficients[BLOCK_QUADS];
    transform_columns(transposed, (const quad *)pixels);
    transform_columns(coefficients, transposed);
    for (int i = 0; i < BLOCK_QUADS; i++)
        ((quad *)powers)[i] = coefficients[i] * coefficients[i];
}
