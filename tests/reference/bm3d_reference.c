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

/* A cube's is 1 / e for each of its faces that a pixel lies on. */
static double window_at(const struct bm3d_pass *pass, struct bm3d_index at)
{
    if (!pass->window_depth)
        return kaiser(at.y) * kaiser(at.x);
    return pow(0.368,
               (at.x % (CUBE - 1) == 0) + (at.y % (CUBE - 1) == 0) + (at.z % (CUBE - 1) == 0));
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
                           bm3d_reference_offset(problem, i);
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
        window[i] = window_at(problem->pass, bm3d_reference_index(problem->pass, i));
    struct bm3d_basis basis;
    bm3d_reference_basis(&basis, problem->pass, problem->correlation);
    const int step = problem->pass->step, last_z = planes->frames - CUBE;
    const int layers = problem->pass->window_depth ? (last_z + step - 1) / step + 1 : 1;
    for (int layer = 0; layer < layers; layer++) {
        const int z =
            problem->pass->window_depth ? (int)fmin(layer * step, last_z) : planes->own_frame;
        for (int y = 0; y <= problem->last_y; y += step) {
            for (int x = 0; x <= problem->last_x; x += step) {
                int group[PATCH_AREA];
                bm3d_reference_match(problem, x, y, z, group);
                for (int channel = 0; channel < planes->channels; channel++)
                    add_group(problem, group, channel, &basis, window, sums, weights);
            }
        }
    }
    for (size_t i = 0; i < count; i++)
        estimate[i] = (float)(problem->noisy[i] - (weights[i] > 0 ? sums[i] / weights[i] : 0));
    free(sums);
}
