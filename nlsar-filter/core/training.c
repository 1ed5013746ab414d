/* training.c: a method's sweeps, fitted to pure speckle.
 *
 * The speckle is simulated with the looks and correlation that the scene was found to have, so
 * three numbers decide the tables, and a small or slightly textured training area does no harm. */
#include "tile.h"

#include "base/report.h"
#include "tables.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    APART = LARGEST_PATCH + LARGEST_SCALE + 2, /* patches so far apart share nothing */
    HALO = APART + CELL
};

#define GOLDEN 0.6180339887
#define INNER_SPACING 1.8 /* in the middle of a thinned window */
#define RARE 4.75         /* standard deviations that one draw in a million exceeds */

/* On a lattice of even steps, odd and even pixels would never meet, and would show as a grid. So a
 * thinned window's offsets lie on a spiral that turns by the golden section, which has no period,
 * and are rounded so that odd and even steps stay equally many. The spiral widens outwards, since
 * near pixels are the likeliest matches, but leaves out the nearest, which share the speckle. */
static void thin_offsets(struct sweep *sweep, int radius, const int spacing[2])
{
    const int count = sweep->ring_ends[radius - 1];
    int surplus[2] = { 0, 0 }; /* of even steps */
    for (int n = 0; n < count; n++) {
        const double outwards = sqrt((n + 2.5) / (count + 1.5)), angle = M_PI * fmod(n * GOLDEN, 1);
        const double thinned = (1 - outwards) * INNER_SPACING * radius + outwards * sweep->reach;
        for (int axis = 0; axis < 2; axis++) {
            const double exact = outwards * (spacing[axis] > 1 ? thinned : radius) *
                                 (axis ? sin(angle) : cos(angle));
            int step = (int)lround(exact);
            if (spacing[axis] > 1 && (step % 2 ? -surplus[axis] : surplus[axis]) > 1)
                step += exact > step ? 1 : -1;
            surplus[axis] += step % 2 ? -1 : 1;
            sweep->offsets[2 * n + axis] = step;
        }
    }
}

/* Ring r holds the offsets with r^2 - r < dx^2 + dy^2 <= r^2 + r, or as many thinned ones. */
static void list_offsets(struct sweep *sweep, int radius, const int spacing[2])
{
    int count = 0;
    for (int r = 1; r <= radius; r++) {
        for (int dy = 0; dy <= r; dy++)
            for (int dx = dy ? -r : 1; dx <= r; dx++)
                if (dx * dx + dy * dy > r * r - r && dx * dx + dy * dy <= r * r + r) {
                    sweep->offsets[2 * count] = dx;
                    sweep->offsets[2 * count++ + 1] = dy;
                }
        sweep->ring_ends[sweep->ring_count++] = count;
    }
    if (sweep->reach > radius)
        thin_offsets(sweep, radius, spacing);
}

static int compare_speckle(const struct nlsar_trained_method *trained, struct queue *queue,
                           struct nlsar_scratch *scratch, const struct nlsar_tile *tile, int scale)
{
    static const int directions[TRAINING_DIRECTIONS][2] = {
        { 1, 0 }, { 0, 1 }, { 1, 1 }, { -1, 1 }
    };
    if (nlsar_tile_enqueue_guide(queue, scratch, trained, tile, APART, scale, 0))
        return -1;
    for (int i = 0; i < TRAINING_DIRECTIONS; i++) {
        const int step = APART * (directions[i][0] + directions[i][1] * tile->planes.pitch);
        if (LAUNCH(queue, nlsar_guide_program(queue->device, &trained->method), "compare",
                   row_grid(queue->device, TRAINING_SIDE, TRAINING_SIDE, 1),
                   ARG(scratch->guide.memory), ARG(tile->planes), ARG(tile->core), ARG(step),
                   ARG(tile->estimate->memory), ARG(i)))
            return -1;
    }
    if (buffer_download(queue, tile->estimate,
                        sizeof(cl_int) * TRAINING_DIRECTIONS * tile->planes.size))
        return -1;
    return queue_finish(queue);
}

static void fit_sweep(struct sweep *sweep, const struct nlsar_trained_method *trained,
                      const struct nlsar_pass *pass, const struct nlsar_tile *tile)
{
    const struct nlsar_method *method = &trained->method;
    const double looks = trained->speckle.looks;
    uint32_t *sums = (uint32_t *)tile->estimate->host + HALO * tile->planes.pitch + HALO;
    const double mean = nlsar_tables_add_up(sums, tile->planes);
    *sweep = (struct sweep){
        .unknown = (int)(pass->pilot_share > 0 ? pass->distance_unit * mean / 2 : mean),
        .speckle_variance = (float)(pass->tolerance / looks),
        .outlier = method->keeps_targets ? (float)nlsar_gamma_quantile(looks, RARE) : INFINITY,
        .squarings = pass->squarings,
        .reach = nlsar_window_reach(method, pass)
    };
    list_offsets(sweep, pass->radius, method->spacing);
    for (int i = 0; i < pass->patches.count; i++) {
        const int patch = pass->patches.values[i];
        sweep->halves[i] = patch / 2;
        if (pass->pilot_share > 0)
            nlsar_table_for_pilot(&sweep->tables[i], pass->distance_unit * mean * patch * patch,
                                  pass->match_weight);
        else
            nlsar_table_fit(&sweep->tables[i], sums, tile->planes, patch, mean, method->falloffs,
                            pass->match_weight);
    }
}

