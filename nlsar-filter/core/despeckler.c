/* despeckler.c: a scene through the devices, in strips that are read and written meanwhile.
 *
 * A job is a strip of whole rows, because that is what a writer takes. Workers read, transfer and
 * write side by side, and take turns at a device's kernels. */
#include "despeckler.h"

#include "cli/progress.h"
#include "strip.h"
#include "tiling/cuts.h"

#include <math.h>

enum {
    ALIGNMENT = 64,
    AMPLE_SCRATCH = 1 << 27 /* on a CPU, larger tiles save less halo than their pages cost */
};

struct run {
    struct worker_pool *pool;
    size_t memory;
    int workers;
    struct scene *scene;
    struct products *products;
    const struct layer *layers;
    struct demand demand; /* without the budgets */
    size_t page;          /* where the next job starts */
    int row;
};

static struct demand find_demand(const struct run *run)
{
    const struct scene *scene = run->scene;
    struct demand demand = { .width = scene->width,
                             .height = scene->height,
                             .cell = CELL,
                             .ways = scene->page_count == 1 ? run->pool->device_count : 1 };
    for (int i = 0; i < run->products->contents->layer_count; i++) {
        const struct method *method = &run->layers[i].method;
        demand.halo = MAX(demand.halo, method_halo(method));
        demand.tile_pixel_bytes = MAX(demand.tile_pixel_bytes, scratch_bytes_per_pixel(method));
    }
    demand.slack = TILE_SLACK + 2 * demand.halo; /* a tile has its halo at the image's edges too */
    for (int i = 0; i < scene->source_count; i++)
        demand.band_pixel_bytes += pixel_bytes(&scene->sources[i].page);
    for (int i = 0; i < run->products->count; i++)
        demand.band_pixel_bytes += pixel_bytes(&run->products->items[i].page);
    return demand;
}

/* Of the memory, a quarter is the readers'. Up to half is the scratch of devices that work in the
 * host's memory, and the rest holds strips. */
static size_t host_scratch_budget(const struct run *run)
{
    return MIN(run->memory / 2, run->pool->host_sharers * AMPLE_SCRATCH);
}

static size_t strips_budget(const struct run *run)
{
    return run->memory / 4 * 3 - host_scratch_budget(run);
}

/* A strip that is mostly halo wastes more than another worker gains. */
static int count_workers(const struct run *run)
{
    const struct demand *demand = &run->demand;
    const size_t fair_strip = demand->band_pixel_bytes * (size_t)demand->width *
                              (size_t)MIN(5 * demand->halo, demand->height);
    return (int)MIN(MAX(strips_budget(run) / MAX(fair_strip, 1), (size_t)run->pool->device_count),
                    (size_t)run->pool->count);
}

static int cut_strip(const struct run *run, struct strip *strip)
{
    const struct device *device = strip->queue.device;
    struct demand demand = run->demand;
    demand.band_budget = MIN(strips_budget(run) / (size_t)run->workers, device->largest_buffer);
    demand.tile_budget = pool_scratch_budget(run->pool, device, host_scratch_budget(run));
    struct cuts cuts;
    const double shortfall = cuts_choose(&cuts, &demand);
    if (shortfall > 1)
        return fail(run->scene->name,
                    "rows of %d pixels do not fit the budget; give --memory %.0fM", demand.width,
                    ceil(shortfall * (double)run->memory / (1 << 20)) + 1);
    strip->page = run->page;
    strip->result_top = run->row;
    strip->result_height = MIN(cuts.band_height, demand.height - run->row);
    strip->top = MAX(run->row - demand.halo, 0);
    strip->height = MIN(run->row + strip->result_height + demand.halo, demand.height) - strip->top;
    strip->tile_width = cuts.tile_width;
    return 0;
}

static int next_strip(void *context, void *worker)
{
    struct run *run = context;
    struct strip *strip = worker;
    if (run->page == run->scene->page_count)
        return 0;
    if (cut_strip(run, strip))
        return -1;
    for (int i = 0; i < run->scene->source_count; i++)
        strip->sample_starts[i + 1] =
            strip->sample_starts[i] +
            ROUND_UP(strip->height * row_bytes(&run->scene->sources[i].page), ALIGNMENT);
    for (int i = 0; i < run->products->count; i++) {
        const struct product *product = &run->products->items[i];
        strip->result_starts[i + 1] =
            strip->result_starts[i] +
            ROUND_UP(strip_rows_of(strip, product) * row_bytes(&product->page), ALIGNMENT);
    }
    run->row += strip->result_height;
    if (run->row == run->scene->height) {
        run->page++;
        run->row = 0;
    }
    return 1;
}

static int load_strip(struct scene *scene, struct strip *strip)
{
    const size_t bytes = strip->sample_starts[scene->source_count];
    const struct region region = { 0, strip->top, scene->width, strip->height };
    if (buffer_reserve_shared(&strip->queue, &strip->samples, bytes))
        return -1;
    for (int i = 0; i < scene->source_count; i++)
        if (source_read(&scene->sources[i], strip->page, region,
                        (char *)strip->samples.host + strip->sample_starts[i]))
            return -1;
    return buffer_upload(&strip->queue, &strip->samples, bytes) ? -1 : queue_finish(&strip->queue);
}

static int filter_strip(void *context, void *worker)
{
    const struct run *run = context;
    struct strip *strip = worker;
    const size_t bytes = strip->result_starts[run->products->count];
    if (load_strip(run->scene, strip) ||
        buffer_reserve_shared(&strip->queue, &strip->results, bytes))
        return -1;
    struct scratch *scratch = pool_borrow_scratch(run->pool, &strip->queue,
                                                  (size_t)run->scene->width * run->scene->height);
    int status = 0;
    for (int i = 0; i < run->products->contents->layer_count && status == 0; i++)
        status = strip_enqueue(strip, scratch, run->products, &run->layers[i]);
    if (pool_return_scratch(run->pool, &strip->queue) || status ||
        buffer_download(&strip->queue, &strip->results, bytes))
        return -1;
    return queue_finish(&strip->queue);
}

static int write_strip(void *context, void *worker)
{
    const struct run *run = context;
    const struct strip *strip = worker;
    const double of_page = (double)(strip->result_top + strip->result_height) / run->scene->height;
    progress_update(((double)strip->page + of_page) / (double)run->scene->page_count);
    for (int i = 0; i < run->products->count; i++) {
        struct product *product = &run->products->items[i];
        if (product_append(product, (char *)strip->results.host + strip->result_starts[i],
                           strip_rows_of(strip, product)))
            return -1;
    }
    return 0;
}

static void release_strip(void *worker)
{
    struct strip *strip = worker;
    buffer_release(&strip->queue, &strip->samples);
    buffer_release(&strip->queue, &strip->results);
}

int despeckle(struct task *task, struct scene *scene, struct products *products,
              const struct layer *layers)
{
    static const struct pool_spec kind = { .cpu_workers = 2,
                                           .gpu_workers = 5,
                                           .worker_size = sizeof(struct strip),
                                           .release_worker = release_strip,
                                           .scratch_size = sizeof(struct scratch),
                                           .release_scratch = scratch_free };
    static const struct pool_steps steps = { next_strip, filter_strip, write_strip };
    struct run run = { .pool = context_pool(task->context, &kind),
                       .memory = task->context->memory,
                       .scene = scene,
                       .products = products,
                       .layers = layers };
    if (!run.pool)
        return -1;
    run.demand = find_demand(&run);
    run.workers = count_workers(&run);
    return pool_run(run.pool, &steps, &run, run.workers) ? -1 : products_finish(products);
}
