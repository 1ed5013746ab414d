/* regression.c: the linear predictors that make the logarithms of the residuals small.
 *
 * A residual costs about the logarithm of its size, so plain least squares would serve the few
 * bright pixels at the cost of the many dark ones. The first round weighs each sample by the
 * inverse square of its neighbourhood's roughness; later ones also by its last residual.
 *
 * With columns X, weights W and residuals r, a round adds to the slopes the solution s of
 * X'WX s = X'Wr. Most of the work is in the matrix, which only steers the step. So it is summed
 * once, with the mean of the targets' weights: each target's matrix is then the leading part of
 * the next one's, and one elimination serves all. The first round has the whole way to go, so there
 * the targets have the same weights, which makes its step exact.
 *
 * Every sum has a fixed order and no product is fused, so all hosts find the same slopes. */
#include "regression.h"

#include "base/report.h"
#include "base/util.h"

#include <assert.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef __clang__
#pragma STDC FP_CONTRACT OFF /* as GCC has it in ISO C */
#endif

typedef regression_lanes floats;
typedef int32_t ints __attribute__((vector_size(sizeof(floats))));
#define SIZES(values) ((floats)((ints)(values)&INT32_MAX))

enum {
    LANES = REGRESSION_LANES,
    TARGETS = REGRESSION_TARGETS,
    MOST = REGRESSION_MOST_COLUMNS,
    MEDIAN_OF = REGRESSION_MEDIAN_OF,
    ROWS = 2,
    DOTS = 4,
    SLACK = DOTS - ROWS, /* columns by which a block of products may pass the last */
    TILE = 32, /* groups that stay in the first cache while all their products are summed */
    /* A first round that others follow skips groups, the more the more there are. */
    ROUGH_GROUPS = 64,
    ROUGH_STEP = 3
};

typedef double equations[MOST][MOST + TARGETS];

/* Keeps the equations solvable where columns repeat each other, and above rounding in floats. */
static const double RIDGE = 1e-5;

/* Reweighting overstates the cost's curvature, so its steps fall short by about this factor. */
static const double RELAXATION = 1.5;

/* What a round's weights follow from. */
struct weighting {
    const struct regression_fit *fits; /* of the round before */
    float least_roughness;
    bool is_first;
};

static int columns_of(const struct regression *problem)
{
    return problem->targets[TARGETS - 1] + 1;
}

int b3d_regression_allocate(struct regression *problem)
{
    const size_t count = problem->groups * columns_of(problem);
    problem->table = aligned_alloc(sizeof(floats), (count + SLACK) * sizeof(floats));
    if (!problem->table)
        return fail(NULL, "out of memory; try a smaller --memory");
    memset(problem->table + count, 0, SLACK * sizeof(floats));
    return 0;
}

static const floats *group_at(const struct regression *problem, size_t group)
{
    return problem->table + group * columns_of(problem);
}

/* The median is the largest size that at most half of the sizes are below. */
float b3d_regression_median(const float values[MEDIAN_OF])
{
    float median = 0;
    for (int i = 0; i < MEDIAN_OF; i++) {
        int below = 0;
        for (int k = 0; k < MEDIAN_OF; k++)
            below += fabsf(values[k]) < fabsf(values[i]);
        median = MAX(median, fabsf(values[i]) * (float)(below <= MEDIAN_OF / 2));
    }
    return median;
}

static void find_residuals(floats *residuals, const floats *group, int target, const float *slopes)
{
    floats rest = group[target];
#pragma GCC unroll 4
    for (int column = 0; column < target; column++)
        rest -= slopes[column] * group[column];
    *residuals = rest;
}

static float typical_residual(const struct regression *problem, int target, const float *slopes)
{
    float values[MEDIAN_OF];
    for (size_t i = 0; i < MEDIAN_OF; i++) {
        floats residuals;
        find_residuals(&residuals, group_at(problem, i * problem->groups / MEDIAN_OF), target,
                       slopes);
        values[i] = residuals[i % LANES];
    }
    return b3d_regression_median(values);
}

/* Adds a group's share of each target's gradient, and gives the mean of the targets' weights. */
static void weigh(floats *mean, floats gradients[][MOST], const struct regression *problem,
                  const floats *group, const struct weighting *by)
{
    floats sum = { 0 }, both = { 0 };
    for (int i = 0, next = REGRESSION_FIRST_DIFFERENCE; i < TARGETS; i++) {
        const int known = problem->targets[by->is_first ? 0 : i];
#pragma GCC unroll 4
        for (; next < known; next++)
            sum += SIZES(group[next]);
        const floats roughness =
            sum / (float)(next - REGRESSION_FIRST_DIFFERENCE) + by->least_roughness;
        floats residuals;
        find_residuals(&residuals, group, problem->targets[i], by->fits[i].slopes);
        const float least = by->fits[i].typical_residual + 0.5F;
        const floats twice_larger = SIZES(residuals) + least + SIZES(SIZES(residuals) - least);
        const floats weights = 1 / (roughness * (by->is_first ? roughness : twice_larger));
        const floats weighted = weights * residuals;
#pragma GCC unroll 4
        for (int column = 0; column < problem->targets[i]; column++)
            gradients[i][column] += weighted * group[column];
        both += weights;
    }
    *mean = both / TARGETS;
}

