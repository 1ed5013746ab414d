/* matrices.c: speckle, from how covariance matrices scatter apart from their brightness.
 *
 * Let M be a pixel's D x D matrix times the inverse of the local mean, scaled to a trace of 1.
 * Texture multiplies a whole matrix, so M is free of it. For a Wishart matrix of L looks, the mean
 * of tr(M^2) is (D + L) / (D L + 1), which falls from 1 to 1 / D. */
#include "matrices.h"

#include "base/util.h"

#include <complex.h>
#include <math.h>

#define LEAST_PIVOT 1e-5f /* over its entry of the diagonal; less is a singular mean */

enum { CELL_SIZE = CELL_SIDE * CELL_SIDE, FEWEST_CELLS = 8 };

struct matrix {
    float complex at[MOST_CHANNELS][MOST_CHANNELS];
};

static struct matrix matrix_at(const float *elements, size_t plane_size, int channels)
{
    struct matrix m = { 0 };
    const float *next = elements + channels * plane_size;
    for (int i = 0; i < channels; i++) {
        m.at[i][i] = elements[i * plane_size];
        for (int j = i + 1; j < channels; j++, next += 2 * plane_size) {
            m.at[i][j] = next[0] + next[plane_size] * I;
            m.at[j][i] = conjf(m.at[i][j]);
        }
    }
    return m;
}

/* tr(A B) of Hermitian matrices. */
static float inner_product(const struct matrix *a, const struct matrix *b)
{
    float sum = 0;
    for (int i = 0; i < MOST_CHANNELS; i++)
        for (int j = 0; j < MOST_CHANNELS; j++)
            sum += crealf(a->at[i][j]) * crealf(b->at[i][j]) +
                   cimagf(a->at[i][j]) * cimagf(b->at[i][j]);
    return sum;
}

/* Applies to each matrix the steps of Cholesky's method that would turn `mean` into the identity.
 */
static bool whiten(struct matrix *matrices, int count, struct matrix mean, int channels)
{
    const struct matrix start = mean;
    for (int k = 0; k < channels; k++) {
        const float pivot = crealf(mean.at[k][k]);
        if (!(pivot > LEAST_PIVOT * crealf(start.at[k][k]) && pivot > 0))
            return false;
        const float scale = 1 / sqrtf(pivot);
        const struct matrix before = mean;
        for (int n = 0; n <= count; n++) {
            struct matrix *m = n < count ? &matrices[n] : &mean;
            for (int i = k + 1; i < channels; i++) {
                const float complex factor = before.at[i][k] / pivot;
                for (int j = 0; j < channels; j++)
                    m->at[i][j] -= factor * m->at[k][j];
                for (int j = 0; j < channels; j++)
                    m->at[j][i] -= conjf(factor) * m->at[j][k];
            }
            for (int j = 0; j < channels; j++) {
                m->at[k][j] *= scale;
                m->at[j][k] *= scale;
            }
        }
    }
    return true;
}

/* Scales each matrix to a trace of 1, and returns their mean. */
static struct matrix normalise(struct matrix matrices[CELL_SIZE])
{
    struct matrix mean = { 0 };
    for (struct matrix *m = matrices; m < matrices + CELL_SIZE; m++) {
        const float scale = 1 / crealf(m->at[0][0] + m->at[1][1] + m->at[2][2]);
        for (int i = 0; i < MOST_CHANNELS; i++)
            for (int j = 0; j < MOST_CHANNELS; j++)
                mean.at[i][j] += (m->at[i][j] *= scale) / CELL_SIZE;
    }
    return mean;
}

struct nlsar_scatter nlsar_scatter_measure(const float *elements, size_t plane_size, int pitch,
                                           int channels)
{
    struct matrix m[CELL_SIZE];
    for (int i = 0; i < CELL_SIZE; i++)
        m[i] = matrix_at(elements + i / CELL_SIDE * pitch + i % CELL_SIDE, plane_size, channels);
    if (!whiten(m, CELL_SIZE, normalise(m), channels))
        return (struct nlsar_scatter){ 0 };
    const struct matrix mean = normalise(m);
    const float centre = inner_product(&mean, &mean);
    float variance = 0, steps[2] = { 0 }; /* squared distances, from the mean and to neighbours */
    for (int i = 0; i < CELL_SIZE; i++) {
        const float square = inner_product(&m[i], &m[i]);
        variance += (square - centre) / CELL_SIZE;
        for (int axis = 0; axis < 2; axis++) {
            const struct matrix *other = m + i - (axis ? CELL_SIDE : 1);
            if (axis ? i >= CELL_SIDE : i % CELL_SIDE > 0)
                steps[axis] +=
                    (square + inner_product(other, other) - 2 * inner_product(&m[i], other)) /
                    (CELL_SIZE - CELL_SIDE);
        }
    }
    if (!(variance > 1e-5f))
        return (struct nlsar_scatter){ 0 };
    return (struct nlsar_scatter){
        variance, { 1 - steps[0] / (2 * variance), 1 - steps[1] / (2 * variance) }
    };
}

static int compare_variances(const void *left, const void *right)
{
    const float a = ((const struct nlsar_scatter *)left)->variance,
                b = ((const struct nlsar_scatter *)right)->variance;
    return (a > b) - (a < b);
}

struct nlsar_speckle nlsar_scatter_speckle(struct nlsar_scatter *cells, size_t count, int channels)
{
    qsort(cells, count, sizeof *cells, compare_variances);
    for (; count > 0 && cells->variance == 0; count--)
        cells++;
    struct nlsar_speckle speckle = { 0 };
    if (count < FEWEST_CELLS)
        return speckle;
    /* Cells across edges lie above the median. */
    const size_t plain = count * 2 / 3;
    double steps[2] = { 0 }, kept = 1;
    for (size_t i = 0; i < plain; i++)
        for (int axis = 0; axis < 2; axis++)
            steps[axis] += (1.0 - cells[i].correlation[axis]) / (double)plain;
    /* A cell's own mean takes up part of the variance, and more of it with correlation. */
    for (int round = 0; round < 4; round++) {
        for (int axis = 0; axis < 2; axis++)
            speckle.correlation[axis] = fmin(fmax(1 - steps[axis] * kept, 0), MOST_CORRELATION);
        kept = 1 - nlsar_speckle_area(&speckle, (int[]){ 1, 1 }) / CELL_SIZE;
    }
    const double square = cells[plain * 2 / 3].variance / kept + 1.0 / channels;
    speckle.looks = fmax((channels - square) / (channels * square - 1), 1);
    return speckle;
}
