/* filter.c: a scene through the band driver, and each band through the kernels tile by tile.
 *
 * In a band's buffers, the rows of each source and of each product lie one block after another. */
#include "filter.h"

#include "base/report.h"
#include "layers.h"
#include "tile.h"
#include "tiling/bands.h"

enum {
    ALIGNMENT = 64,
    AMPLE_SCRATCH = 1 << 27 /* on a CPU, larger tiles save less halo than their pages cost */
};

struct scene_filter {
    const struct nlsar_scene *scene;
    struct writer *const *writers;
    const struct page *products[MOST_PRODUCTS]; /* NULL where there is no writer */
    struct nlsar_layer *layers;
    int layer_count;
    struct tiling_spec tiling;
};

/* One tile of one layer. */
struct tile_job {
    const struct scene_filter *filter;
    struct band *band;
    struct nlsar_scratch *scratch;
    const struct nlsar_layer *layer;
    struct nlsar_tile tile;
    int left;                      /* of the core, in the scene */
    struct area rows, result_rows; /* where the band lies in the tile's planes */
};

/* How many of a product's rows come from the band. */
static int product_rows(const struct scene_filter *filter, const struct band *band, int product)
{
    if (!filter->products[product] || (product == PRODUCT_QUICKLOOK && band->page > 0))
        return 0;
    const int step = nlsar_product_step(filter->scene, product);
    return DIV_UP(band->result_top + band->result_height, step) - DIV_UP(band->result_top, step);
}

static cl_ulong source_start(const struct scene_filter *filter, const struct band *band, int source)
{
    cl_ulong start = 0;
    for (int i = 0; i < source; i++)
        start += ROUND_UP(band->height * row_bytes(&filter->scene->sources[i].page), ALIGNMENT);
    return start;
}

static cl_ulong product_start(const struct scene_filter *filter, const struct band *band,
                              int product)
{
    cl_ulong start = 0;
    for (int i = 0; i < product; i++)
        if (filter->products[i])
            start +=
                ROUND_UP(product_rows(filter, band, i) * row_bytes(filter->products[i]), ALIGNMENT);
    return start;
}

static struct grid grid_over(const struct tile_job *job, struct area area)
{
    return row_grid(job->band->queue.device, area.width, area.height, 1);
}

/* The blend and the guide are free until the first sweep, and hold values and states meanwhile. */
static int enqueue_unpacking(const struct tile_job *job)
{
    struct band *band = job->band;
    struct queue *queue = &band->queue;
    const struct nlsar_layer *layer = job->layer;
    const struct nlsar_tile *tile = &job->tile;
    const struct nlsar_scratch *scratch = job->scratch;
    const struct area all = nlsar_around_core(tile, tile->core.left),
                      inner = nlsar_around_core(tile, tile->core.left - (ZERO_RUN - 1));
    for (int i = 0; i < layer->input_count; i++) {
        const struct nlsar_file_stream *from = &layer->inputs[i];
        const cl_ulong start = source_start(job->filter, band, from->file) + from->offset;
        if (LAUNCH(queue, nlsar_stream_program(queue->device), "unpack", grid_over(job, all),
                   ARG(band->samples.memory), ARG(start), ARG(from->stream), ARG(job->rows),
                   ARG(tile->planes), ARG(all), ARG(scratch->blend.memory)))
            return -1;
    }
    cl_program program = nlsar_guide_program(queue->device, &layer->method);
    if (LAUNCH(queue, program, "form_matrices", grid_over(job, all), ARG(scratch->blend.memory),
               ARG(tile->planes), ARG(all), ARG(layer->coding), ARG(tile->samples->memory),
               ARG(scratch->guide.memory)))
        return -1;
    return LAUNCH(queue, program, "find_borders", grid_over(job, inner), ARG(scratch->guide.memory),
                  ARG(tile->planes), ARG(inner), ARG(layer->coding), ARG(tile->samples->memory));
}