/* Adds the weighted products of ROWS columns from `row` with DOTS from `column`. One sum would wait
 * for its own additions, so several go side by side, and they share what is loaded. */
static void add_products(floats totals[][MOST + SLACK], const floats *tile, size_t pitch,
                         const floats *weights, size_t count, int row, int column)
{
    floats sums[ROWS][DOTS];
#pragma GCC unroll 8
    for (int i = 0; i < ROWS * DOTS; i++)
        sums[i / DOTS][i % DOTS] = totals[row + i / DOTS][column + i % DOTS];
    for (size_t i = 0; i < count; i++, tile += pitch) {
#pragma GCC unroll 2
        for (int r = 0; r < ROWS; r++) {
            const floats weighted = weights[i] * tile[row + r];
#pragma GCC unroll 4
            for (int k = 0; k < DOTS; k++)
                sums[r][k] += weighted * tile[column + k];
        }
    }
#pragma GCC unroll 8
    for (int i = 0; i < ROWS * DOTS; i++)
        totals[row + i / DOTS][column + i % DOTS] = sums[i / DOTS][i % DOTS];
}

static double sum_of(const floats *lanes)
{
    double sum = 0;
    for (int lane = 0; lane < LANES / 2; lane++)
        sum += (*lanes)[lane] + (*lanes)[lane + LANES / 2];
    return sum;
}

/* The upper triangle of the matrix, and the gradients to its right, from one group in `step`. */
static void find_equations(equations matrix, const struct regression *problem, size_t step,
                           const struct weighting *by)
{
    const int size = problem->targets[TARGETS - 1];
    floats totals[MOST][MOST + SLACK], gradients[TARGETS][MOST] = { 0 };
    for (int row = 0; row <= size; row++)
        memset(totals[row], 0, (columns_of(problem) + SLACK) * sizeof(floats));
    for (size_t first = 0; first < problem->groups; first += TILE * step) {
        const size_t count = MIN(DIV_UP(problem->groups - first, step), TILE);
        floats weights[TILE];
        for (size_t i = 0; i < count; i++)
            weigh(&weights[i], gradients, problem, group_at(problem, first + i * step), by);
        for (int row = 0; row < size; row += ROWS)
            for (int column = row; column < size; column += DOTS)
                add_products(totals, group_at(problem, first), step * columns_of(problem), weights,
                             count, row, column);
    }
    for (int row = 0; row < size; row++) {
        for (int column = row; column < size; column++)
            matrix[row][column] = sum_of(&totals[row][column]);
        matrix[row][row] *= 1 + RIDGE;
        for (int i = 0; i < TARGETS; i++)
            matrix[row][size + i] = sum_of(&gradients[i][row]);
    }
}

/* Gaussian elimination on the upper triangle. */
static void eliminate(equations matrix, int size)
{
    for (int pivot = 0; pivot < size; pivot++) {
        if (!(matrix[pivot][pivot] > 0))
            matrix[pivot][pivot] = INFINITY; /* the column adds nothing, and gets no slope */
        for (int row = pivot + 1; row < size; row++) {
            const double factor = matrix[pivot][row] / matrix[pivot][pivot];
            for (int column = row; column < size + TARGETS; column++)
                matrix[row][column] -= factor * matrix[pivot][column];
        }
    }
}

/* Solves the first `size` equations for the right-hand side in column `side`. */
static void add_step(float *slopes, double factor, equations matrix, int size, int side)
{
    double steps[MOST];
    for (int row = size - 1; row >= 0; row--) {
        double rest = matrix[row][side];
        for (int column = row + 1; column < size; column++)
            rest -= matrix[row][column] * steps[column];
        steps[row] = rest / matrix[row][row];
        slopes[row] += (float)(factor * steps[row]);
    }
}

static void solve(const struct regression *problem, int rounds, struct regression_fit fits[TARGETS])
{
    const int size = problem->targets[TARGETS - 1];
    assert(problem->targets[0] <= size && size < MOST);
    memset(fits, 0, TARGETS * sizeof *fits);
    const float difference = typical_residual(problem, problem->targets[0], fits[0].slopes);
    struct weighting by = { fits, .least_roughness = 0.5F + 0.4F * difference, .is_first = true };
    for (int round = 1; round <= rounds; round++, by.is_first = false) {
        const bool is_rough = by.is_first && rounds > 1;
        equations matrix = { 0 };
        find_equations(matrix, problem,
                       is_rough ? MIN(DIV_UP(problem->groups, ROUGH_GROUPS), ROUGH_STEP) : 1, &by);
        eliminate(matrix, size);
        for (int i = 0; i < TARGETS; i++) {
            const int target = problem->targets[i];
            add_step(fits[i].slopes, by.is_first ? 1 : RELAXATION, matrix, target, size + i);
            fits[i].typical_residual = typical_residual(problem, target, fits[i].slopes);
        }
    }
}

#ifdef __x86_64__
/* A second copy of all of the above. */
__attribute__((target("avx2"), flatten)) static void
solve_with_avx2(const struct regression *problem, int rounds, struct regression_fit fits[TARGETS])
{
    solve(problem, rounds, fits);
}
#endif

void b3d_regression_solve(const struct regression *problem, int rounds,
                          struct regression_fit fits[TARGETS])
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) {
        solve_with_avx2(problem, rounds, fits);
        return;
    }
#endif
    solve(problem, rounds, fits);
}
