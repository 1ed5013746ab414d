/* strip.c: whole rows of a scene on the device, filtered tile by tile. */
#include "strip.h"

#include "training.h"

/* One tile of one layer. */
struct work {
    struct strip *strip;
    struct scratch *scratch;
    const struct products *products;
    const struct layer *layer;
    struct tile tile;
    int left;                      /* of the core, in the scene */
    struct area rows, result_rows; /* where the strip lies in the tile's planes */
};

int strip_rows_of(const struct strip *strip, const struct product *product)
{
    if (product == product->all->quicklook && strip->page > 0)
        return 0;
    return DIV_UP(strip->result_top + strip->result_height, product->step) -
           DIV_UP(strip->result_top, product->step);
}

static struct grid grid_over(const struct work *work, struct area area)
{
    return row_grid(work->strip->queue.device, area.width, area.height, 1);
}

/* The blend and the guide are free until the first sweep, and hold values and states meanwhile. */
static int enqueue_entry(const struct work *work)
{
    struct strip *strip = work->strip;
    struct queue *queue = &strip->queue;
    const struct layer *layer = work->layer;
    const struct tile *tile = &work->tile;
    const struct scratch *scratch = work->scratch;
    const struct area all = around_core(tile, tile->core.left),
                      inner = around_core(tile, tile->core.left - (ZERO_RUN - 1));
    for (const struct route *from = layer->inputs; from < layer->inputs + layer->input_count;
         from++) {
        const cl_ulong start = strip->sample_starts[from->file] + from->offset;
        if (LAUNCH(queue, stream_program(queue->device), "unpack", grid_over(work, all),
                   ARG(strip->samples.memory), ARG(start), ARG(from->stream), ARG(work->rows),
                   ARG(tile->planes), ARG(all), ARG(scratch->blend.memory)))
            return -1;
    }
    cl_program program = guide_program(queue->device, &layer->method);
    if (LAUNCH(queue, program, "form_matrices", grid_over(work, all), ARG(scratch->blend.memory),
               ARG(tile->planes), ARG(all), ARG(layer->coding), ARG(tile->samples->memory),
               ARG(scratch->guide.memory)))
        return -1;
    if (layer->coding.zero_run == 0)
        return 0;
    return LAUNCH(queue, program, "find_borders", grid_over(work, inner),
                  ARG(scratch->guide.memory), ARG(tile->planes), ARG(inner),
                  ARG(layer->coding.zero_run), ARG(tile->samples->memory));
}

static int enqueue_quicklook(const struct work *work, const struct product *quicklook)
{
    struct strip *strip = work->strip;
    const struct tile *tile = &work->tile;
    const int step = quicklook->step, left = DIV_UP(work->left, step);
    const struct area shown = { left, 0, DIV_UP(work->left + tile->core.width, step) - left,
                                strip_rows_of(strip, quicklook) };
    const int first = (tile->core.top + ROUND_UP(strip->result_top, step) - strip->result_top) *
                          tile->planes.pitch +
                      tile->core.left + left * step - work->left;
    const cl_ulong start = strip->result_starts[quicklook - work->products->items];
    if (shown.width == 0 || shown.height == 0)
        return 0;
    return LAUNCH(&strip->queue, quicklook_program(strip->queue.device, &work->layer->method),
                  "paint", grid_over(work, shown), ARG(tile->estimate->memory),
                  ARG(tile->samples->memory), ARG(tile->planes), ARG(first),
                  ARG(work->layer->palette), ARG(shown), ARG(quicklook->page.width),
                  ARG(strip->results.memory), ARG(start));
}

static int enqueue_exit(const struct work *work)
{
    struct strip *strip = work->strip;
    struct queue *queue = &strip->queue;
    const struct layer *layer = work->layer;
    const struct tile *tile = &work->tile;
    if ((work->products->quicklook && enqueue_quicklook(work, work->products->quicklook)) ||
        LAUNCH(queue, guide_program(queue->device, &layer->method), "express",
               grid_over(work, tile->core), ARG(tile->estimate->memory), ARG(tile->planes),
               ARG(tile->core), ARG(layer->coding)))
        return -1;
    for (const struct delivery *out = layer->outputs; out < layer->outputs + layer->output_count;
         out++) {
        const cl_ulong start = strip->sample_starts[out->kept.file] + out->kept.offset;
        const cl_ulong result_start = strip->result_starts[out->to.file] + out->to.offset;
        if (LAUNCH(queue, stream_program(queue->device), "pack", grid_over(work, tile->core),
                   ARG(tile->estimate->memory), ARG(tile->samples->memory), ARG(tile->planes),
                   ARG(tile->core), ARG(strip->samples.memory), ARG(start), ARG(out->kept.stream),
                   ARG(work->rows), ARG(strip->results.memory), ARG(result_start),
                   ARG(out->to.stream), ARG(work->result_rows)))
            return -1;
    }
    return 0;
}

int strip_enqueue(struct strip *strip, struct scratch *scratch, const struct products *products,
                  const struct layer *layer)
{
    const struct recipe *recipe =
        recipe_get(&strip->queue, scratch, &layer->method, &layer->speckle);
    if (!recipe)
        return -1;
    const int width = products->scene->width, halo = method_halo(&layer->method);
    struct work work = { .strip = strip, .scratch = scratch, .products = products, .layer = layer };
    for (; work.left < width; work.left += strip->tile_width) {
        tile_lay_out(&work.tile, MIN(strip->tile_width, width - work.left), strip->result_height,
                     halo);
        work.rows = (struct area){ halo - work.left, halo + strip->top - strip->result_top, width,
                                   strip->height };
        work.result_rows = (struct area){ halo - work.left, halo, width, strip->result_height };
        if (tile_reserve(&strip->queue, scratch, &work.tile, layer->method.channels) ||
            enqueue_entry(&work) || tile_enqueue(&strip->queue, scratch, recipe, &work.tile) ||
            enqueue_exit(&work))
            return -1;
    }
    return 0;
}
