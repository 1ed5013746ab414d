/* bm3d_reference.c: every reference's group, filtered and averaged back into the image. */
#include "bm3d_reference.h"

#include <math.h>
#include <stdlib.h>

static double bessel_i0(double x)
{
    double sum = 0, term = 1;
    for (int k = 1; k < 20; k++) {
        sum += term;
        term *= x * x / (4 * k * k);
    }
    return sum;
}

static double kaiser(int i)
{
    const double place = 2.0 * i / (PATCH - 1) - 1, beta = 2;
    return bessel_i0(beta * sqrt(1 - place * place)) / bessel_i0(beta);
}

static void add_group(const struct bm3d_problem *problem, const int *group, int channel,
                      struct bm3d_basis *basis, const double *window, double *sums, double *weights)
{
    const struct planes *planes = &problem->planes;
    const struct bm3d_pass *pass = problem->pass;
    const int count = channel ? pass->colour_group : pass->group;
    const double threshold = channel ? pass->colour_threshold : pass->threshold;
    int places[PATCH_AREA][PATCH_AREA];
    patch noisy[PATCH_AREA], pilot[PATCH_AREA];
    for (int k = 0; k < count; k++) {
        for (int i = 0; i < PATCH_AREA; i++) {
            places[k][i] = channel * planes->frames * planes->size + group[k] +
                           i / PATCH * planes->pitch + i % PATCH;
            noisy[k][i] = problem->noisy[places[k][i]];
            pilot[k][i] = problem->pilot[places[k][i]];
        }
    }
    const double weight = pass->shrinkage == BM3D_RIDGE && channel == 0
                              ? bm3d_reference_ridge(threshold, noisy, pilot)
                              : bm3d_reference_shrink(pass, basis, threshold, count, noisy, pilot);
    for (int k = 0; k < count; k++) {
        for (int i = 0; i < PATCH_AREA; i++) {
            sums[places[k][i]] += weight * window[i] * noisy[k][i];
            weights[places[k][i]] += weight * window[i];
        }
    }
}

void bm3d_reference_pass(const struct bm3d_problem *problem, float *estimate)
{
    const struct planes *planes = &problem->planes;
    const size_t count = (size_t)planes->size * planes->channels * planes->frames;
    double *sums = calloc(2 * count, sizeof *sums);
    if (!sums)
        abort();
    double *weights = sums + count, window[PATCH_AREA];
    for (int i = 0; i < PATCH_AREA; i++)
        window[i] = kaiser(i / PATCH) * kaiser(i % PATCH);
    struct bm3d_basis basis;
    bm3d_reference_basis(&basis, problem->pass->wavelet, problem->correlation);
    for (int y = 0; y <= problem->last_y; y += problem->pass->step) {
        for (int x = 0; x <= problem->last_x; x += problem->pass->step) {
            int group[PATCH_AREA];
            bm3d_reference_match(problem, x, y, group);
            for (int channel = 0; channel < planes->channels; channel++)
                add_group(problem, group, channel, &basis, window, sums, weights);
        }
    }
    for (size_t i = 0; i < count; i++)
        estimate[i] = (float)(problem->noisy[i] - (weights[i] > 0 ? sums[i] / weights[i] : 0));
    free(sums);
}
