/* regression.c: the linear predictor that makes the logarithms of the residuals small.
 *
 * A residual costs about the logarithm of its size, so plain least squares would serve the few
 * bright pixels at the cost of the many dark ones. The first round weighs each sample by the
 * inverse of its neighbourhood's variance; later ones also by its last residual.
 *
 * Every sum has a fixed order and no product is fused, so all hosts find the same slopes. */
#include "regression.h"

#include "base/report.h"
#include "base/util.h"

#include <math.h>
#include <string.h>

#ifdef __clang__
#pragma STDC FP_CONTRACT OFF /* as GCC has it in ISO C */
#endif

typedef float eight __attribute__((vector_size(32), aligned(4), may_alias));
#define EIGHT(array, i) (*(eight *)((array) + (i)))

/* A second copy of a function, and of all it calls, that the loader picks where it can run. */
#ifdef __x86_64__
#define ALSO_FOR_AVX2 __attribute__((target_clones("avx2", "default"), flatten))
#else
#define ALSO_FOR_AVX2
#endif

enum { MOST = REGRESSION_MOST_FEATURES, MEDIAN_OF = 63, ROWS = 2, DOTS = 4 };

/* Keeps the equations solvable where features repeat each other, and above rounding in floats. */
static const double RIDGE = 1e-5;

/* The arrays start on cache lines, but not a power of two apart: they are used in step, and would
 * all compete for one set of the cache. */
struct regression *regression_new(size_t count)
{
    enum { LINE = 64 };
    const size_t head = ROUND_UP(sizeof(struct regression), LINE);
    const size_t pitch = (DIV_UP(count * sizeof(float), LINE) | 1) * LINE / sizeof(float);
    struct regression *problem = aligned_alloc(LINE, head + (MOST + 4) * pitch * sizeof(float));
    if (!problem) {
        fail(NULL, "out of memory");
        return NULL;
    }
    float *next = (float *)problem + head / sizeof(float);
    *problem = (struct regression){ .count = count, .target = next };
    problem->roughness = next += pitch;
    problem->weights = next += pitch;
    problem->scratch = next += pitch;
    for (int i = 0; i < MOST; i++)
        problem->features[i] = next += pitch;
    return problem;
}

float regression_median(const float *values, size_t count)
{
    float sorted[MEDIAN_OF] = { 0 };
    const size_t taken = MIN(count, MEDIAN_OF);
    for (size_t i = 0; i < taken; i++) {
        const float size = fabsf(values[i * count / taken]);
        size_t place = i;
        for (; place > 0 && sorted[place - 1] > size; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = size;
    }
    return sorted[taken / 2];
}

/* The weighted dot products of ROWS columns from `row` with DOTS from `column`. One sum would wait
 * for its own additions, so several go side by side, and they share what is loaded. */
static void find_dots(const struct regression *problem, const float *const *columns, int row,
                      int column, double matrix[][MOST + DOTS])
{
    eight sums[ROWS][DOTS] = { 0 };
    for (size_t i = 0; i < problem->count; i += 8) {
#pragma GCC unroll 2
        for (int r = 0; r < ROWS; r++) {
            const eight weighted = EIGHT(problem->weights, i) * EIGHT(columns[row + r], i);
#pragma GCC unroll 4
            for (int k = 0; k < DOTS; k++)
                sums[r][k] += weighted * EIGHT(columns[column + k], i);
        }
    }
    for (int r = 0; r < ROWS; r++)
        for (int k = 0; k < DOTS; k++) {
            double dot = 0;
            for (int lane = 0; lane < 4; lane++)
                dot += sums[r][k][lane] + sums[r][k][lane + 4];
            matrix[row + r][column + k] = dot;
        }
}

/* Gaussian elimination on the upper triangle; column `size` is the right-hand side. */
static void eliminate(double matrix[MOST][MOST + DOTS], int size, double *slopes)
{
    for (int pivot = 0; pivot < size; pivot++) {
        if (!(matrix[pivot][pivot] > 0))
            matrix[pivot][pivot] = INFINITY; /* the feature adds nothing, and gets no slope */
        for (int row = pivot + 1; row < size; row++) {
            const double factor = matrix[pivot][row] / matrix[pivot][pivot];
            for (int column = row; column <= size; column++)
                matrix[row][column] -= factor * matrix[pivot][column];
        }
    }
    for (int row = size - 1; row >= 0; row--) {
        double rest = matrix[row][size];
        for (int column = row + 1; column < size; column++)
            rest -= matrix[row][column] * slopes[column];
        slopes[row] = rest / matrix[row][row];
    }
}

static void solve_weighted(const struct regression *problem, double *slopes)
{
    double matrix[MOST + ROWS][MOST + DOTS] = { 0 };
    const int size = problem->feature_count;
    const float *columns[MOST + DOTS];
    for (int column = 0; column < MOST + DOTS; column++)
        columns[column] = column < size ? problem->features[column] : problem->target;
    for (int row = 0; row < size; row += ROWS)
        for (int column = row; column <= size; column += DOTS)
            find_dots(problem, columns, row, column, matrix);
    for (int row = 0; row < size; row++)
        matrix[row][row] *= 1 + RIDGE;
    eliminate(matrix, size, slopes);
}

static void find_residuals(const struct regression *problem, const double *slopes)
{
    memcpy(problem->scratch, problem->target, problem->count * sizeof(float));
    for (int feature = 0; feature < problem->feature_count; feature++) {
        const float slope = (float)slopes[feature];
        for (size_t i = 0; i < problem->count; i += 8)
            EIGHT(problem->scratch, i) -= slope * EIGHT(problem->features[feature], i);
    }
}

ALSO_FOR_AVX2 double regression_solve(struct regression *problem, int rounds, double *slopes)
{
    const float difference = regression_median(problem->target, problem->count);
    const float differences = (float)(problem->feature_count - REGRESSION_FIRST_DIFFERENCE);
    for (size_t i = 0; i < problem->count; i += 8) {
        eight sum = { 0 };
        for (int feature = REGRESSION_FIRST_DIFFERENCE; feature < problem->feature_count; feature++)
            sum += EIGHT(problem->features[feature], i) * EIGHT(problem->features[feature], i);
        EIGHT(problem->roughness, i) = sum / differences + (1 + difference * difference);
        EIGHT(problem->weights, i) = 1 / EIGHT(problem->roughness, i);
    }
    for (int round = 1;; round++) {
        solve_weighted(problem, slopes);
        find_residuals(problem, slopes);
        const float typical = regression_median(problem->scratch, problem->count);
        if (round == rounds)
            return typical;
        for (size_t i = 0; i < problem->count; i++)
            problem->weights[i] = 1 / (sqrtf(problem->roughness[i]) *
                                       MAX(fabsf(problem->scratch[i]), typical + 0.5F));
    }
}
