/* spectrum.c: speckle, from the highest frequencies of the logarithm of the intensity.
 *
 * In the logarithm, speckle adds to the scene, whose power falls with frequency faster than its
 * own. Cells are chosen by their lowest frequencies, which say little of the speckle's draw at the
 * highest. There, a spectrum with three unknowns is fitted: the looks and two correlations. */
#include "spectrum.h"

#include "base/util.h"

#include <math.h>
#include <string.h>

#define PLAIN_SHARE 0.3    /* of the cells */
#define MOST_MISFIT 0.12   /* root mean square of the logarithm of a power, beyond chance */
#define STRIPE_MISFIT 0.3  /* the share of it that may remain, if stripes are its cause */
#define SMALLEST_STEP 0.01 /* of the search for correlations */

enum {
    CELL_SIZE = CELL_SIDE * CELL_SIDE,
    FIRST_FINE = CELL_SIDE - 2,
    LAST_COARSE = 3, /* the sum of a term's two frequencies */
    MOST_TIES = 8,   /* more samples at a cell's least or greatest value are clipped */
    MOST_GAPS = 6,
    STRIPE_TERMS = 4,
    FIRST_STEPS = 16,
    FEWEST_CELLS = 24
};

/* A fine term's place in the DCT: two from each row, and then the last rows whole. */
static int place_of(int term)
{
    const int short_rows = 2 * FIRST_FINE;
    return term < short_rows ? term / 2 * CELL_SIDE + FIRST_FINE + term % 2
                             : FIRST_FINE * CELL_SIDE + term - short_rows;
}

/* cos(k pi / 16) / 2 */
#define C1 0.49039264f
#define C2 0.46193977f
#define C3 0.41573481f
#define C4 0.35355339f
#define C5 0.27778512f
#define C6 0.19134172f
#define C7 0.09754516f

/* The orthonormal DCT's wave u at position x is waves[x][u]. */
static const float waves[CELL_SIDE][CELL_SIDE] = {
    { C4, C1, C2, C3, C4, C5, C6, C7 },     { C4, C3, C6, -C7, -C4, -C1, -C2, -C5 },
    { C4, C5, -C6, -C1, -C4, C7, C2, C3 },  { C4, C7, -C2, -C5, C4, C3, -C6, -C1 },
    { C4, -C7, -C2, C5, C4, -C3, -C6, C1 }, { C4, -C5, -C6, C1, -C4, -C7, C2, -C3 },
    { C4, -C3, C6, C7, -C4, C1, -C2, C5 },  { C4, -C1, C2, -C3, C4, -C5, C6, -C7 }
};

/* Transforms the columns of `from` into the rows of `to`. */
static void transform(float *restrict to, const float *restrict from)
{
    for (int column = 0; column < CELL_SIDE; column++) {
        float sums[CELL_SIDE] = { 0 };
        for (int x = 0; x < CELL_SIDE; x++)
#pragma GCC unroll 8
            for (int u = 0; u < CELL_SIDE; u++)
                sums[u] += from[x * CELL_SIDE + column] * waves[x][u];
        memcpy(to + column * CELL_SIDE, sums, sizeof sums);
    }
}

/* A few scattered gaps take the geometric mean of their neighbours. */
static void fill_gaps(float values[CELL_SIZE])
{
    int gaps = 0;
    for (int i = 0; i < CELL_SIZE; i++)
        gaps += isnan(values[i]) != 0;
    for (int i = 0; i < CELL_SIZE && gaps > 0 && gaps <= MOST_GAPS; i++) {
        const int x = i % CELL_SIDE;
        const int neighbours[] = { x > 0 ? i - 1 : -1, x < CELL_SIDE - 1 ? i + 1 : -1,
                                   i - CELL_SIDE, i + CELL_SIDE };
        float sum = 0, count = 0;
        for (int k = 0; k < 4 && isnan(values[i]); k++)
            if (neighbours[k] >= 0 && neighbours[k] < CELL_SIZE && values[neighbours[k]] > 0) {
                sum += logf(values[neighbours[k]]);
                count++;
            }
        if (count > 0)
            values[i] = expf(sum / count);
    }
}

