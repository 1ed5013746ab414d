/* passes.c: BM3D itself, on planes whose noise has variance 1. */
#include "passes.h"

#include "kernels.h"

#include <math.h>

/* One pass over one tile. */
struct round {
    const struct tile *tile;
    const struct pass *pass;
    struct references references;
    cl_mem pilot;
};

/* Along one axis: the references on the page's grid whose groups can reach from `low` to `high`. */
static int count_references(const struct pass *pass, int low, int high, int size, int *first)
{
    const int half = pass_span(pass) / 2;
    *first = ROUND_UP(MAX(low - half - (PATCH - 1), 0), pass->step);
    return (MIN(high - 1 + half, last_reference(pass, size)) - *first) / pass->step + 1;
}

static struct references references_for(const struct tile *tile, const struct pass *pass,
                                        int margin)
{
    struct references references;
    references.columns = count_references(pass, tile->core.left - margin, tile->core.right + margin,
                                          tile->page.right, &references.x);
    references.rows = count_references(pass, tile->core.top - margin, tile->core.bottom + margin,
                                       tile->page.bottom, &references.y);
    references.x -= tile->box.left;
    references.y -= tile->box.top;
    return references;
}

static int enqueue_match(const struct round *round)
{
    const struct tile *tile = round->tile;
    const struct pass *pass = round->pass;
    const struct planes planes = tile->planes;
    const struct references references = round->references;
    struct scratch *scratch = tile->scratch;
    struct guide guide;
    guide.phase_pitch = DIV_UP(planes.pitch + 2 * GUIDE_MARGIN, pass->step) + WIDEST_LANES;
    guide.pitch = guide.phase_pitch * pass->step;
    guide.size = guide.pitch * (planes.height + 2 * GUIDE_MARGIN);
    const size_t match_count =
        (size_t)ROUND_UP(references.columns, WIDEST_LANES) * references.rows * pass->group;
    if (buffer_reserve(tile->queue, &scratch->guide, sizeof(cl_int) * guide.size * planes.frames) ||
        buffer_reserve(tile->queue, &scratch->matches, sizeof(cl_int) * match_count))
        return -1;

    struct device *device = tile->queue->device;
    cl_program program = match_program(device, pass);
    const float variance = CODES_PER_SIGMA * CODES_PER_SIGMA;
    const struct matching matching = { pass->window, (int)(pass->overlap_penalty * variance),
                                       (int)(pass->motion_penalty * variance),
                                       (int)(pass->track_bonus * variance) };
    const size_t columns = (size_t)references.columns, rows = (size_t)references.rows;
    /* On a CPU an item takes 8 or 16 columns; those that are left with none return at once.
     */
    const struct grid grid =
        device->schedule == SCHEDULE_GPU
            ? (struct grid){ { DIV_UP(columns, 32), DIV_UP(rows, 4) }, { 32, 4 } }
            : (struct grid){ { DIV_UP(columns, 8), DIV_UP(rows, STACK_HEIGHT(pass->step, 0)) },
                             { 1 } };
    if (LAUNCH(tile->queue, program, "make_guide",
               row_grid(device, planes.width, planes.height, planes.frames), ARG(round->pilot),
               ARG(planes), ARG(scratch->guide.memory), ARG(guide)))
        return -1;
    return LAUNCH(tile->queue, program, "match", grid, ARG(scratch->guide.memory), ARG(guide),
                  ARG(planes), ARG(references), ARG(matching), ARG(scratch->matches.memory));
}

/* The weight of a group with no noise left in it. A pixel gathers 64 * group / step^2 patches on
 * average, so the sums hold a noise of 2^8 sigma, or 16 sigma at a pixel that gathers 16 times
 * its share; one patch's noise of 2^6 sigma stays below the 2^22 of nearest_int(). */
static float full_weight(const struct pass *pass)
{
    return fminf(0x1p17f * (float)(pass->step * pass->step) / (float)pass->group, 0x1p16f);
}

/* Long rows suit the prefetcher, as long as a block stays in the cache and each core gets some. */
static void size_blocks(struct filtering *filtering, const struct pass *pass,
                        const struct device *device)
{
    const int least = DIV_UP(pass_span(pass) + PATCH, pass->step), most = 512 / pass->step;
    const int across = DIV_UP(4 * device->compute_units * 2 * least, filtering->references.rows);
    const int wanted = DIV_UP(filtering->references.columns, 2 * across);
    filtering->block_rows = least;
    filtering->block_columns = ROUND_UP(MAX(MIN(wanted, most), least), WIDEST_LANES / 4);
}

