/* patch_transform.cl: the separable transform of a patch's 64 pixels, in two stages of eight.
 *
 * The first stage takes each run of eight pixels (see patches.cl), and the second each column u of
 * the runs. In a square these are its rows and columns. In a cube, the first transforms two rows
 * and then adds and subtracts them; the second ends the DCT down the rows, on the sums if u < 4 and
 * else on the differences, and transforms through the slices. */
#include "transforms.cl"

/* The number of a coefficient's basis function across, down and through the patch. */
#define ACROSS(i) ((i) % PATCH_SIDE)
#define DOWN(i) (CUBES ? (i) / 4 % 4 : (i) / PATCH)
#define THROUGH(i) ((i) / 16)

INLINE float coefficient_energy(int i)
{
    return basis_energy(DOWN(i)) * basis_energy(ACROSS(i)) * (CUBES ? basis_energy(THROUGH(i)) : 1);
}

INLINE float coefficient_scale(int i)
{
    return inverse_scale(DOWN(i)) * inverse_scale(ACROSS(i)) *
           (CUBES ? inverse_scale(THROUGH(i)) : 1);
}

#if CUBES
/* Each stage's steps are symmetric matrices, so its inverse is the same steps in reverse. */
INLINE void forward_run(floats v[8])
{
    forward_side(v);
    forward_side(v + 4);
    UNROLL
    for (int i = 0; i < 4; i++)
        butterfly(&v[i], &v[i + 4], 1);
}

INLINE void inverse_run(floats v[8])
{
    UNROLL
    for (int i = 0; i < 4; i++)
        butterfly(&v[i], &v[i + 4], 1);
    inverse_side(v);
    inverse_side(v + 4);
}

INLINE void combine_pairs(floats v[8], int u)
{
    UNROLL
    for (int i = 0; i < 8; i += 2)
        butterfly(&v[i], &v[i + 1], u < 4 ? 1 : TAN2);
}

INLINE void transform_slices(floats v[8], bool inverts)
{
    floats even[4] = { v[0], v[2], v[4], v[6] }, odd[4] = { v[1], v[3], v[5], v[7] };
    inverts ? inverse_side(even) : forward_side(even);
    inverts ? inverse_side(odd) : forward_side(odd);
    UNROLL
    for (int i = 0; i < 4; i++) {
        v[2 * i] = even[i];
        v[2 * i + 1] = odd[i];
    }
}

INLINE void forward_column(floats v[8], int u)
{
    combine_pairs(v, u);
    transform_slices(v, false);
}

INLINE void inverse_column(floats v[8], int u)
{
    transform_slices(v, true);
    combine_pairs(v, u);
}
#else
#define forward_run forward_side
#define inverse_run inverse_side
#define forward_column(v, u) forward_side(v)
#define inverse_column(v, u) inverse_side(v)
#endif
