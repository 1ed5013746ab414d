/* shape.c: tell the noise in a measured spectrum from the texture that is left in it.
 *
 * The noise's spectrum is modelled as exp(sum of c[i][j] cos(i wx) cos(j wy)) for i, j <= 3. That
 * is positive, spans the range of a strong blur with few terms, and levels off at low frequencies
 * as short-range correlation does. Texture keeps rising there, and is modelled as t / f^3. Both
 * are fitted to the logarithm of the measured DCT powers, by Gauss-Newton steps. */
#include "spectrum.h"

#include "base/util.h"

#include <string.h>

enum {
    GRID = 12, /* frequencies from 0 to pi */
    ORDERS = 4,
    TEXTURE = 0, /* the terms: log t, then c */
    LEVEL = 1,
    TERMS = 1 + ORDERS * ORDERS
};

struct shape_fit {
    const struct measured_spectrum *measured;
    double cosines[BLOCK_SIDE][GRID];  /* cos(lag * w) */
    double response[BLOCK_SIDE][GRID]; /* the share that each DCT coefficient takes from w */
    double terms[TERMS];
};

static void make_tables(struct shape_fit *fit)
{
    for (int lag = 0; lag < BLOCK_SIDE; lag++)
        for (int w = 0; w < GRID; w++)
            fit->cosines[lag][w] = cos(lag * M_PI * (w + 0.5) / GRID);
    for (int u = 0; u < BLOCK_SIDE; u++) {
        double basis[BLOCK_SIDE];
        for (int x = 0; x < BLOCK_SIDE; x++)
            basis[x] = noise_dct_basis(u, x);
        for (int w = 0; w < GRID; w++) {
            double sum = 0;
            for (int a = 0; a < BLOCK_SIDE; a++)
                for (int b = 0; b < BLOCK_SIDE; b++)
                    sum += basis[a] * basis[b] * fit->cosines[MAX(a - b, b - a)][w];
            fit->response[u][w] = sum / GRID;
        }
    }
}

static void make_density(double density[GRID][GRID], const struct shape_fit *fit)
{
    double total = 0;
    for (int y = 0; y < GRID; y++)
        for (int x = 0; x < GRID; x++) {
            double sum = 0;
            for (int term = 0; term < ORDERS * ORDERS; term++)
                sum += fit->terms[LEVEL + term] * fit->cosines[term / ORDERS][y] *
                       fit->cosines[term % ORDERS][x];
            density[y][x] = exp(sum);
            total += density[y][x];
        }
    /* A trace of white noise keeps every variance clear of rounding error. */
    for (int y = 0; y < GRID; y++)
        for (int x = 0; x < GRID; x++)
            density[y][x] += 1e-6 * total / (GRID * GRID);
}

/* out[v][u] = sum of density * rows[v] * rows[u], times the cosines of one term of the model. */
static void project(double out[BLOCK_AREA], double density[GRID][GRID],
                    const double rows[BLOCK_SIDE][GRID], const struct shape_fit *fit, int term)
{
    const double *along_y = fit->cosines[term / ORDERS], *along_x = fit->cosines[term % ORDERS];
    for (int v = 0; v < BLOCK_SIDE; v++) {
        double line[GRID] = { 0 };
        for (int y = 0; y < GRID; y++)
            for (int x = 0; x < GRID; x++)
                line[x] += rows[v][y] * along_y[y] * density[y][x];
        for (int u = 0; u < BLOCK_SIDE; u++) {
            double sum = 0;
            for (int x = 0; x < GRID; x++)
                sum += line[x] * along_x[x] * rows[u][x];
            out[v * BLOCK_SIDE + u] = sum;
        }
    }
}

/* Gauss-Jordan elimination; the matrix is positive definite. Leaves the answer in the last column.
 */
static void solve(double system[TERMS][TERMS + 1], int count)
{
    for (int pivot = 0; pivot < count; pivot++) {
        const double scale = 1 / system[pivot][pivot];
        for (int column = 0; column <= TERMS; column++)
            system[pivot][column] *= scale;
        for (int row = 0; row < count; row++) {
            const double factor = row == pivot ? 0 : system[row][pivot];
            for (int column = 0; column <= TERMS; column++)
                system[row][column] -= factor * system[pivot][column];
        }
    }
}

/* Adds one residual to the normal equations, and returns its part of the loss. */
static double observe(double system[TERMS][TERMS + 1], int count, const double gradient[TERMS],
                      double residual, double variance)
{
    for (int row = 0; row < count; row++) {
        const double weighted = gradient[row] / variance;
        for (int column = 0; column < count; column++)
            system[row][column] += weighted * gradient[column];
        system[row][TERMS] += weighted * residual;
    }
    return residual * residual / variance;
}