static int enqueue_quicklook(const struct tile_job *job)
{
    struct band *band = job->band;
    const struct nlsar_tile *tile = &job->tile;
    const int rows = product_rows(job->filter, band, PRODUCT_QUICKLOOK);
    if (rows == 0)
        return 0;
    const int step = job->layer->palette.step, left = DIV_UP(job->left, step);
    const struct area shown = { left, 0, DIV_UP(job->left + tile->core.width, step) - left, rows };
    const int first = (tile->core.top + ROUND_UP(band->result_top, step) - band->result_top) *
                          tile->planes.pitch +
                      tile->core.left + left * step - job->left;
    const cl_ulong start = product_start(job->filter, band, PRODUCT_QUICKLOOK);
    if (shown.width == 0)
        return 0;
    return LAUNCH(&band->queue, nlsar_quicklook_program(band->queue.device, &job->layer->method),
                  "draw_quicklook", grid_over(job, shown), ARG(tile->estimate->memory),
                  ARG(tile->samples->memory), ARG(tile->planes), ARG(first),
                  ARG(job->layer->palette), ARG(shown),
                  ARG(job->filter->products[PRODUCT_QUICKLOOK]->width), ARG(band->result.memory),
                  ARG(start));
}

/* The guide is free after the last sweep, and holds the squares. */
static int enqueue_conversion(const struct tile_job *job)
{
    struct queue *queue = &job->band->queue;
    const struct nlsar_layer *layer = job->layer;
    const struct nlsar_tile *tile = &job->tile;
    const struct buffer *squares = &job->scratch->guide;
    const struct area around = nlsar_around_core(tile, SCATTER_REACH);
    cl_program program = nlsar_guide_program(queue->device, &layer->method);
    if (LAUNCH(queue, program, "convert_matrices", grid_over(job, tile->core),
               ARG(tile->estimate->memory), ARG(tile->samples->memory), ARG(tile->planes),
               ARG(tile->core), ARG(layer->coding)))
        return -1;
    if (!layer->needs_scatter)
        return 0;
    if (LAUNCH(queue, program, "measure_squares", grid_over(job, around),
               ARG(tile->samples->memory), ARG(tile->planes), ARG(around), ARG(squares->memory)))
        return -1;
    return LAUNCH(queue, program, "find_coherence", grid_over(job, tile->core),
                  ARG(squares->memory), ARG(job->scratch->fringes.memory), ARG(tile->planes),
                  ARG(tile->core), ARG(layer->scatter), ARG(tile->estimate->memory));
}

static int enqueue_packing(const struct tile_job *job)
{
    struct band *band = job->band;
    struct queue *queue = &band->queue;
    const struct nlsar_layer *layer = job->layer;
    const struct nlsar_tile *tile = &job->tile;
    for (int i = 0; i < layer->output_count; i++) {
        const struct nlsar_file_stream *kept = &layer->outputs[i].kept, *to = &layer->outputs[i].to;
        const cl_ulong start = source_start(job->filter, band, kept->file) + kept->offset;
        const cl_ulong result_start = product_start(job->filter, band, to->file) + to->offset;
        if (LAUNCH(queue, nlsar_stream_program(queue->device), "pack", grid_over(job, tile->core),
                   ARG(tile->estimate->memory), ARG(tile->samples->memory), ARG(tile->planes),
                   ARG(tile->core), ARG(band->samples.memory), ARG(start), ARG(kept->stream),
                   ARG(job->rows), ARG(band->result.memory), ARG(result_start), ARG(to->stream),
                   ARG(job->result_rows)))
            return -1;
    }
    return 0;
}

static int enqueue_layer(const struct scene_filter *filter, struct band *band,
                         struct nlsar_scratch *scratch, const struct nlsar_layer *layer)
{
    const struct nlsar_trained_method *trained =
        nlsar_train(&band->queue, scratch, &layer->method, &layer->speckle);
    if (!trained)
        return -1;
    const int width = filter->scene->width, halo = nlsar_method_halo(&layer->method);
    struct tile_job job = { .filter = filter, .band = band, .scratch = scratch, .layer = layer };
    for (; job.left < width; job.left += band->tile_width) {
        nlsar_tile_lay_out(&job.tile, MIN(band->tile_width, width - job.left), band->result_height,
                           halo);
        job.rows = (struct area){ halo - job.left, halo + band->top - band->result_top, width,
                                  band->height };
        job.result_rows = (struct area){ halo - job.left, halo, width, band->result_height };
        if (nlsar_tile_reserve(&band->queue, scratch, &job.tile, layer->method.channels) ||
            enqueue_unpacking(&job) ||
            nlsar_tile_enqueue(&band->queue, scratch, trained, &job.tile) ||
            enqueue_quicklook(&job) || enqueue_conversion(&job) || enqueue_packing(&job))
            return -1;
    }
    return 0;
}

static int cut_band(void *state, struct band *band, const struct band_budget *budget)
{
    const struct scene_filter *filter = state;
    return band_cut(band, budget, filter->tiling, filter->scene->name);
}

