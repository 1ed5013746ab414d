/* regression.c: the linear predictor that makes the logarithms of the residuals small.
 *
 * A residual costs about the logarithm of its size, so plain least squares would serve the few
 * bright pixels at the cost of the many dark ones. The first round weighs each sample by the
 * inverse of its neighbourhood's variance; later ones also by its last residual.
 *
 * Every sum has a fixed order and no product is fused, so all hosts find the same slopes. */
#include "regression.h"

#include "report.h"
#include "util.h"

#include <math.h>
#include <string.h>

#ifdef __clang__
#pragma STDC FP_CONTRACT OFF /* as GCC has it in ISO C */
#endif

typedef float four __attribute__((vector_size(16), aligned(4), may_alias));
#define FOUR(array, i) (*(four *)((array) + (i)))

enum { MOST = REGRESSION_MOST_FEATURES, MEDIAN_OF = 63 };

/* Keeps the equations solvable where features repeat each other, and above rounding in floats. */
static const double RIDGE = 1e-5;

struct regression *regression_new(size_t count)
{
    struct regression *problem =
        allocate(NULL, 1, sizeof *problem + (MOST + 4) * count * sizeof(float));
    if (!problem)
        return NULL;
    float *next = (float *)(problem + 1);
    problem->count = count;
    problem->target = next;
    problem->roughness = next += count;
    problem->weights = next += count;
    problem->scratch = next += count;
    for (int i = 0; i < MOST; i++)
        problem->features[i] = next += count;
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

static double dot(const float *a, const float *b, size_t count)
{
    four first = { 0 }, second = { 0 };
    for (size_t i = 0; i < count; i += 8) {
        first += FOUR(a, i) * FOUR(b, i);
        second += FOUR(a, i + 4) * FOUR(b, i + 4);
    }
    first += second;
    return (double)first[0] + first[1] + first[2] + first[3];
}

/* Gaussian elimination on the upper triangle; column MOST is the right-hand side. */
static void eliminate(double matrix[MOST][MOST + 1], int size, double *slopes)
{
    for (int pivot = 0; pivot < size; pivot++) {
        if (!(matrix[pivot][pivot] > 0))
            matrix[pivot][pivot] = INFINITY; /* the feature adds nothing, and gets no slope */
        for (int row = pivot + 1; row < size; row++) {
            const double factor = matrix[pivot][row] / matrix[pivot][pivot];
            for (int column = row; column < size; column++)
                matrix[row][column] -= factor * matrix[pivot][column];
            matrix[row][MOST] -= factor * matrix[pivot][MOST];
        }
    }
    for (int row = size - 1; row >= 0; row--) {
        double rest = matrix[row][MOST];
        for (int column = row + 1; column < size; column++)
            rest -= matrix[row][column] * slopes[column];
        slopes[row] = rest / matrix[row][row];
    }
}

static void solve_weighted(const struct regression *problem, double *slopes)
{
    double matrix[MOST][MOST + 1] = { 0 };
    for (int row = 0; row < problem->feature_count; row++) {
        for (size_t i = 0; i < problem->count; i += 4)
            FOUR(problem->scratch, i) = FOUR(problem->weights, i) * FOUR(problem->features[row], i);
        for (int column = row; column < problem->feature_count; column++)
            matrix[row][column] = dot(problem->scratch, problem->features[column], problem->count);
        matrix[row][row] *= 1 + RIDGE;
        matrix[row][MOST] = dot(problem->scratch, problem->target, problem->count);
    }
    eliminate(matrix, problem->feature_count, slopes);
}

static void find_residuals(const struct regression *problem, const double *slopes)
{
    memcpy(problem->scratch, problem->target, problem->count * sizeof(float));
    for (int feature = 0; feature < problem->feature_count; feature++) {
        const float slope = (float)slopes[feature];
        for (size_t i = 0; i < problem->count; i += 4)
            FOUR(problem->scratch, i) -= slope * FOUR(problem->features[feature], i);
    }
}

double regression_solve(struct regression *problem, int rounds, double *slopes)
{
    const float difference = regression_median(problem->target, problem->count);
    const float differences = (float)(problem->feature_count - REGRESSION_FIRST_DIFFERENCE);
    for (size_t i = 0; i < problem->count; i += 4) {
        four sum = { 0 };
        for (int feature = REGRESSION_FIRST_DIFFERENCE; feature < problem->feature_count; feature++)
            sum += FOUR(problem->features[feature], i) * FOUR(problem->features[feature], i);
        FOUR(problem->roughness, i) = sum / differences + (1 + difference * difference);
        FOUR(problem->weights, i) = 1 / FOUR(problem->roughness, i);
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