/* A phase keeps no coherence, however many looks it has. With it come two intensities, the
 * interferogram's magnitude, or nothing. */
static void drop_coherence(struct planes planes, int formed_as, float *samples)
{
    for (float *at = samples; at < samples + planes.size; at++) {
        float *re = at + 2 * planes.size, *im = re + planes.size;
        if (formed_as)
            at[0] = at[planes.size] = formed_as == FORM_PHASE ? 1 : sqrtf(hypotf(*re, *im));
        const float factor = sqrtf(at[0] * at[planes.size] / (*re * *re + *im * *im + FLT_MIN));
        *re *= factor;
        *im *= factor;
    }
}

static int train(struct nlsar_trained_method *trained, struct queue *queue,
                 struct nlsar_scratch *scratch)
{
    const struct nlsar_method *method = &trained->method;
    struct nlsar_tile tile = { .samples = &scratch->speckle, .estimate = &scratch->distances };
    nlsar_tile_lay_out(&tile, TRAINING_SIDE, TRAINING_SIDE, HALO);
    const size_t plane_bytes = sizeof(cl_float) * tile.planes.size;
    const size_t sample_bytes = plane_bytes * method->channels * method->channels;
    if (buffer_reserve_shared(queue, &trained->sweeps, MOST_SWEEPS * sizeof(struct sweep)) ||
        buffer_reserve_shared(queue, tile.samples, sample_bytes) ||
        buffer_reserve_shared(queue, tile.estimate, TRAINING_DIRECTIONS * plane_bytes) ||
        nlsar_speckle_simulate(&trained->speckle, method->channels, TRAINING_SIDE + 2 * HALO,
                               tile.planes, tile.samples->host))
        return -1;
    if (method->has_rank_one && method->channels == 2 &&
        (trained->speckle.looks > 1 || method->formed_as))
        drop_coherence(tile.planes, method->formed_as, tile.samples->host);
    if (buffer_upload(queue, tile.samples, sample_bytes) ||
        nlsar_tile_enqueue_no_fringes(queue, scratch, &tile))
        return -1;
    if (method->restores_lines) {
        if (buffer_reserve_shared(queue, &trained->lines, LINE_DIRECTIONS * sizeof(struct line)))
            return -1;
        nlsar_lines_fit(trained->lines.host, &trained->speckle);
        if (buffer_upload(queue, &trained->lines, trained->lines.size))
            return -1;
    }
    struct sweep *sweep = trained->sweeps.host;
    for (const struct nlsar_pass *pass = method->passes; pass < method->passes + method->pass_count;
         pass++)
        for (int i = 0; i < pass->scales.count; i++, sweep++) {
            if (compare_speckle(trained, queue, scratch, &tile, pass->scales.values[i]))
                return -1;
            fit_sweep(sweep, trained, pass, &tile);
            sweep->is_first = i == 0;
        }
    return buffer_upload(queue, &trained->sweeps, trained->sweeps.size) ? -1 : queue_finish(queue);
}

static bool is_trained_for(const struct nlsar_trained_method *trained,
                           const struct nlsar_method *method, const struct nlsar_speckle *speckle)
{
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c) */
    return memcmp(&trained->method, method, sizeof *method) == 0 &&
           trained->speckle.looks == speckle->looks &&
           trained->speckle.correlation[0] == speckle->correlation[0] &&
           trained->speckle.correlation[1] == speckle->correlation[1];
}

const struct nlsar_trained_method *nlsar_train(struct queue *queue, struct nlsar_scratch *scratch,
                                               const struct nlsar_method *method,
                                               const struct nlsar_speckle *speckle)
{
    for (int i = 0; i < KEPT_METHODS; i++)
        if (is_trained_for(&scratch->trained[i], method, speckle))
            return &scratch->trained[i];
    struct nlsar_trained_method *trained =
        &scratch->trained[scratch->trained_count++ % KEPT_METHODS];
    trained->method = *method;
    trained->speckle = *speckle;
    if (queue_finish(queue) == 0 && train(trained, queue, scratch) == 0)
        return trained;
    trained->speckle.looks = 0;
    return NULL;
}
