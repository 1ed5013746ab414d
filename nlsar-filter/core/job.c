/* job.c: a band of a scene between its files and the planes of a tile. */
#include "job.h"

#include "base/parallel.h"
#include "base/report.h"

enum {
    ALIGNMENT = 64,
    AMPLE_SCRATCH = 1 << 27, /* on a CPU, larger tiles save less halo than their pages cost */
    MOST_READING_THREADS = 16
};

const struct band_filter nlsar_workers = {
    .spec = { .cpu_workers = 2,
              .gpu_workers = 5,
              .worker_size = sizeof(struct band),
              .release_worker = band_release,
              .scratch_size = sizeof(struct nlsar_scratch),
              .release_scratch = nlsar_scratch_free },
    .ample_scratch = AMPLE_SCRATCH,
};

/* How many of a product's rows come from the band. */
static int product_rows(const struct nlsar_plan *plan, const struct band *band, size_t page,
                        int product)
{
    if (!plan->products[product] || (product == PRODUCT_QUICKLOOK && page > 0))
        return 0;
    const int step = nlsar_product_step(plan->scene, product);
    return DIV_UP(band->result_top + band->result_height, step) - DIV_UP(band->result_top, step);
}

static cl_ulong source_start(const struct nlsar_plan *plan, const struct band *band, int source)
{
    cl_ulong start = 0;
    for (int i = 0; i < source; i++)
        start += ROUND_UP(band->height * row_bytes(&plan->scene->sources[i].page), ALIGNMENT);
    return start;
}

static cl_ulong product_start(const struct nlsar_plan *plan, const struct band *band, size_t page,
                              int product)
{
    cl_ulong start = 0;
    for (int i = 0; i < product; i++)
        if (plan->products[i])
            start += ROUND_UP(product_rows(plan, band, page, i) * row_bytes(plan->products[i]),
                              ALIGNMENT);
    return start;
}

size_t nlsar_slot_bytes(const struct nlsar_plan *plan, const struct band *band)
{
    return source_start(plan, band, plan->scene->source_count);
}

size_t nlsar_result_bytes(const struct nlsar_plan *plan, const struct band *band, size_t page)
{
    return product_start(plan, band, page, MOST_PRODUCTS);
}

static cl_ulong stream_start(const struct nlsar_job *job, const struct nlsar_file_stream *stream)
{
    return job->slot * nlsar_slot_bytes(job->plan, job->band) +
           source_start(job->plan, job->band, stream->file) + stream->offset;
}

void nlsar_job_place(struct nlsar_job *job, int halo)
{
    const struct band *band = job->band;
    const int width = job->plan->scene->width;
    nlsar_tile_lay_out(&job->tile, MIN(band->tile_width, width - job->left), band->result_height,
                       halo);
    job->rows =
        (struct area){ halo - job->left, halo + band->top - band->result_top, width, band->height };
    job->result_rows = (struct area){ halo - job->left, halo, width, band->result_height };
}

static struct grid grid_over(const struct nlsar_job *job, struct area area)
{
    return row_grid(job->band->queue.device, area.width, area.height, 1);
}

/* The blend and the guide are free until the first sweep, and hold values and states meanwhile. */
int nlsar_job_unpack(const struct nlsar_job *job)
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
        const cl_ulong start = stream_start(job, from);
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

static int enqueue_quicklook(const struct nlsar_job *job)
{
    struct band *band = job->band;
    const struct nlsar_tile *tile = &job->tile;
    const int rows = product_rows(job->plan, band, job->page, PRODUCT_QUICKLOOK);
    if (rows == 0)
        return 0;
    const int step = job->layer->palette.step, left = DIV_UP(job->left, step);
    const struct area shown = { left, 0, DIV_UP(job->left + tile->core.width, step) - left, rows };
    const int first = (tile->core.top + ROUND_UP(band->result_top, step) - band->result_top) *
                          tile->planes.pitch +
                      tile->core.left + left * step - job->left;
    const cl_ulong start = product_start(job->plan, band, job->page, PRODUCT_QUICKLOOK);
    if (shown.width == 0)
        return 0;
    return LAUNCH(&band->queue, nlsar_quicklook_program(band->queue.device, &job->layer->method),
                  "draw_quicklook", grid_over(job, shown), ARG(tile->estimate->memory),
                  ARG(tile->samples->memory), ARG(tile->planes), ARG(first),
                  ARG(job->layer->palette), ARG(shown),
                  ARG(job->plan->products[PRODUCT_QUICKLOOK]->width), ARG(band->result.memory),
                  ARG(start));
}

/* The guide is free after the last sweep, and holds the squares. */
static int enqueue_conversion(const struct nlsar_job *job)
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

static int enqueue_packing(const struct nlsar_job *job)
{
    struct band *band = job->band;
    struct queue *queue = &band->queue;
    const struct nlsar_layer *layer = job->layer;
    const struct nlsar_tile *tile = &job->tile;
    for (int i = 0; i < layer->output_count; i++) {
        const struct nlsar_file_stream *kept = &layer->outputs[i].kept, *to = &layer->outputs[i].to;
        const cl_ulong start = stream_start(job, kept);
        const cl_ulong result_start =
            product_start(job->plan, band, job->page, to->file) + to->offset;
        if (LAUNCH(queue, nlsar_stream_program(queue->device), "pack", grid_over(job, tile->core),
                   ARG(tile->estimate->memory), ARG(tile->samples->memory), ARG(tile->planes),
                   ARG(tile->core), ARG(band->samples.memory), ARG(start), ARG(kept->stream),
                   ARG(job->rows), ARG(band->result.memory), ARG(result_start), ARG(to->stream),
                   ARG(job->result_rows)))
            return -1;
    }
    return 0;
}

