/* tile.c: one tile of covariance matrices through the kernels.
 *
 * The nodes of the fringes are placed by the image's coordinates, patch distances are exact, and
 * the halo holds all that can affect the core, so where the cuts fall does not show. */
#include "tile.h"

#include <math.h>

void nlsar_tile_lay_out(struct nlsar_tile *tile, int width, int height, int halo)
{
    /* Odd numbers of cache lines, so that rows and planes do not compete for one set. */
    const int lines = DIV_UP(width + 2 * halo + LARGEST_BLOCK, CELL) | 1;
    const int rows = (height + 2 * halo + LARGEST_BLOCK) | 1;
    tile->planes = (struct planes){ lines * CELL, lines * CELL * rows };
    tile->core = (struct area){ halo, halo, width, height };
}

size_t nlsar_scratch_bytes_per_pixel(const struct nlsar_method *method)
{
    const int elements = method->channels * method->channels;
    const int fringes = method->fringe_step ? 3 + 2 * FRINGE_BLOCK / method->fringe_step : 0;
    return sizeof(cl_float) * (size_t)(4 * elements + 4 + fringes);
}

struct area nlsar_around_core(const struct nlsar_tile *tile, int margin)
{
    const struct area core = tile->core;
    return (struct area){ core.left - margin, core.top - margin, core.width + 2 * margin,
                          core.height + 2 * margin };
}

static int reserve_planes(struct queue *queue, struct buffer *buffer, const struct nlsar_tile *tile,
                          int count)
{
    return buffer_reserve(queue, buffer, sizeof(cl_float) * tile->planes.size * count);
}

int nlsar_tile_reserve(struct queue *queue, struct nlsar_scratch *scratch, struct nlsar_tile *tile,
                       int channels)
{
    const int elements = channels * channels;
    tile->samples = &scratch->samples;
    tile->estimate = &scratch->estimate;
    if (reserve_planes(queue, tile->samples, tile, elements) ||
        reserve_planes(queue, tile->estimate, tile, elements + 1) ||
        reserve_planes(queue, &scratch->guide, tile, elements + 1))
        return -1;
    return reserve_planes(queue, &scratch->blend, tile, elements + 2);
}

static int enqueue_dft_basis(struct queue *queue, struct buffer *buffer)
{
    enum { N = FRINGE_BLOCK };
    if (buffer->memory)
        return 0;
    if (buffer_reserve_shared(queue, buffer, sizeof(cl_float) * 2 * N * N))
        return -1;
    cl_float *dft_basis = buffer->host;
    for (int n = 0; n < N; n++) {
        const double window = pow(sin(M_PI * (n + 0.5) / N), 2);
        for (int k = 0; k < N; k++) {
            dft_basis[n * N + k] = (float)(window * cos(2 * M_PI * k * n / N));
            dft_basis[(N + n) * N + k] = (float)(window * sin(2 * M_PI * k * n / N));
        }
    }
    return buffer_upload(queue, buffer, buffer->size);
}

static int enqueue_phasors(struct queue *queue, const struct nlsar_tile *tile, int is_weighted,
                           struct buffer *phasors)
{
    const struct area all = nlsar_around_core(tile, tile->core.left);
    return LAUNCH(queue, nlsar_fringe_program(queue->device), "take_phase",
                  row_grid(queue->device, all.width, all.height, 1), ARG(tile->samples->memory),
                  ARG(tile->planes), ARG(all.width), ARG(is_weighted), ARG(phasors->memory));
}