static int read_band(void *state, struct band *band)
{
    const struct scene_filter *filter = state;
    const struct nlsar_scene *scene = filter->scene;
    const struct region region = { 0, band->top, scene->width, band->height };
    if (band_reserve(band, source_start(filter, band, scene->source_count), 0,
                     product_start(filter, band, MOST_PRODUCTS)))
        return -1;
    for (int i = 0; i < scene->source_count; i++)
        if (nlsar_source_read(&scene->sources[i], band->page, region,
                              (char *)band->samples.host + source_start(filter, band, i)))
            return -1;
    return 0;
}

static int enqueue_band(void *state, struct band *band, void *scratch)
{
    const struct scene_filter *filter = state;
    for (int i = 0; i < filter->layer_count; i++)
        if (enqueue_layer(filter, band, scratch, &filter->layers[i]))
            return -1;
    return 0;
}

static int write_band(void *state, struct band *band)
{
    const struct scene_filter *filter = state;
    for (int i = 0; i < MOST_PRODUCTS; i++) {
        const int rows = product_rows(filter, band, i);
        if (rows > 0 &&
            writer_append(filter->writers[i],
                          (char *)band->result.host + product_start(filter, band, i), rows))
            return -1;
    }
    return 0;
}

static const struct band_filter band_steps = {
    .spec = { .cpu_workers = 2,
              .gpu_workers = 5,
              .worker_size = sizeof(struct band),
              .release_worker = band_release,
              .scratch_size = sizeof(struct nlsar_scratch),
              .release_scratch = nlsar_scratch_free },
    .ample_scratch = AMPLE_SCRATCH,
    .cut = cut_band,
    .read = read_band,
    .enqueue = enqueue_band,
    .write = write_band,
};

static struct tiling_spec find_tiling(const struct scene_filter *filter)
{
    const struct nlsar_scene *scene = filter->scene;
    struct tiling_spec tiling = { .width = scene->width, .height = scene->height, .cell = CELL };
    for (int i = 0; i < filter->layer_count; i++) {
        const struct nlsar_method *method = &filter->layers[i].method;
        tiling.halo = MAX(tiling.halo, nlsar_method_halo(method));
        tiling.tile_pixel_bytes =
            MAX(tiling.tile_pixel_bytes, nlsar_scratch_bytes_per_pixel(method));
    }
    tiling.slack = TILE_SLACK + 2 * tiling.halo; /* a tile has its halo at the image's edges too */
    for (int i = 0; i < scene->source_count; i++)
        tiling.band_pixel_bytes += pixel_bytes(&scene->sources[i].page);
    for (int i = 0; i < MOST_PRODUCTS; i++)
        tiling.band_pixel_bytes += filter->products[i] ? pixel_bytes(filter->products[i]) : 0;
    return tiling;
}

/* A band that is mostly halo wastes more than another worker gains. */
static int count_workers(const struct context *context, const struct tiling_spec *tiling)
{
    const struct worker_pool *pool = context->pool;
    const size_t budget = band_budget(context, &band_steps, pool->devices[0], 1).band;
    const size_t least_band = tiling->band_pixel_bytes * (size_t)tiling->width *
                              (size_t)MIN(5 * tiling->halo, tiling->height);
    return (int)MIN(MAX(budget / MAX(least_band, 1), (size_t)pool->device_count),
                    (size_t)pool->count);
}

int nlsar_filter(struct context *context, const struct nlsar_analysis *analysis,
                 struct writer *const writers[MOST_PRODUCTS])
{
    const struct nlsar_scene *scene = analysis->scene;
    struct scene_filter filter = { .scene = scene,
                                   .writers = writers,
                                   .layer_count = analysis->contents.layer_count };
    if (!context_pool(context, &band_steps.spec) ||
        !(filter.layers = allocate(scene->name, (size_t)filter.layer_count, sizeof *filter.layers)))
        return -1;
    for (int i = 0; i < MOST_PRODUCTS; i++)
        filter.products[i] = writers[i] ? writer_pages(writers[i]) : NULL;
    for (int i = 0; i < filter.layer_count; i++)
        nlsar_layer_plan(&filter.layers[i], i, analysis, filter.products);
    filter.tiling = find_tiling(&filter);
    int status = bands_run(context, &band_steps, &filter, filter.products[0], scene->page_count,
                           count_workers(context, &filter.tiling));
    free(filter.layers);
    for (int i = 0; i < MOST_PRODUCTS && status == 0; i++)
        status = writers[i] ? writer_finish(writers[i]) : 0;
    return status;
}
