/* matrix.cl: solving (X' X + m I) R = Y for square matrices of side 64.
 *
 * The left side is factored as U' D^-1 U, where U is upper triangular and D is its diagonal.
 * Forming it, factoring and solving all add multiples of rows to BLOCK rows held in registers.
 * A lane is a column. On a GPU each column has a work-item; on a CPU one item takes them all. */
#include "cl/work_group.h"
#include "layout.h"

#define BLOCK 8
#define SIDE PATCH_AREA
#define ROW (SIDE + GREATER(LANES, 4)) /* padded, against conflicts down a column */

#if SCHEDULE_GPU
#define FOR_COLUMNS(j, from) for (int j = LOCAL_ID, once = j >= (from); once; once = 0)
#define OWN_COLUMNS 1
#else
#define FOR_COLUMNS(j, from) for (int j = (from) / LANES * LANES; j < SIDE; j += LANES)
#define OWN_COLUMNS (SIDE / LANES)
#endif

#define MATRIX(name) SHARED float(*name)[ROW]
#define AT(matrix, i, j) (*(SHARED floats *)&(matrix)[i][j])

/* The lower half of U is empty on its left, so its rows may overlap. With that, a GPU's two
 * matrices fit 32 KiB. */
#define OVERLAP (SCHEDULE_GPU ? SIDE / 2 : 0)
#define ROW_START(i) ((i)*ROW - GREATER((i)-SIDE / 2, 0) * OVERLAP)
#define ROW_OF(u, i) ((u) + ROW_START(i))
#define PITCH_OF(i) ((i) < SIDE / 2 ? ROW : ROW - OVERLAP)
#define PART_OF(u, i, j) (*(SHARED floats *)&ROW_OF(u, i)[j])

/* A matrix in private memory: each item holds its own columns. */
typedef floats held_matrix[OWN_COLUMNS][SIDE];
#define HELD(held, i, j) (held)[(j) / LANES % OWN_COLUMNS][i]

INLINE_ON_GPU void store_transposed(MATRIX(to), held_matrix from)
{
    LOCAL_BARRIER();
    FOR_COLUMNS (j, 0) {
        UNROLL_ON_GPU
        for (int i = 0; i < SIDE; i += LANES) {
            floats v[LANES];
            UNROLL
            for (int l = 0; l < LANES; l++)
                v[l] = HELD(from, i + l, j);
            transpose(v);
            UNROLL
            for (int l = 0; l < LANES; l++)
                AT(to, j + l, i) = v[l];
        }
    }
    LOCAL_BARRIER();
}

/* rows[b] += factors[b * stride] * row */
INLINE void add_multiples(floats rows[BLOCK], SHARED const float *factors, int stride, floats row)
{
    UNROLL
    for (int b = 0; b < BLOCK; b++)
        rows[b] += factors[b * stride] * row;
}

/* Fills in rows i to i + BLOCK - 1 of U, and the inverses of their pivots. */
INLINE void factor_block(SHARED float *u, SHARED float *inverses, MATRIX(x), int i, float ridge)
{
    FOR_COLUMNS (j, i) {
        floats rows[BLOCK] = { 0 };
        UNROLL_BY_4
        for (int p = 0; p < SIDE; p++)
            add_multiples(rows, &x[p][i], 1, AT(x, p, j));
        /* The ridge grows with the diagonal, or rounding would swamp it in a group of high
         * contrast. */
        UNROLL
        for (int b = 0; b < BLOCK; b++)
            rows[b] = j + LANE_NUMBERS == i + b ? rows[b] * (1 + 0x1p-15f) + ridge : rows[b];
        UNROLL_BY_4
        for (int m = 0; m < i; m++)
            add_multiples(rows, &ROW_OF(u, m)[i], 1, PART_OF(u, m, j) * -inverses[m]);
        UNROLL
        for (int b = 0; b < BLOCK; b++)
            PART_OF(u, i + b, j) = rows[b];
    }
    UNROLL
    for (int b = 0; b < BLOCK; b++) {
        LOCAL_BARRIER();
        const float inverse =
            1 / GREATER(ROW_OF(u, i + b)[i + b], ridge); /* no pivot is below it */
        FOR_COLUMNS (j, i) {
            const floats row = PART_OF(u, i + b, j) * inverse;
            UNROLL
            for (int below = b + 1; below < BLOCK; below++)
                PART_OF(u, i + below, j) -= ROW_OF(u, i + b)[i + below] * row;
        }
        if (get_local_id(0) == 0)
            inverses[i + b] = inverse;
    }
    LOCAL_BARRIER();
}

/* Returns the share of unit noise in Y that Y - m R would keep, roughly: pivot d lets through
 * 1 - m / d of its direction. */
INLINE_ON_GPU float factor(SHARED float *u, SHARED float *inverses, MATRIX(x), float ridge)
{
    for (int i = 0; i < SIDE; i += BLOCK)
        factor_block(u, inverses, x, i, ridge);
    float kept = 0;
    for (int i = 0; i < SIDE; i++)
        kept += (1 - ridge * inverses[i]) * (1 - ridge * inverses[i]);
    return kept / SIDE;
}

/* Turns column p of `y` from Y into R: forward through U', then back through U. */
INLINE_ON_GPU void solve(MATRIX(y), int p, SHARED float *u, SHARED const float *inverses)
{
    for (int i = 0; i < SIDE; i += BLOCK) {
        floats known[BLOCK] = { 0 };
        UNROLL_BY_4
        for (int m = 0; m < i; m++)
            add_multiples(known, &ROW_OF(u, m)[i], 1, AT(y, m, p));
        UNROLL
        for (int b = 0; b < BLOCK; b++) {
            const floats row = (AT(y, i + b, p) - known[b]) * inverses[i + b];
            AT(y, i + b, p) = row;
            UNROLL
            for (int below = b + 1; below < BLOCK; below++)
                known[below] += ROW_OF(u, i + b)[i + below] * row;
        }
    }
    for (int i = SIDE - BLOCK; i >= 0; i -= BLOCK) {
        floats known[BLOCK] = { 0 };
        UNROLL_BY_4
        for (int m = i + BLOCK; m < SIDE; m++)
            add_multiples(known, &ROW_OF(u, i)[m], PITCH_OF(i), AT(y, m, p));
        UNROLL
        for (int b = BLOCK - 1; b >= 0; b--) {
            const floats row = AT(y, i + b, p) - known[b] * inverses[i + b];
            AT(y, i + b, p) = row;
            UNROLL
            for (int above = 0; above < b; above++)
                known[above] += ROW_OF(u, i + above)[i + b] * row;
        }
    }
}