/* Filters the first channel, or else the opponent colours. */
static int enqueue_filter(const struct round *round, bool is_colour)
{
    const struct tile *tile = round->tile;
    const struct pass *pass = round->pass;
    const struct scratch *scratch = tile->scratch;
    struct device *device = tile->queue->device;
    const bool is_ridge = pass->shrinkage == SHRINK_RIDGE && !is_colour;
    const int group = is_colour ? pass->colour_group : pass->group;
    const int channels = is_colour ? 2 : 1;
    cl_program program = is_ridge ? ridge_program(device) : filter_program(device, pass, group);
    const float level = is_colour ? pass->colour_threshold : pass->threshold;
    struct filtering filtering = { .references = round->references,
                                   .first_channel = is_colour,
                                   .match_count = pass->group,
                                   .scale = level * level,
                                   .sum_scale = pass->sum_scale,
                                   .pair_scale = pass->pair_scale,
                                   .full_weight =
                                       full_weight(pass) / fmaxf(tile->method->strength, 1) };
    size_blocks(&filtering, pass, device);
    const struct grid coefficients = { { 1 }, { PATCH_AREA } };
    if (!is_ridge &&
        LAUNCH(tile->queue, program, "measure_spectrum", coefficients, ARG(tile->channels),
               ARG(tile->first_sample), ARG(filtering.scale), ARG(scratch->spectrum.memory)))
        return -1;

    const bool on_gpu = device->schedule == SCHEDULE_GPU;
    const int across = !on_gpu ? 2 * filtering.block_columns : is_ridge ? 1 : PATCH_AREA / group;
    const int down = on_gpu ? 1 : 2 * filtering.block_rows;
    const struct grid grid = { { DIV_UP(round->references.columns, across),
                                 DIV_UP(round->references.rows, down), channels },
                               { on_gpu ? PATCH_AREA : 1 } };
    for (; filtering.corner < (on_gpu ? 1 : 4); filtering.corner++)
        if (LAUNCH(tile->queue, program, "filter", grid, ARG(scratch->noisy.memory),
                   ARG(round->pilot), ARG(tile->planes), ARG(filtering),
                   ARG(scratch->matches.memory), ARG(scratch->spectrum.memory),
                   ARG(scratch->sums.memory), ARG(scratch->weights.memory)))
            return -1;
    return 0;
}

static int enqueue_round(const struct round *round)
{
    const struct tile *tile = round->tile;
    const struct planes planes = tile->planes;
    const struct scratch *scratch = tile->scratch;
    struct queue *queue = tile->queue;
    const int count = planes.channels * planes.frames;
    if (enqueue_match(round) ||
        LAUNCH(queue, planes_program(queue->device), "clear_sums",
               row_grid(queue->device, planes.pitch, planes.size / planes.pitch, count),
               ARG(scratch->sums.memory), ARG(scratch->weights.memory), ARG(planes)) ||
        enqueue_filter(round, false) || (planes.channels > 1 && enqueue_filter(round, true)))
        return -1;
    return LAUNCH(queue, planes_program(queue->device), "subtract_noise",
                  row_grid(queue->device, planes.width, planes.height, count),
                  ARG(scratch->noisy.memory), ARG(scratch->sums.memory),
                  ARG(scratch->weights.memory), ARG(planes), ARG(scratch->estimate.memory));
}

int passes_enqueue(const struct tile *tile)
{
    const struct method *method = tile->method;
    for (int i = 0; i < method->pass_count; i++) {
        int margin = 0; /* what the later passes will read around the core */
        for (int later = i + 1; later < method->pass_count; later++)
            margin += pass_reach(&method->passes[later]);
        const struct round round = { .tile = tile,
                                     .pass = &method->passes[i],
                                     .references = references_for(tile, &method->passes[i], margin),
                                     .pilot = i == 0 ? tile->scratch->noisy.memory
                                                     : tile->scratch->estimate.memory };
        if (enqueue_round(&round))
            return -1;
    }
    return 0;
}