static int enqueue_fringes(struct queue *queue, struct nlsar_scratch *scratch,
                           const struct nlsar_trained_method *trained,
                           const struct nlsar_tile *tile)
{
    struct device *device = queue->device;
    const struct area all = nlsar_around_core(tile, tile->core.left);
    const struct area area = nlsar_around_core(tile, nlsar_method_margin(&trained->method, -1));
    const int step = trained->method.fringe_step;
    const struct nodes nodes = { step, (all.width - FRINGE_BLOCK) / step + 1,
                                 (all.height - FRINGE_BLOCK) / step + 1,
                                 nlsar_fringe_threshold(&trained->speckle) };
    const struct grid each_node = { { nodes.columns, nodes.rows },
                                    { device->schedule == SCHEDULE_GPU ? FRINGE_BLOCK : 1 } };
    cl_program program = nlsar_fringe_program(device);
    if (enqueue_dft_basis(queue, &scratch->dft_basis) ||
        reserve_planes(queue, &scratch->fringes, tile, 2) ||
        reserve_planes(queue, &scratch->spectra, tile, 2 * FRINGE_BLOCK / step) ||
        buffer_reserve(queue, &scratch->frequencies,
                       sizeof(cl_float2) * nodes.columns * nodes.rows))
        return -1;
    if (enqueue_phasors(queue, tile, true, &scratch->fringes) ||
        LAUNCH(queue, program, "transform_rows",
               row_grid(device, nodes.columns * FRINGE_BLOCK, all.height, 1),
               ARG(scratch->fringes.memory), ARG(tile->planes), ARG(nodes),
               ARG(scratch->dft_basis.memory), ARG(scratch->spectra.memory)) ||
        LAUNCH(queue, program, "find_peaks", each_node, ARG(scratch->spectra.memory), ARG(nodes),
               ARG(scratch->dft_basis.memory), ARG(scratch->frequencies.memory)))
        return -1;
    return LAUNCH(queue, program, "spread_fringes", row_grid(device, area.width, area.height, 1),
                  ARG(scratch->frequencies.memory), ARG(nodes), ARG(tile->planes), ARG(area),
                  ARG(scratch->fringes.memory));
}

int nlsar_tile_enqueue_no_fringes(struct queue *queue, struct nlsar_scratch *scratch,
                                  const struct nlsar_tile *tile)
{
    if (reserve_planes(queue, &scratch->fringes, tile, 2))
        return -1;
    return buffer_clear(queue, &scratch->fringes, sizeof(cl_float) * 2 * tile->planes.size);
}

int nlsar_tile_enqueue_guide(struct queue *queue, struct nlsar_scratch *scratch,
                             const struct nlsar_trained_method *trained,
                             const struct nlsar_tile *tile, int margin, int scale,
                             float pilot_share)
{
    const int channels = trained->method.channels;
    struct smoothing smoothing = { .half_side = scale / 2,
                                   .loading = trained->method.loading,
                                   .pilot_share = pilot_share };
    for (int i = 0; i < scale; i++)
        smoothing.taps[i] = (float)exp(-M_PI * pow((i - smoothing.half_side) / (scale / 2.0), 2));
    const struct area area = nlsar_around_core(tile, margin);
    if (reserve_planes(queue, &scratch->guide, tile, channels * channels + 1))
        return -1;
    return LAUNCH(queue, nlsar_guide_program(queue->device, &trained->method), "make_guide",
                  row_grid(queue->device, area.width, area.height, 1), ARG(tile->samples->memory),
                  ARG(scratch->fringes.memory), ARG(tile->estimate->memory), ARG(tile->planes),
                  ARG(area), ARG(smoothing), ARG(scratch->guide.memory));
}

/* The guide and the blend are free after a pass, and hold the phasors and their means along rows.
 */
static int enqueue_phase_filling(struct queue *queue, struct nlsar_scratch *scratch,
                                 const struct nlsar_trained_method *trained,
                                 const struct nlsar_tile *tile, struct area area)
{
    const struct phase_smoothing smoothing =
        nlsar_phase_smoothing(&trained->method, &trained->speckle);
    const struct area taller = { area.left, area.top - PHASE_REACH, area.width,
                                 area.height + 2 * PHASE_REACH };
    cl_program program = nlsar_guide_program(queue->device, &trained->method);
    if (enqueue_phasors(queue, tile, false, &scratch->guide) ||
        LAUNCH(queue, program, "smooth_phase_rows",
               row_grid(queue->device, taller.width, taller.height, 1), ARG(scratch->guide.memory),
               ARG(scratch->fringes.memory), ARG(tile->planes), ARG(taller), ARG(smoothing),
               ARG(scratch->blend.memory)))
        return -1;
    return LAUNCH(queue, program, "fill_phase", row_grid(queue->device, area.width, area.height, 1),
                  ARG(scratch->blend.memory), ARG(scratch->fringes.memory), ARG(tile->planes),
                  ARG(area), ARG(smoothing), ARG(tile->estimate->memory));
}