static bool is_usable(const float values[CELL_SIZE])
{
    float least = INFINITY, greatest = 0;
    int positives = 0, ties[2] = { 0 };
    for (int i = 0; i < CELL_SIZE; i++) {
        least = MIN(least, values[i]);
        greatest = MAX(greatest, values[i]);
    }
    for (int i = 0; i < CELL_SIZE; i++) {
        positives += values[i] > 0;
        ties[0] += values[i] == least;
        ties[1] += values[i] == greatest;
    }
    return positives == CELL_SIZE && MAX(ties[0], ties[1]) <= MOST_TIES;
}

struct nlsar_cell nlsar_cell_measure(const float *intensities, int pitch)
{
    struct nlsar_cell cell = { 0 };
    float logs[CELL_SIZE], halfway[CELL_SIZE], terms[CELL_SIZE];
    for (int y = 0; y < CELL_SIDE; y++)
        memcpy(logs + y * CELL_SIDE, intensities + y * pitch, CELL_SIDE * sizeof *logs);
    fill_gaps(logs);
    if (!is_usable(logs))
        return cell;
    for (int i = 0; i < CELL_SIZE; i++)
        logs[i] = logf(logs[i]);
    transform(halfway, logs);
    transform(terms, halfway);
    for (int i = 0; i < CELL_SIZE; i++) {
        const float deviation = logs[i] - terms[0] / CELL_SIDE;
        cell.variance += deviation * deviation / CELL_SIZE;
        cell.third_moment += deviation * deviation * deviation / CELL_SIZE;
    }
    for (int v = 0; v <= LAST_COARSE; v++)
        for (int u = v == 0; u + v <= LAST_COARSE; u++)
            cell.coarse += terms[v * CELL_SIDE + u] * terms[v * CELL_SIDE + u];
    for (int term = 0; term < FINE_TERMS; term++)
        cell.fine[term] = terms[place_of(term)] * terms[place_of(term)];
    return cell;
}

/* The cells' mean powers, and how each wave's power follows from a covariance at each lag. */
struct fit {
    double powers[FINE_TERMS];
    double responses[CELL_SIDE][CELL_SIDE];
    bool skips_stripes; /* the terms that are constant along rows or columns */
};

/* Of each wave, where the correlation at lag 1 is `correlation` to the power of each order. */
static void find_gains(double gains[LOG_ORDERS][CELL_SIDE], const struct fit *fit,
                       double correlation)
{
    for (int lag = 0; lag < CELL_SIDE; lag++) {
        const double first = pow(correlation, lag * lag);
        double power = first;
        for (int order = 0; order < LOG_ORDERS && power > 1e-9; order++) {
            for (int u = 0; u < CELL_SIDE; u++)
                gains[order][u] += power * fit->responses[lag][u];
            power *= first;
        }
    }
}

/* Finds the looks for the speckle's correlations, and returns the mean squared error of the powers'
 * logarithms. */
static double fit_looks(struct nlsar_speckle *speckle, const struct fit *fit)
{
    double gains[2][LOG_ORDERS][CELL_SIDE] = { 0 }, misfit = 0;
    for (int axis = 0; axis < 2; axis++)
        find_gains(gains[axis], fit, speckle->correlation[axis]);
    const int terms = FINE_TERMS - (fit->skips_stripes ? STRIPE_TERMS : 0);
    for (int round = 0; round < 8; round++) {
        double weights[LOG_ORDERS], mean = 0, squares = 0;
        const double white = nlsar_log_weights(weights, speckle->looks);
        for (int term = 0; term < FINE_TERMS; term++) {
            const int u = place_of(term) % CELL_SIDE, v = place_of(term) / CELL_SIDE;
            if (fit->skips_stripes && u * v == 0)
                continue;
            double power = white;
            for (int order = 0; order < LOG_ORDERS; order++)
                power += weights[order] * gains[0][order][u] * gains[1][order][v];
            const double error = logf((float)(power / fit->powers[term]));
            mean += error / terms;
            squares += error * error / terms;
        }
        /* The powers fall as the first to third power of the looks. */
        speckle->looks = fmin(fmax(speckle->looks * exp(mean / 1.6), 0.7), 1e9);
        misfit = speckle->looks > 0.7 ? squares - mean * mean : squares;
        if (fabs(mean) < 0.01)
            break;
    }
    return misfit;
}

