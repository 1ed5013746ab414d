/* training.c: tables of weights, from how unlike patches of pure speckle are.
 *
 * The speckle is simulated with the looks and correlation that the scene was found to have, so
 * three numbers decide the tables, and a small or slightly textured training area does no harm. */
#include "training.h"

#include "report.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SIDE = 160,                                /* of the square whose patches are compared */
    APART = LARGEST_PATCH + LARGEST_SCALE + 2, /* patches so far apart share nothing */
    HALO = APART + CELL,
    DIRECTIONS = 4,
    BINS = 2048,
    DEGREES = 49, /* of the chi-square law that distances are mapped to */
};

#define PEAK_FRACTION 0.5269 /* at which that law's quantile is DEGREES */
#define PILOT_RANGE 3.5      /* units at which the weights of a second pass end */
#define RARE 4.75            /* standard deviations that one draw in a million exceeds */

/* Wilson and Hilferty: the quantile, over the mean, of a gamma law at z standard deviations. */
static double gamma_quantile(double shape, double z)
{
    return pow(fmax(1 - 1 / (9 * shape) + z / (3 * sqrt(shape)), 0), 3);
}

double training_weight(double fraction, const float falloffs[2])
{
    double z = 0;
    for (int round = 0; round < 24; round++)
        z += ldexp(erfc(-z / M_SQRT2) / 2 < fraction ? 8 : -8, -round);
    const double excess = gamma_quantile(DEGREES / 2.0, z) - 1;
    return fraction < 1 ? exp(-falloffs[excess > 0] * fabs(excess)) : 0;
}

static void join_knots(struct table *table, const double weights[KNOTS])
{
    for (int i = 0; i < KNOTS - 1; i++) {
        table->slopes[i] = (float)(weights[i + 1] - weights[i]);
        table->intercepts[i] = (float)weights[i] - (float)i * table->slopes[i];
    }
}

/* The corners of a patch in a summed-area table. */
static uint32_t patch_sum(const uint32_t *corner, int pitch, int patch)
{
    return corner[patch * pitch + patch] - corner[patch * pitch] - corner[patch] + corner[0];
}

static void fit_table(struct table *table, const uint32_t *sums, struct planes planes, int patch,
                      double mean, const float falloffs[2])
{
    const double width = 16 * mean * patch * patch / BINS, per_width = 1 / width;
    double below[BINS + 1] = { 0 }; /* the fraction under the start of each bin */
    int counts[BINS] = { 0 }, total = 0;
    for (int i = 0; i < DIRECTIONS; i++)
        for (int y = 0; y < SIDE - patch; y++)
            for (int x = y % 2; x < SIDE - patch; x += 2, total++) {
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
            training_weight(below[bin] + (at - bin) * (below[bin + 1] - below[bin]), falloffs);
    }
    *table = (struct table){ .peak = (float)(top * width),
                             .below = (float)(per_width / steps[0]),
                             .above = (float)(per_width / steps[1]) };
    join_knots(table, weights);
}

/* A pilot holds little noise, so the more alike, the better: the weight is
 * 2 exp(-(distance / unit)^1.5). The pixel itself, which has shaped the pilot, counts half. */
static void make_pilot_table(struct table *table, double unit)
{
    const double step = PILOT_RANGE / (KNOTS - 1 - PEAK_KNOT);
    double weights[KNOTS] = { 0 };
    for (int i = PEAK_KNOT; i < KNOTS - 1; i++)
        weights[i] = 2 * exp(-pow((i - PEAK_KNOT) * step, 1.5));
    *table = (struct table){ .above = (float)(1 / (unit * step)) };
    join_knots(table, weights);
}

/* Ring r holds the offsets with r^2 - r < dx^2 + dy^2 <= r^2 + r. */
static void list_offsets(struct sweep *sweep, int radius, const int spacing[2])
{
    int count = 0;
    for (int r = 1; r <= radius; r++) {
        for (int dy = 0; dy <= r; dy++)
            for (int dx = dy ? -r : 1; dx <= r; dx++)
                if (dx * dx + dy * dy > r * r - r && dx * dx + dy * dy <= r * r + r) {
                    sweep->offsets[2 * count] = dx * spacing[0];
                    sweep->offsets[2 * count++ + 1] = dy * spacing[1];
                }
        sweep->ring_ends[sweep->ring_count++] = count;
    }
}

/* Turns the dissimilarities into summed-area tables, and returns their mean. */
static double add_up(uint32_t *distances, struct planes planes)
{
    uint64_t total = 0;
    for (int i = 0; i < DIRECTIONS; i++)
        for (int y = 0; y < SIDE; y++) {
            uint32_t *row = distances + i * planes.size + y * planes.pitch, along = 0;
            for (int x = 0; x < SIDE; x++) {
                along += row[x];
                row[x] = along + (y ? row[x - planes.pitch] : 0);
            }
            total += along;
        }
    return fmax((double)total / (DIRECTIONS * SIDE * SIDE), 1);
}