/* Moves the first `count` terms one step. Returns -2 log likelihood from before the step. */
static double improve(struct shape_fit *fit, int count)
{
    double density[GRID][GRID], slopes[TERMS][BLOCK_AREA] = { { 0 } };
    double system[TERMS][TERMS + 1] = { { 0 } };
    const struct shape_fit *tables = fit;
    make_density(density, fit);
    for (int term = LEVEL; term < count; term++)
        project(slopes[term], density, tables->response, fit, term - LEVEL);
    const double texture = exp(fit->terms[TEXTURE]);
    double loss = 0, mean = 0;
    for (int k = 0; k < BLOCK_AREA; k++)
        mean += slopes[LEVEL][k] / BLOCK_AREA;
    for (int k = 1; k < BLOCK_AREA; k++) {
        const double squared = squared_frequency(k);
        slopes[TEXTURE][k] = texture / (squared * sqrt(squared));
        const double power = slopes[TEXTURE][k] + slopes[LEVEL][k];
        /* Chance, texture's departure from its law, and the noise's from its own, which is
         * largest, and matters least, where the noise is weakest. */
        const double unsure = 0.5 * slopes[TEXTURE][k] / power;
        const double rough = 0.03 + 0.1 * MAX(log(mean / slopes[LEVEL][k]), 0);
        const double variance =
            2 / (fit->measured->blocks[k] + 1) + unsure * unsure + rough * rough;
        const double residual = log(fit->measured->power[k] / power);
        double gradient[TERMS];
        for (int term = 0; term < count; term++)
            gradient[term] = slopes[term][k] / power;
        loss += observe(system, count, gradient, residual, variance) + log(variance);
    }
    /* The mean cannot be measured, and texture hides its neighbours. A blur does not weaken the
     * lowest frequencies, so a dip there counts as an error. */
    for (int k = 1; k <= 2 * BLOCK_SIDE; k++) {
        const double dip = log(slopes[LEVEL][k] / slopes[LEVEL][0]);
        if (squared_frequency(k) > 4 || dip <= 0)
            continue;
        double gradient[TERMS] = { 0 };
        for (int term = LEVEL; term < count; term++)
            gradient[term] =
                slopes[term][0] / slopes[LEVEL][0] - slopes[term][k] / slopes[LEVEL][k];
        loss += observe(system, count, gradient, dip, 0.07 * 0.07);
    }
    for (int term = 0; term < count; term++)
        system[term][term] += 0.5; /* damping, for terms that the data hardly touch */
    solve(system, count);
    double longest = 1.5;
    for (int term = LEVEL; term < count; term++)
        longest = MAX(longest, fabs(system[term][TERMS]));
    for (int term = LEVEL; term < count; term++)
        fit->terms[term] += system[term][TERMS] * 1.5 / longest;
    fit->terms[TEXTURE] += MAX(MIN(system[TEXTURE][TERMS], 1.5), -1.5);
    return loss;
}

static double fit_terms(struct shape_fit *fit, int count)
{
    const double *power = fit->measured->power;
    for (int term = 0; term < TERMS; term++)
        fit->terms[term] = 0;
    for (int k = 1; k < BLOCK_AREA; k++)
        fit->terms[LEVEL] += log(power[k]) / (BLOCK_AREA - 1);
    /* From a level start, texture takes all of a steep spectrum and may never give it back. */
    const double texture = log((power[1] + power[BLOCK_SIDE]) / 8);
    const bool is_steep = power[2 * BLOCK_SIDE + 2] > 3 * power[BLOCK_AREA - 1];
    for (int round = 0; round < 3 && is_steep && count == TERMS; round++) {
        fit->terms[TEXTURE] = texture - 2;
        improve(fit, count);
    }
    fit->terms[TEXTURE] = texture;
    /* A step can overshoot far where the data hardly hold the terms. It is then cut back. */
    double least = INFINITY, best[TERMS];
    memcpy(best, fit->terms, sizeof best);
    for (int round = 0; round < 20; round++) {
        double tried[TERMS];
        memcpy(tried, fit->terms, sizeof tried);
        const double loss = improve(fit, count), gain = least - loss;
        if (gain > 0) {
            least = loss;
            memcpy(best, tried, sizeof best);
        } else {
            for (int term = 0; term < TERMS; term++)
                fit->terms[term] = best[term] + 0.3 * (tried[term] - best[term]);
        }
        if (fabs(gain) < 0.5)
            break;
    }
    memcpy(fit->terms, best, sizeof best);
    return least;
}

void noise_spectrum_explain(struct noise_spectrum *spectrum,
                            const struct measured_spectrum *measured)
{
    struct shape_fit fit = { .measured = measured };
    const struct shape_fit *tables = &fit;
    make_tables(&fit);
    const double white_loss = fit_terms(&fit, LEVEL + 1);
    const double shaped_loss = fit_terms(&fit, TERMS);

    double density[GRID][GRID], covariance[BLOCK_AREA];
    make_density(density, &fit);
    project(covariance, density, tables->cosines, &fit, 0);
    project(spectrum->variances, density, tables->response, &fit, 0);
    for (int k = 0; k < BLOCK_AREA; k++) {
        spectrum->correlation[k / BLOCK_SIDE][k % BLOCK_SIDE] = covariance[k] / covariance[0];
        spectrum->variances[k] *= GRID * GRID / covariance[0];
    }
    spectrum->is_white = false;
    /* Chance alone gives 15 on average, one for each added term. */
    const bool is_significant = white_loss - shaped_loss > 60;
    /* What is as smooth as a blur of two pixels is a pattern in the scene. */
    const bool is_noise = MAX(spectrum->correlation[0][1], spectrum->correlation[1][0]) < 0.94;
    if (!is_significant || !is_noise)
        noise_spectrum_set_white(spectrum);
}