int nlsar_job_pack(const struct nlsar_job *job)
{
    return enqueue_quicklook(job) || enqueue_conversion(job) || enqueue_packing(job) ? -1 : 0;
}

struct reading {
    const struct nlsar_plan *plan;
    const struct band *band;
    size_t first;
};

static int read_slot(void *data, size_t slot)
{
    const struct reading *reading = data;
    const struct band *band = reading->band;
    const struct nlsar_scene *scene = reading->plan->scene;
    const struct region region = { 0, band->top, scene->width, band->height };
    char *start = (char *)band->samples.host + slot * nlsar_slot_bytes(reading->plan, band);
    for (int i = 0; i < scene->source_count; i++)
        if (nlsar_source_read(&scene->sources[i], reading->first + slot, region,
                              start + source_start(reading->plan, band, i)))
            return -1;
    return 0;
}

int nlsar_band_read(const struct nlsar_plan *plan, struct band *band, size_t first, size_t count)
{
    band->sample_bytes = count * nlsar_slot_bytes(plan, band);
    return parallel_for(count, MIN(processor_count(), MOST_READING_THREADS), read_slot,
                        &(struct reading){ plan, band, first });
}

static bool ends_product(const struct nlsar_plan *plan, const struct band *band, size_t page,
                         int product)
{
    const size_t count = product == PRODUCT_QUICKLOOK ? 1 : plan->scene->page_count;
    size_t next = page + 1;
    while (next < count && plan->products[product][next].is_skipped)
        next++;
    return next == count && band->result_top + band->result_height == plan->scene->height;
}

/* The main result is finished last, since --skip-existing takes it as proof of the others. */
int nlsar_band_write(const struct nlsar_plan *plan, const struct band *band, size_t page)
{
    for (int i = MOST_PRODUCTS; i-- > 0;) {
        if (!plan->products[i] || (i != PRODUCT_QUICKLOOK && plan->products[i][page].is_skipped))
            continue;
        if (writer_append(plan->writers[i],
                          (char *)band->result.host + product_start(plan, band, page, i),
                          product_rows(plan, band, page, i)) ||
            (ends_product(plan, band, page, i) && writer_finish(plan->writers[i])))
            return -1;
    }
    return 0;
}

struct tiling_spec nlsar_plan_tiling(const struct nlsar_plan *plan, int halo, int slots)
{
    const struct nlsar_scene *scene = plan->scene;
    /* A tile has its halo at the image's edges too. */
    struct tiling_spec tiling = { scene->width, scene->height, halo, CELL,
                                  .slack = TILE_SLACK + 2 * halo };
    for (int i = 0; i < scene->source_count; i++)
        tiling.band_pixel_bytes += slots * pixel_bytes(&scene->sources[i].page);
    for (int i = 0; i < MOST_PRODUCTS; i++)
        tiling.band_pixel_bytes += plan->products[i] ? pixel_bytes(plan->products[i]) : 0;
    return tiling;
}

int nlsar_count_workers(const struct context *context, const struct band_filter *steps,
                        const struct tiling_spec *tiling)
{
    const struct worker_pool *pool = context->pool;
    const size_t budget = band_budget(context, steps, pool->devices[0], 1).band;
    const size_t least_band = tiling->band_pixel_bytes * (size_t)tiling->width *
                              (size_t)MIN(5 * tiling->halo, tiling->height);
    return (int)MIN(MAX(budget / MAX(least_band, 1), (size_t)pool->device_count),
                    (size_t)pool->count);
}

int nlsar_plan_open(struct nlsar_plan *plan, const struct nlsar_analysis *analysis,
                    struct writer *const writers[MOST_PRODUCTS])
{
    *plan = (struct nlsar_plan){ .scene = analysis->scene,
                                 .writers = writers,
                                 .layer_count = analysis->contents.layer_count };
    plan->layers = allocate(plan->scene->name, (size_t)plan->layer_count, sizeof *plan->layers);
    plan->pages = allocate(plan->scene->name, plan->scene->page_count, sizeof *plan->pages);
    if (!plan->layers || !plan->pages)
        return -1;
    for (int i = 0; i < MOST_PRODUCTS; i++)
        plan->products[i] = writers[i] ? writer_pages(writers[i]) : NULL;
    for (size_t page = 0; page < plan->scene->page_count; page++) {
        plan->pages[page] = plan->products[0][page];
        for (int i = 1; i < PRODUCT_LOOKS; i++)
            plan->pages[page].is_skipped &=
                !plan->products[i] || plan->products[i][page].is_skipped;
    }
    for (int i = 0; i < plan->layer_count; i++)
        nlsar_layer_plan(&plan->layers[i], i, analysis, plan->products);
    return 0;
}

void nlsar_plan_close(struct nlsar_plan *plan)
{
    free(plan->layers);
    free(plan->pages);
}