/* The guide holds the residuals, and the blend the changes. */
static int enqueue_lines(struct queue *queue, struct nlsar_scratch *scratch,
                         const struct nlsar_trained_method *trained, const struct nlsar_tile *tile)
{
    struct device *device = queue->device;
    const struct area far = nlsar_around_core(tile, LINE_REACH), near = nlsar_around_core(tile, 1);
    cl_program program = nlsar_guide_program(device, &trained->method);
    if (LAUNCH(queue, program, "take_residuals", row_grid(device, far.width, far.height, 1),
               ARG(tile->samples->memory), ARG(tile->estimate->memory), ARG(tile->planes), ARG(far),
               ARG(scratch->guide.memory)) ||
        LAUNCH(queue, program, "find_lines", row_grid(device, near.width, near.height, 1),
               ARG(scratch->guide.memory), ARG(trained->lines.memory), ARG(tile->planes), ARG(near),
               ARG(scratch->blend.memory)))
        return -1;
    return LAUNCH(queue, program, "restore_lines",
                  row_grid(device, tile->core.width, tile->core.height, 1),
                  ARG(scratch->blend.memory), ARG(tile->planes), ARG(tile->core),
                  ARG(tile->estimate->memory));
}

int nlsar_tile_enqueue(struct queue *queue, struct nlsar_scratch *scratch,
                       const struct nlsar_trained_method *trained, const struct nlsar_tile *tile)
{
    struct device *device = queue->device;
    const struct nlsar_method *method = &trained->method;
    if (method->fringe_step && enqueue_fringes(queue, scratch, trained, tile))
        return -1;
    for (int i = 0, sweep = 0; i < method->pass_count; i++) {
        const struct nlsar_pass *pass = &method->passes[i];
        const struct area area = nlsar_around_core(tile, nlsar_method_margin(method, i));
        struct grid grid;
        cl_program program = nlsar_sweep_program(device, method, pass, area, &grid);
        for (int j = 0; j < pass->scales.count; j++, sweep++)
            if (nlsar_tile_enqueue_guide(queue, scratch, trained, tile,
                                         nlsar_method_margin(method, i - 1), pass->scales.values[j],
                                         pass->pilot_share) ||
                LAUNCH(queue, program, "sweep_window", grid, ARG(tile->samples->memory),
                       ARG(scratch->guide.memory), ARG(scratch->fringes.memory), ARG(tile->planes),
                       ARG(area), ARG(trained->sweeps.memory), ARG(sweep),
                       ARG(scratch->blend.memory)))
                return -1;
        if (LAUNCH(queue, nlsar_guide_program(device, method), "normalise_blend",
                   row_grid(device, area.width, area.height, 1), ARG(scratch->blend.memory),
                   ARG(tile->samples->memory), ARG(tile->planes), ARG(area), ARG(pass->share),
                   ARG(method->keeps_targets), ARG(tile->estimate->memory)))
            return -1;
        if (method->fringe_step && enqueue_phase_filling(queue, scratch, trained, tile, area))
            return -1;
    }
    return method->restores_lines ? enqueue_lines(queue, scratch, trained, tile) : 0;
}

void nlsar_scratch_free(struct queue *queue, void *own)
{
    struct nlsar_scratch *scratch = own;
    struct buffer *const buffers[] = {
        &scratch->samples,       &scratch->estimate,  &scratch->guide,       &scratch->blend,
        &scratch->fringes,       &scratch->spectra,   &scratch->frequencies, &scratch->dft_basis,
        &scratch->speckle,       &scratch->distances, &scratch->work,        scratch->intensities,
        scratch->intensities + 1
    };
    for (size_t i = 0; i < ARRAY_LEN(buffers); i++)
        buffer_release(queue, buffers[i]);
    for (int i = 0; i < KEPT_METHODS; i++) {
        buffer_release(queue, &scratch->trained[i].sweeps);
        buffer_release(queue, &scratch->trained[i].lines);
    }
}
