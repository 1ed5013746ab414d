/* passes.c: BM3D itself, on planes whose noise has variance 1. */
#include "passes.h"

#include "opencl/pipeline.h"
#include "programs.h"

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

static struct matching matching_of(const struct pass *pass)
{
    const float variance = CODES_PER_SIGMA * CODES_PER_SIGMA;
    return (struct matching){ pass->window, (int)(pass->overlap_penalty * variance),
                              (int)(pass->motion_penalty * variance),
                              (int)(pass->track_bonus * variance) };
}

static struct guide guide_for(struct planes planes, int step, enum schedule schedule)
{
    const int words = DIV_UP(planes.pitch + 2 * GUIDE_MARGIN, step) + WIDEST_LANES;
    const int rows = planes.height + 2 * GUIDE_MARGIN;
    if (schedule == SCHEDULE_GPU)
        return (struct guide){ rows * GUIDE_STRIP, GUIDE_STRIP,
                               rows * ROUND_UP(words, GUIDE_STRIP) * step };
    return (struct guide){ words, words * step, rows * words * step };
}

static int enqueue_guide(const struct round *round, cl_program program, struct guide *guide)
{
    const struct tile *tile = round->tile;
    const struct planes planes = tile->planes;
    struct buffer *words = &tile->scratch->guide;
    *guide = guide_for(planes, round->pass->step, tile->queue->device->schedule);
    if (buffer_reserve(tile->queue, words, sizeof(cl_int) * guide->size * planes.frames))
        return -1;
    return LAUNCH(tile->queue, program, "make_guide",
                  row_grid(tile->queue->device, planes.width, planes.height, planes.frames),
                  ARG(round->pilot), ARG(planes), ARG(words->memory), ARG(*guide));
}

static int enqueue_match(const struct round *round)
{
    const struct tile *tile = round->tile;
    const struct pass *pass = round->pass;
    const struct references references = round->references;
    struct scratch *scratch = tile->scratch;
    struct device *device = tile->queue->device;
    cl_program program = match_program(device, pass);
    const struct matching matching = matching_of(pass);
    const size_t columns = (size_t)references.columns, rows = (size_t)references.rows;
    const size_t match_count = ROUND_UP(columns, WIDEST_LANES) * rows * pass->group;
    /* On a CPU an item takes 8 or 16 columns; those that are left with none return at once. */
    const struct grid grid =
        device->schedule == SCHEDULE_GPU
            ? (struct grid){ { DIV_UP(columns, 32), DIV_UP(rows, 4) }, { 32, 4 } }
            : (struct grid){ { DIV_UP(columns, 8), DIV_UP(rows, STACK_HEIGHT(pass->step, 0)) },
                             { 1 } };
    struct guide guide;
    if (buffer_reserve(tile->queue, &scratch->matches, sizeof(cl_int) * match_count) ||
        enqueue_guide(round, program, &guide))
        return -1;
    return LAUNCH(tile->queue, program, "match", grid, ARG(scratch->guide.memory), ARG(guide),
                  ARG(tile->planes), ARG(references), ARG(matching), ARG(scratch->matches.memory));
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

static struct filtering filtering_of(const struct round *round, bool is_colour)
{
    const struct pass *pass = round->pass;
    const float level = is_colour ? pass->colour_threshold : pass->threshold;
    return (struct filtering){ .references = round->references,
                               .first_channel = is_colour,
                               .match_count = pass->group,
                               .scale = level * level,
                               .tilt = pass->tilt,
                               .sum_scale = pass->sum_scale,
                               .pair_scale = pass->pair_scale,
                               .weighs_variance = pass->weighs_variance,
                               .full_weight =
                                   full_weight(pass) / fmaxf(round->tile->method->strength, 1) };
}

static int enqueue_spectrum(const struct tile *tile, cl_program program, struct filtering filtering)
{
    const struct grid coefficients = { { 1 }, { PATCH_AREA } };
    return LAUNCH(tile->queue, program, "measure_spectrum", coefficients, ARG(tile->channels),
                  ARG(tile->first_sample), ARG(filtering), ARG(tile->scratch->spectrum.memory));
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
    struct filtering filtering = filtering_of(round, is_colour);
    size_blocks(&filtering, pass, device);
    if (!is_ridge && enqueue_spectrum(tile, program, filtering))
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

static int enqueue_match_and_filter(const struct round *round)
{
    return enqueue_match(round) || enqueue_filter(round, false) ||
           (round->tile->planes.channels > 1 && enqueue_filter(round, true));
}

static int stream_match_and_filter(const struct round *round)
{
    const struct tile *tile = round->tile;
    const struct scratch *scratch = tile->scratch;
    const struct planes planes = tile->planes;
    const struct references references = round->references;
    const struct matching matching = matching_of(round->pass);
    const struct filtering filtering = filtering_of(round, false);
    const int is_wiener = round->pass->shrinkage == SHRINK_WIENER;
    struct guide guide;
    if (enqueue_guide(round, tile->design, &guide) ||
        enqueue_spectrum(tile, tile->design, filtering))
        return -1;
    const struct stage stages[] = {
        STAGE("prefetch_windows", ARG(scratch->guide.memory), ARG(guide), ARG(references),
              ARG(matching)),
        STAGE("measure_distances", ARG(references), ARG(matching)),
        STAGE("sort_candidates", ARG(planes), ARG(references), ARG(matching)),
        STAGE("transform_groups", ARG(scratch->noisy.memory), ARG(round->pilot), ARG(planes),
              ARG(references)),
        STAGE("shrink_groups", ARG(scratch->spectrum.memory), ARG(planes), ARG(filtering),
              ARG(is_wiener)),
        STAGE("invert_groups", ARG(planes), ARG(references)),
        STAGE("aggregate_groups", ARG(scratch->spectrum.memory), ARG(planes), ARG(filtering),
              ARG(scratch->sums.memory), ARG(scratch->weights.memory)),
    };
    return pipeline_run(tile->queue, tile->design, stages, ARRAY_LEN(stages));
}

static int enqueue_round(const struct round *round)
{
    const struct tile *tile = round->tile;
    const struct planes planes = tile->planes;
    const struct scratch *scratch = tile->scratch;
    struct queue *queue = tile->queue;
    const int count = planes.channels * planes.frames;
    if (LAUNCH(queue, tile_program(tile), "clear_sums",
               row_grid(queue->device, planes.pitch, planes.size / planes.pitch, count),
               ARG(scratch->sums.memory), ARG(scratch->weights.memory), ARG(planes)) ||
        (tile->design ? stream_match_and_filter : enqueue_match_and_filter)(round))
        return -1;
    return LAUNCH(queue, tile_program(tile), "subtract_noise",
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
