/* tables.c: tables of weights, from how unlike patches of pure speckle are. */
#include "tables.h"

#include "base/util.h"

#include <math.h>

enum {
    BINS = 2048,
    DEGREES = 49, /* of the chi-square law that distances are mapped to */
};

#define PEAK_FRACTION 0.5269 /* at which that law's quantile is DEGREES */
#define PILOT_RANGE 3.5      /* units at which the weights of a second pass end */

/* Standard deviations below 1 at which a mean ratio begins to count as a line, and counts fully. */
#define DOUBTFUL_LINE 3.0
#define SURE_LINE 3.6

/* By Wilson and Hilferty's approximation. */
double nlsar_gamma_quantile(double shape, double z)
{
    return pow(fmax(1 - 1 / (9 * shape) + z / (3 * sqrt(shape)), 0), 3);
}

double nlsar_table_weight(double fraction, const float falloffs[2])
{
    double z = 0;
    for (int round = 0; round < 24; round++)
        z += ldexp(erfc(-z / M_SQRT2) / 2 < fraction ? 8 : -8, -round);
    const double excess = nlsar_gamma_quantile(DEGREES / 2.0, z) - 1;
    return fraction < 1 ? exp(-falloffs[excess > 0] * fabs(excess)) : 0;
}

static void join_knots(struct table *table, const double weights[KNOTS])
{
    for (int i = 0; i < KNOTS - 1; i++) {
        table->slopes[i] = (float)(weights[i + 1] - weights[i]);
        table->intercepts[i] = (float)weights[i] - (float)i * table->slopes[i];
    }
}

double nlsar_tables_add_up(uint32_t *distances, struct planes planes)
{
    uint64_t total = 0;
    for (int i = 0; i < TRAINING_DIRECTIONS; i++)
        for (int y = 0; y < TRAINING_SIDE; y++) {
            uint32_t *row = distances + i * planes.size + y * planes.pitch, along = 0;
            for (int x = 0; x < TRAINING_SIDE; x++) {
                along += row[x];
                row[x] = along + (y ? row[x - planes.pitch] : 0);
            }
            total += along;
        }
    return fmax((double)total / (TRAINING_DIRECTIONS * TRAINING_SIDE * TRAINING_SIDE), 1);
}

/* The corners of a patch in a summed-area table. */
static uint32_t patch_sum(const uint32_t *corner, int pitch, int patch)
{
    return corner[patch * pitch + patch] - corner[patch * pitch] - corner[patch] + corner[0];
}

void nlsar_table_fit(struct table *table, const uint32_t *sums, struct planes planes, int patch,
                     double mean, const float falloffs[2], double top_weight)
{
    const double width = 16 * mean * patch * patch / BINS, per_width = 1 / width;
    double below[BINS + 1] = { 0 }; /* the fraction under the start of each bin */
    int counts[BINS] = { 0 }, total = 0;
    for (int i = 0; i < TRAINING_DIRECTIONS; i++)
        for (int y = 0; y < TRAINING_SIDE - patch; y++)
            for (int x = y % 2; x < TRAINING_SIDE - patch; x += 2, total++) {
                const uint32_t sum =
                    patch_sum(sums + i * planes.size + y * planes.pitch + x, planes.pitch, patch);
                counts[(int)MIN(sum * per_width, BINS - 1)]++;
            }
    int least = 0, peak = 0, greatest = 0;
    for (int i = 0; i < BINS; i++) {
        below[i + 1] = below[i] + (double)counts[i] / total;
        least = below[i] < 1e-4 ? i : least;
        peak = below[i] < PEAK_FRACTION ? i : peak;
        greatest = counts[i] ? i + 1 : greatest;
    }
    const double top = peak + (PEAK_FRACTION - below[peak]) / (below[peak + 1] - below[peak]);
    const double steps[2] = { (top - least) / PEAK_KNOT,
                              (greatest - top) / (KNOTS - 1 - PEAK_KNOT) };
    double weights[KNOTS] = { 0 };
    for (int i = 0; i < KNOTS - 1; i++) {
        const double at = fmax(top + (i - PEAK_KNOT) * steps[i > PEAK_KNOT], 0);
        const int bin = (int)at;
        weights[i] =
            top_weight *
            nlsar_table_weight(below[bin] + (at - bin) * (below[bin + 1] - below[bin]), falloffs);
    }
    *table = (struct table){ .peak = (float)(top * width),
                             .below = (float)(per_width / steps[0]),
                             .above = (float)(per_width / steps[1]) };
    join_knots(table, weights);
}

/* A pilot holds little noise, so the more alike, the better: the weight falls as
 * exp(-(distance / unit)^1.5). */
void nlsar_table_for_pilot(struct table *table, double unit, double top_weight)
{
    const double step = PILOT_RANGE / (KNOTS - 1 - PEAK_KNOT);
    double weights[KNOTS] = { 0 };
    for (int i = PEAK_KNOT; i < KNOTS - 1; i++)
        weights[i] = top_weight * exp(-pow((i - PEAK_KNOT) * step, 1.5));
    *table = (struct table){ .above = (float)(1 / (unit * step)) };
    join_knots(table, weights);
}

/* Taps lie two pixels apart: at odd distances on one side and at even ones on the other, so that
 * neighbours along a line share half of them. */
void nlsar_lines_fit(struct line lines[LINE_DIRECTIONS], const struct nlsar_speckle *speckle)
{
    for (int k = 0; k < LINE_DIRECTIONS; k++) {
        struct line *line = &lines[k];
        const double angle = M_PI * k / LINE_DIRECTIONS;
        double covariance = LINE_TAPS;
        for (int i = 0; i < LINE_TAPS; i++) {
            const int along = 2 * i - LINE_TAPS + (i < LINE_TAPS / 2);
            int *tap = line->taps[i];
            tap[0] = (int)lround(along * cos(angle));
            tap[1] = (int)lround(along * sin(angle));
            for (int j = 0; j < i; j++)
                covariance += 2 * pow(speckle->correlation[0], pow(tap[0] - line->taps[j][0], 2)) *
                              pow(speckle->correlation[1], pow(tap[1] - line->taps[j][1], 2));
        }
        const double looks = speckle->looks * LINE_TAPS * LINE_TAPS / covariance;
        const double doubtful = nlsar_gamma_quantile(looks, -DOUBTFUL_LINE);
        line->doubtful = (float)(doubtful - 1);
        line->steepness = (float)(1 / (doubtful - nlsar_gamma_quantile(looks, -SURE_LINE)));
    }
}