/* A compass search, from white speckle. */
static double fit_speckle(struct nlsar_speckle *best, const struct fit *fit)
{
    static const int moves[][2] = {
        { 1, 1 }, { -1, -1 }, { 1, 0 }, { 0, 1 }, { -1, 0 }, { 0, -1 }
    };
    *best = (struct nlsar_speckle){
        nlsar_looks_of_log_variance(fit->powers[fit->skips_stripes ? 2 : 0]), { 0, 0 }
    };
    double least = fit_looks(best, fit);
    for (int steps = FIRST_STEPS; steps > 0;) {
        const double before = least;
        for (size_t move = 0; move < ARRAY_LEN(moves); move++) {
            struct nlsar_speckle other = *best;
            for (int axis = 0; axis < 2; axis++)
                other.correlation[axis] = fmin(
                    fmax(best->correlation[axis] + steps * SMALLEST_STEP * moves[move][axis], 0),
                    MOST_CORRELATION);
            const double misfit = fit_looks(&other, fit);
            if (misfit < least - 1e-5) {
                least = misfit;
                *best = other;
            }
        }
        steps /= least < before ? 1 : 2;
    }
    return least;
}

/* The third cumulant of the logarithm of speckle is near -1 / ((L - 1/2)^2 + 1/6). */
static double looks_of_third_moment(double moment)
{
    return moment < 0 ? 0.5 + sqrt(fmax(-1 / moment - 1.0 / 6, 0)) : INFINITY;
}

static int compare_coarse(const void *left, const void *right)
{
    const float a = ((const struct nlsar_cell *)left)->coarse,
                b = ((const struct nlsar_cell *)right)->coarse;
    return (a > b) - (a < b);
}

struct nlsar_spectrum nlsar_spectrum_fit(struct nlsar_cell *cells, size_t count)
{
    qsort(cells, count, sizeof *cells, compare_coarse);
    for (; count > 0 && cells->coarse == 0; count--)
        cells++;
    const int plain = (int)(PLAIN_SHARE * (double)count);
    if (plain < FEWEST_CELLS)
        return (struct nlsar_spectrum){ 0 };
    struct fit fit = { 0 };
    for (int x = 0; x < CELL_SIZE; x++)
        for (int u = 0; u < CELL_SIDE; u++)
            fit.responses[abs(x / CELL_SIDE - x % CELL_SIDE)][u] +=
                waves[x / CELL_SIDE][u] * waves[x % CELL_SIDE][u];
    double variance = 0, third_moment = 0, finest = 0;
    for (const struct nlsar_cell *cell = cells; cell < cells + plain; cell++) {
        variance += (double)cell->variance / plain;
        third_moment += (double)cell->third_moment / plain;
        for (int term = 0; term < FINE_TERMS; term++)
            fit.powers[term] += (double)cell->fine[term] / plain;
    }
    for (int term = 0; term < FINE_TERMS; term++) {
        const int u = place_of(term) % CELL_SIDE, v = place_of(term) / CELL_SIDE;
        fit.powers[term] += 1e-20;
        finest += u + v >= 2 * FIRST_FINE ? fit.powers[term] / 6 : 0; /* there are six */
    }
    struct nlsar_spectrum spectrum = { .area = plain * CELL_SIZE,
                                       .floor_looks = nlsar_looks_of_log_variance(finest),
                                       .skew_looks = looks_of_third_moment(third_moment) };
    /* A mean of n squares has a relative variance of 2 / n, and a skewness a variance of 6 / n.
     * Cells may overlap. */
    const double allowed = 2.3 / plain + MOST_MISFIT * MOST_MISFIT;
    const double misfit = fit_speckle(&spectrum.speckle, &fit);
    struct nlsar_speckle unstriped;
    fit.skips_stripes = true;
    spectrum.fits = misfit < allowed;
    if (!spectrum.fits && fit_speckle(&unstriped, &fit) < fmin(allowed, STRIPE_MISFIT * misfit)) {
        spectrum.fits = true;
        spectrum.speckle = unstriped;
        return spectrum; /* a few stripes make the third moment, so it sets no limit */
    }
    const double samples =
        spectrum.area / (2 * nlsar_speckle_area(&spectrum.speckle, (int[]){ 1, 1 }));
    spectrum.least_skew_looks =
        looks_of_third_moment(third_moment - 2 * sqrt(6 / samples * pow(variance, 3)));
    return spectrum;
}
