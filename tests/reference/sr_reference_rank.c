/* sr_reference_rank.c: rounds that lower the rank of groups of similar patches. */
#include "base/util.h"
#include "sr_reference_match.h"

#include <math.h>

enum { PIXELS = PATCH * PATCH };

struct round {
    struct sr_array image, roots, sums, counts;
    double strength;
};

static double *pixel_of(struct sr_array array, const struct patch *patch, int i)
{
    return sr_array_at(array, patch->x + i % PATCH, patch->y + i / PATCH);
}

/* Solves (Y Y' + I) Z = Y by Gauss-Jordan elimination, with Y in units of u. The change is -Z. */
static void add_changes(void *context, const struct patch *query, const struct patch matches[])
{
    const struct round *round = context;
    const double root = *sr_array_at(round->roots, MIN(query->x + CELL, round->image.width - 1),
                                     MIN(query->y + CELL, round->image.height - 1));
    double system[MOST_MATCHES][PIXELS + MOST_MATCHES] = { { 0 } };
    for (int k = 0; k < MOST_MATCHES; k++) {
        double mean = 0;
        for (int i = 0; i < PIXELS; i++)
            mean += *pixel_of(round->image, &matches[k], i) / PIXELS;
        for (int i = 0; i < PIXELS; i++)
            system[k][i] = (*pixel_of(round->image, &matches[k], i) - mean) /
                           (round->strength * root * root + 0x1p-120);
    }
    for (int k = 0; k < MOST_MATCHES; k++) {
        for (int j = 0; j < MOST_MATCHES; j++)
            for (int i = 0; i < PIXELS; i++)
                system[k][PIXELS + j] += system[k][i] * system[j][i];
        system[k][PIXELS + k] += 1 + 0x1p-16 * system[k][PIXELS + k];
    }
    for (int k = 0; k < MOST_MATCHES; k++) {
        for (int j = 0; j < MOST_MATCHES; j++) {
            const double factor = j == k ? 0 : system[j][PIXELS + k] / system[k][PIXELS + k];
            for (int i = 0; i < PIXELS + MOST_MATCHES; i++)
                system[j][i] -= factor * system[k][i];
        }
    }
    for (int k = 0; k < MOST_MATCHES; k++) {
        for (int i = 0; i < PIXELS; i++) {
            *pixel_of(round->sums, &matches[k], i) -= system[k][i] / system[k][PIXELS + k];
            *pixel_of(round->counts, &matches[k], i) += 1;
        }
    }
}

static struct sr_array contrast_roots(struct sr_array input, int width, int height)
{
    const struct sr_array roots = sr_array_new(input.width, input.height);
    FOR_ARRAY(roots, 0)
    *sr_array_at(roots, x, y) =
        sqrt(fabs(*sr_array_at(input, x + 1, y) - *sr_array_at(input, x - 1, y)) +
             fabs(*sr_array_at(input, x, y + 1) - *sr_array_at(input, x, y - 1)));
    const struct sr_array small = sr_array_filter(
        roots, DIV_UP(input.width, 8), DIV_UP(input.height, 8), TENT, (const double[]){ 3, 3 });
    return sr_array_resize(small, width, height, TENT);
}

struct sr_array sr_reference_lower_rank(const struct sr_params *params, int rounds,
                                        struct sr_array estimate, struct sr_array input)
{
    const int width = estimate.width, height = estimate.height;
    const int end[] = { DIV_UP(width, 8 * CELL) * 8, DIV_UP(height, 4 * CELL) * 4 };
    const double scale = sqrt((double)width / input.width * height / input.height);
    struct round round = { estimate, contrast_roots(input, width, height),
                           .strength = 0.19 * pow(scale, 0.8) };
    struct sr_array before = estimate;
    for (int i = 0; i < rounds; i++) {
        round.sums = sr_array_new(width, height);
        round.counts = sr_array_new(width, height);
        sr_reference_search(&params->grouping, estimate, estimate, 0, end, add_changes, &round);
        const struct sr_array next =
            sr_array_add(round.image, 0.55, sr_array_add(round.image, -1, before));
        FOR_ARRAY(next, 0)
        *sr_array_at(next, x, y) += 3.5 * round.strength * pow(*sr_array_at(round.roots, x, y), 2) *
                                    *sr_array_at(round.sums, x, y) /
                                    fmax(*sr_array_at(round.counts, x, y), 1);
        before = round.image;
        round.image = sr_reference_back_project(params, next, input);
        round.strength *= 0.92;
    }
    return round.image;
}
