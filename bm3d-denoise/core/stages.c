/* stages.c: the kernels that stabilise a tile's noise, make BM3D's passes and go back. */
#include "opencl/pipeline.h"
#include "programs.h"
#include "tile.h"

#include <math.h>

/* One pass over one tile. */
struct pass_job {
    const struct bm3d_tile *tile;
    const struct bm3d_pass *pass;
    struct references references;
    cl_mem pilot;
};

/* Along one axis: the references on the page's grid whose groups can reach from `low` to `high`. */
static int count_references(const struct bm3d_pass *pass, int half_span, int low, int high,
                            int size, int *first)
{
    *first = ROUND_UP(MAX(low - half_span - (bm3d_patch_side(pass) - 1), 0), pass->step);
    return (MIN(high - 1 + half_span, bm3d_last_reference(pass, size)) - *first) / pass->step + 1;
}

/* Those that decide the interior, and what the later stages read around it. */
static struct references references_for(const struct bm3d_tile *tile, int index)
{
    const struct bm3d_pass *pass = &tile->method.passes[index];
    int margin = SPOT_REACH, depth = 0;
    for (int later = index + 1; later < tile->method.pass_count; later++) {
        margin += bm3d_pass_reach(&tile->method.passes[later]);
        depth += bm3d_pass_depth_reach(&tile->method.passes[later]);
    }
    const struct box interior = tile->interior;
    const int half = bm3d_pass_span(pass) / 2;
    struct references references = { .layers = 1 };
    references.columns = count_references(pass, half, interior.left - margin,
                                          interior.right + margin, tile->page_width, &references.x);
    references.rows = count_references(pass, half, interior.top - margin, interior.bottom + margin,
                                       tile->page_height, &references.y);
    references.x -= tile->box.left;
    references.y -= tile->box.top;
    if (pass->window_depth) {
        const struct bm3d_slab slab = tile->slab;
        const int own = slab.first + slab.own_frame;
        const int half_depth = pass->window_depth / 2;
        int end = own + slab.own_count + depth;
        if (end - 1 + half_depth >= slab.length - CUBE) /* where the last layer is moved to */
            end = slab.length + CUBE;
        references.layers =
            count_references(pass, half_depth, own - depth, end, slab.length, &references.z);
        references.z -= slab.first;
    }
    return references;
}