static int compare_speckle(const struct recipe *recipe, struct queue *queue,
                           struct scratch *scratch, const struct tile *tile, int scale)
{
    static const int directions[DIRECTIONS][2] = { { 1, 0 }, { 0, 1 }, { 1, 1 }, { -1, 1 } };
    if (tile_enqueue_guide(queue, scratch, recipe, tile, APART, scale, 0))
        return -1;
    for (int i = 0; i < DIRECTIONS; i++) {
        const int step = APART * (directions[i][0] + directions[i][1] * tile->planes.pitch);
        if (LAUNCH(queue, guide_program(queue->device, &recipe->method), "compare",
                   row_grid(queue->device, SIDE, SIDE, 1), ARG(scratch->guide.memory),
                   ARG(tile->planes), ARG(tile->core), ARG(step), ARG(tile->estimate->memory),
                   ARG(i)))
            return -1;
    }
    if (buffer_download(queue, tile->estimate, sizeof(cl_int) * DIRECTIONS * tile->planes.size))
        return -1;
    return queue_finish(queue);
}

static void fit_sweep(struct sweep *sweep, const struct recipe *recipe, const struct pass *pass,
                      const struct tile *tile)
{
    const struct method *method = &recipe->method;
    const double looks = recipe->speckle.looks;
    uint32_t *sums = (uint32_t *)tile->estimate->host + HALO * tile->planes.pitch + HALO;
    const double mean = add_up(sums, tile->planes);
    *sweep =
        (struct sweep){ .unknown = (int)(pass->pilot_share > 0 ? pass->leniency * mean / 2 : mean),
                        .speckle_variance = (float)(pass->tolerance / looks),
                        .outlier =
                            method->keeps_targets ? (float)gamma_quantile(looks, RARE) : INFINITY,
                        .squarings = pass->squarings,
                        .reach = window_reach(method, pass) };
    list_offsets(sweep, pass->radius, method->spacing);
    for (int i = 0; i < pass->patches.count; i++) {
        const int patch = pass->patches.values[i];
        sweep->halves[i] = patch / 2;
        if (pass->pilot_share > 0)
            make_pilot_table(&sweep->tables[i], pass->leniency * mean * patch * patch);
        else
            fit_table(&sweep->tables[i], sums, tile->planes, patch, mean, method->falloffs);
    }
}

/* A pair of detected images and a phase keeps no coherence, however many looks it has. */
static void drop_coherence(struct planes planes, float *samples)
{
    for (float *at = samples; at < samples + planes.size; at++) {
        float *re = at + 2 * planes.size, *im = re + planes.size;
        const float factor = sqrtf(at[0] * at[planes.size] / (*re * *re + *im * *im + FLT_MIN));
        *re *= factor;
        *im *= factor;
    }
}

static int train(struct recipe *recipe, struct queue *queue, struct scratch *scratch)
{
    const struct method *method = &recipe->method;
    struct tile tile = { .samples = &scratch->speckle, .estimate = &scratch->distances };
    tile_lay_out(&tile, SIDE, SIDE, HALO);
    const size_t plane_bytes = sizeof(cl_float) * tile.planes.size;
    const size_t sample_bytes = plane_bytes * method->channels * method->channels;
    if (buffer_reserve_shared(queue, &recipe->sweeps, MOST_SWEEPS * sizeof(struct sweep)) ||
        buffer_reserve_shared(queue, tile.samples, sample_bytes) ||
        buffer_reserve_shared(queue, tile.estimate, DIRECTIONS * plane_bytes) ||
        speckle_simulate(&recipe->speckle, method->channels, SIDE + 2 * HALO, tile.planes,
                         tile.samples->host))
        return -1;
    if (method->has_rank_one && method->channels == 2 && recipe->speckle.looks > 1)
        drop_coherence(tile.planes, tile.samples->host);
    if (buffer_upload(queue, tile.samples, sample_bytes) ||
        tile_enqueue_no_fringes(queue, scratch, &tile))
        return -1;
    struct sweep *sweep = recipe->sweeps.host;
    for (const struct pass *pass = method->passes; pass < method->passes + method->pass_count;
         pass++)
        for (int i = 0; i < pass->scales.count; i++, sweep++) {
            if (compare_speckle(recipe, queue, scratch, &tile, pass->scales.values[i]))
                return -1;
            fit_sweep(sweep, recipe, pass, &tile);
            sweep->is_first = i == 0;
        }
    return buffer_upload(queue, &recipe->sweeps, recipe->sweeps.size) ? -1 : queue_finish(queue);
}

static bool serves(const struct recipe *recipe, const struct method *method,
                   const struct speckle *speckle)
{
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c) */
    return memcmp(&recipe->method, method, sizeof *method) == 0 &&
           recipe->speckle.looks == speckle->looks &&
           recipe->speckle.correlation[0] == speckle->correlation[0] &&
           recipe->speckle.correlation[1] == speckle->correlation[1];
}

const struct recipe *recipe_get(struct queue *queue, struct scratch *scratch,
                                const struct method *method, const struct speckle *speckle)
{
    for (int i = 0; i < KEPT_RECIPES; i++)
        if (serves(&scratch->recipes[i], method, speckle))
            return &scratch->recipes[i];
    struct recipe *recipe = &scratch->recipes[scratch->recipes_trained++ % KEPT_RECIPES];
    recipe->method = *method;
    recipe->speckle = *speckle;
    if (queue_finish(queue) == 0 && train(recipe, queue, scratch) == 0)
        return recipe;
    recipe->speckle.looks = 0;
    return NULL;
}
