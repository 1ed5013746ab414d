/* weigh.cl: how much of each match goes into a query's result.
 *
 * The weights w are the ridge regression of the query's descriptor q on those of its matches c:
 *
 *     (C'C + diag(r)) w = C'q,    r_k = (ridge + mismatch_ridge |q - c_k|^2 / 2) (1 + g_k^2 / 4),
 *
 * where g_k is the query's contrast over the match's. The match is added gain w_k g_k times. A poor
 * match, or a faint one that would have to be amplified, thus gives little, and no match nothing.
 */
#include "describe.cl"

#define IS_PAPER (MATCHES == 1)
#define TRUSTED_GAIN 2.0f
#define LARGEST_GAIN 1e3f

/* Gaussian elimination on the lower triangle of a positive definite matrix. */
INLINE void solve(floats matrix[MATCHES][MATCHES], floats vector[MATCHES])
{
    UNROLL
    for (int k = 0; k < MATCHES; k++) {
        matrix[k][k] = quotient(1, matrix[k][k]);
        UNROLL
        for (int j = 0; j < MATCHES; j++) {
            if (j <= k)
                continue;
            const floats factor = matrix[j][k] * matrix[k][k];
            UNROLL
            for (int i = 0; i < MATCHES; i++) {
                if (i > k && i <= j)
                    matrix[j][i] -= factor * matrix[i][k];
            }
            vector[j] -= factor * vector[k];
        }
    }
    UNROLL
    for (int k = MATCHES - 1; k >= 0; k--) {
        UNROLL
        for (int j = 0; j < MATCHES; j++) {
            if (j > k)
                vector[k] -= matrix[j][k] * vector[j];
        }
        vector[k] *= matrix[k][k];
    }
}

/* A single match is copied as it is, as in the paper. Products are in the codes' units. */
INLINE void weigh(floats gains[MATCHES], const struct descriptor *query,
                  const struct descriptor matches[MATCHES], struct search search)
{
    if (IS_PAPER) {
        gains[0] = 1;
        return;
    }
    const floats own = to_floats(code_product(query->code, query->code, CODE_WORDS));
    floats products[MATCHES][MATCHES], weights[MATCHES];
    UNROLL
    for (int k = 0; k < MATCHES; k++) {
        weights[k] = to_floats(code_product(matches[k].code, query->code, CODE_WORDS));
        UNROLL
        for (int j = 0; j < MATCHES; j++) {
            if (j <= k)
                products[k][j] =
                    to_floats(code_product(matches[k].code, matches[j].code, CODE_WORDS));
        }
        const floats gain = quotient(query->contrast, matches[k].contrast);
        const floats mismatch = (products[k][k] + own) * 0.5f - weights[k];
        gains[k] = LESSER(gain, LARGEST_GAIN);
        products[k][k] +=
            (search.ridge * (CODE_UNIT * CODE_UNIT) + search.mismatch_ridge * mismatch) *
            (1 + gains[k] * gains[k] * (1 / (TRUSTED_GAIN * TRUSTED_GAIN)));
    }
    solve(products, weights);
    UNROLL
    for (int k = 0; k < MATCHES; k++)
        gains[k] *= search.gain * weights[k];
}