static struct matching matching_of(const struct bm3d_pass *pass)
{
    const float variance = CODES_PER_SIGMA * CODES_PER_SIGMA;
    return (struct matching){ pass->window,
                              pass->window_depth,
                              pass->skips_columns,
                              (int)(pass->overlap_penalty * variance),
                              (int)(pass->motion_penalty * variance),
                              (int)(pass->track_bonus * variance),
                              (int)(pass->frame_penalty * variance) };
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

static int enqueue_guide(const struct pass_job *job, cl_program program, struct guide *guide)
{
    const struct bm3d_tile *tile = job->tile;
    const struct planes planes = tile->planes;
    struct buffer *words = &tile->scratch->guide;
    *guide = guide_for(planes, job->pass->step, tile->queue->device->schedule);
    if (buffer_reserve(tile->queue, words, sizeof(cl_int) * guide->size * planes.frames))
        return -1;
    return LAUNCH(tile->queue, program, "make_guide",
                  row_grid(tile->queue->device, planes.width, planes.height, planes.frames),
                  ARG(job->pilot), ARG(planes), ARG(words->memory), ARG(*guide));
}

static int enqueue_match(const struct pass_job *job)
{
    const struct bm3d_tile *tile = job->tile;
    const struct bm3d_pass *pass = job->pass;
    const struct references references = job->references;
    struct bm3d_scratch *scratch = tile->scratch;
    struct device *device = tile->queue->device;
    cl_program program = bm3d_match_program(device, pass);
    const struct matching matching = matching_of(pass);
    const size_t columns = (size_t)references.columns, rows = (size_t)references.rows;
    const size_t layers = (size_t)references.layers;
    const size_t match_count = ROUND_UP(columns, WIDEST_LANES) * rows * layers * pass->group;
    /* On a CPU an item takes 8 or 16 columns; those that are left with none return at once. */
    const struct grid grid =
        device->schedule == SCHEDULE_GPU
            ? (struct grid){ { DIV_UP(columns, 32), DIV_UP(rows, 4), layers }, { 32, 4 } }
            : (struct grid){
                  { DIV_UP(columns, 8), DIV_UP(rows, STACK_HEIGHT(pass->step, 0)), layers }, { 1 }
              };
    struct guide guide;
    if (buffer_reserve(tile->queue, &scratch->matches, sizeof(cl_int) * match_count) ||
        enqueue_guide(job, program, &guide))
        return -1;
    return LAUNCH(tile->queue, program, "match", grid, ARG(scratch->guide.memory), ARG(guide),
                  ARG(tile->planes), ARG(references), ARG(matching), ARG(scratch->matches.memory));
}

/* The weight of a group with no noise left in it. A pixel gathers 64 * group / step^2 patches on
 * average, so the sums hold a noise of 2^8 sigma, or 16 sigma at a pixel that gathers 16 times
 * its share; one patch's noise of 2^6 sigma stays below the 2^22 of nearest_int(). Cubes
 * overlap in one more axis. */
static float full_weight(const struct bm3d_pass *pass)
{
    const int area = pass->step * pass->step * (pass->window_depth ? pass->step : 1);
    return fminf(0x1p17f * (float)area / (float)pass->group, 0x1p16f);
}

/* Long rows suit the prefetcher, as long as a block stays in the cache and each core gets some. */
static void size_blocks(struct filtering *filtering, const struct bm3d_pass *pass,
                        const struct device *device)
{
    const int least = DIV_UP(bm3d_pass_span(pass) + bm3d_patch_side(pass), pass->step);
    const int most = (pass->window_depth ? 64 : 512) / pass->step;
    const int across = DIV_UP(4 * device->compute_units * 2 * least, filtering->references.rows);
    const int wanted = DIV_UP(filtering->references.columns, 2 * across);
    filtering->block_rows = least;
    filtering->block_columns = ROUND_UP(MAX(MIN(wanted, most), least), WIDEST_LANES / 4);
}

static struct filtering filtering_of(const struct pass_job *job, bool is_colour)
{
    const struct bm3d_pass *pass = job->pass;
    const float level = is_colour ? pass->colour_threshold : pass->threshold;
    return (struct filtering){ .references = job->references,
                               .first_channel = is_colour,
                               .match_count = pass->group,
                               .scale = level * level,
                               .tilt = pass->tilt,
                               .sum_scale = pass->sum_scale,
                               .pair_scale = pass->pair_scale,
                               .weighs_variance = pass->weighs_variance,
                               .full_weight =
                                   full_weight(pass) / fmaxf(job->tile->method.strength, 1) };
}

static int enqueue_spectrum(const struct bm3d_tile *tile, cl_program program,
                            struct filtering filtering)
{
    const struct grid coefficients = { { 1 }, { PATCH_AREA } };
    return LAUNCH(tile->queue, program, "measure_spectrum", coefficients, ARG(tile->channels),
                  ARG(tile->first_sample), ARG(filtering), ARG(tile->scratch->spectrum.memory));
}

/* Filters the first channel, or else the opponent colours. */
static int enqueue_filter(const struct pass_job *job, bool is_colour)
{
    const struct bm3d_tile *tile = job->tile;
    const struct bm3d_pass *pass = job->pass;
    const struct bm3d_scratch *scratch = tile->scratch;
    struct device *device = tile->queue->device;
    const bool is_ridge = pass->shrinkage == BM3D_RIDGE && !is_colour;
    const int group = is_colour ? pass->colour_group : pass->group;
    const int channels = is_colour ? 2 : 1;
    cl_program program =
        is_ridge ? bm3d_ridge_program(device) : bm3d_filter_program(device, pass, group);
    struct filtering filtering = filtering_of(job, is_colour);
    size_blocks(&filtering, pass, device);
    if (!is_ridge && enqueue_spectrum(tile, program, filtering))
        return -1;

    const bool on_gpu = device->schedule == SCHEDULE_GPU;
    const int across = !on_gpu ? 2 * filtering.block_columns : is_ridge ? 1 : PATCH_AREA / group;
    const int down = on_gpu ? 1 : 2 * filtering.block_rows;
    const struct grid grid = { { DIV_UP(job->references.columns, across),
                                 DIV_UP(job->references.rows, down),
                                 (size_t)channels * (on_gpu ? job->references.layers : 1) },
                               { on_gpu ? PATCH_AREA : 1 } };
    for (; filtering.parity < (on_gpu ? 1 : 4); filtering.parity++)
        if (LAUNCH(tile->queue, program, "filter", grid, ARG(scratch->noisy.memory),
                   ARG(job->pilot), ARG(tile->planes), ARG(filtering), ARG(scratch->matches.memory),
                   ARG(scratch->spectrum.memory), ARG(scratch->sums.memory),
                   ARG(scratch->weights.memory)))
            return -1;
    return 0;
}

static int enqueue_match_and_filter(const struct pass_job *job)
{
    return enqueue_match(job) || enqueue_filter(job, false) ||
           (job->tile->planes.channels > 1 && enqueue_filter(job, true));
}

static int stream_match_and_filter(const struct pass_job *job)
{
    const struct bm3d_tile *tile = job->tile;
    const struct bm3d_scratch *scratch = tile->scratch;
    const struct planes planes = tile->planes;
    const struct references references = job->references;
    const struct matching matching = matching_of(job->pass);
    const struct filtering filtering = filtering_of(job, false);
    const int is_wiener = job->pass->shrinkage == BM3D_WIENER;
    struct guide guide;
    if (enqueue_guide(job, tile->program, &guide) ||
        enqueue_spectrum(tile, tile->program, filtering))
        return -1;
    const struct stage stages[] = {
        STAGE("prefetch_windows", ARG(scratch->guide.memory), ARG(guide), ARG(references),
              ARG(matching)),
        STAGE("measure_distances", ARG(references), ARG(matching)),
        STAGE("sort_candidates", ARG(planes), ARG(references), ARG(matching)),
        STAGE("transform_groups", ARG(scratch->noisy.memory), ARG(job->pilot), ARG(planes),
              ARG(references)),
        STAGE("shrink_groups", ARG(scratch->spectrum.memory), ARG(planes), ARG(filtering),
              ARG(is_wiener)),
        STAGE("invert_groups", ARG(planes), ARG(references)),
        STAGE("aggregate_groups", ARG(scratch->spectrum.memory), ARG(planes), ARG(filtering),
              ARG(scratch->sums.memory), ARG(scratch->weights.memory)),
    };
    return pipeline_run(tile->queue, tile->program, stages, ARRAY_LEN(stages));
}

static int enqueue_pass(const struct pass_job *job)
{
    const struct bm3d_tile *tile = job->tile;
    const struct planes planes = tile->planes;
    const struct bm3d_scratch *scratch = tile->scratch;
    struct queue *queue = tile->queue;
    const int count = planes.channels * planes.frames;
    cl_program program = planes.is_volume ? bm3d_cube_sums_program(queue->device) : tile->program;
    if (LAUNCH(queue, program, "clear_sums",
               row_grid(queue->device, planes.pitch, planes.size / planes.pitch, count),
               ARG(scratch->sums.memory), ARG(scratch->weights.memory), ARG(planes)) ||
        (tile->streams ? stream_match_and_filter : enqueue_match_and_filter)(job))
        return -1;
    return LAUNCH(queue, program, "subtract_noise",
                  row_grid(queue->device, planes.width, planes.height, count),
                  ARG(scratch->noisy.memory), ARG(scratch->sums.memory),
                  ARG(scratch->weights.memory), ARG(planes), ARG(scratch->estimate.memory));
}

int bm3d_enqueue_stabilise(const struct bm3d_tile *tile)
{
    const struct planes planes = tile->planes;
    return LAUNCH(tile->queue, tile->program, "stabilise",
                  row_grid(tile->queue->device, planes.width, planes.height, planes.frames),
                  ARG(tile->scratch->signal.memory), ARG(tile->channels), ARG(tile->first_sample),
                  ARG(planes), ARG(tile->scratch->noisy.memory));
}

int bm3d_enqueue_passes(const struct bm3d_tile *tile)
{
    const struct bm3d_method *method = &tile->method;
    for (int i = 0; i < method->pass_count; i++) {
        const struct pass_job job = { .tile = tile,
                                      .pass = &method->passes[i],
                                      .references = references_for(tile, i),
                                      .pilot = i == 0 ? tile->scratch->noisy.memory
                                                      : tile->scratch->estimate.memory };
        if (enqueue_pass(&job))
            return -1;
    }
    return 0;
}

/* The response and the fluxes take the places of the sums and the weights. */
int bm3d_enqueue_spots(const struct bm3d_tile *tile)
{
    const struct planes planes = tile->planes;
    const struct bm3d_scratch *scratch = tile->scratch;
    struct queue *queue = tile->queue;
    cl_mem estimate = scratch->estimate.memory, response = scratch->sums.memory,
           fluxes = scratch->weights.memory;
    const int width = MIN(planes.width, tile->page_width - tile->box.left);
    const int height = MIN(planes.height, tile->page_height - tile->box.top);
    const struct grid strips =
        row_grid(queue->device, planes.width, DIV_UP(planes.height, SPOT_ROWS), planes.own_count);
    const struct grid rows = row_grid(queue->device, planes.width + 2 * SPOT_RADIUS,
                                      planes.height + 2 * SPOT_RADIUS, planes.own_count);
    if (LAUNCH(queue, tile->program, "filter_residual", strips, ARG(scratch->noisy.memory),
               ARG(estimate), ARG(planes), ARG(response)) ||
        LAUNCH(queue, tile->program, "find_spots", rows, ARG(response), ARG(estimate),
               ARG(scratch->signal.memory), ARG(tile->channels), ARG(tile->first_sample),
               ARG(tile->method.strength), ARG(planes), ARG(width), ARG(height), ARG(fluxes)))
        return -1;
    return LAUNCH(queue, tile->program, "add_spots", strips, ARG(fluxes), ARG(planes),
                  ARG(estimate));
}

int bm3d_enqueue_destabilise(const struct bm3d_tile *tile)
{
    const struct planes planes = tile->planes;
    const struct bm3d_scratch *scratch = tile->scratch;
    return LAUNCH(tile->queue, tile->program, "destabilise",
                  row_grid(tile->queue->device, planes.width, planes.height, planes.own_count),
                  ARG(scratch->signal.memory), ARG(scratch->noisy.memory), ARG(tile->channels),
                  ARG(tile->first_sample), ARG(planes), ARG(scratch->estimate.memory));
}
