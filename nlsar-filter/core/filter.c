/* filter.c: a scene through the band driver, and each band through the kernels tile by tile. */
#include "filter.h"

#include "job.h"

struct scene_filter {
    struct nlsar_plan plan;
    struct tiling_spec tiling;
};

static int enqueue_layer(struct nlsar_job job)
{
    struct queue *queue = &job.band->queue;
    const struct nlsar_method *method = &job.layer->method;
    const struct nlsar_trained_method *trained =
        nlsar_train(queue, job.scratch, method, &job.layer->speckle);
    if (!trained)
        return -1;
    for (; job.left < job.plan->scene->width; job.left += job.band->tile_width) {
        nlsar_job_place(&job, nlsar_method_halo(method));
        if (nlsar_tile_reserve(queue, job.scratch, &job.tile, method->channels) ||
            nlsar_job_unpack(&job) || nlsar_tile_enqueue(queue, job.scratch, trained, &job.tile) ||
            nlsar_job_pack(&job))
            return -1;
    }
    return 0;
}

static int cut_band(void *state, struct band *band, const struct band_budget *budget)
{
    const struct scene_filter *filter = state;
    return band_cut(band, budget, filter->tiling, filter->plan.scene->name);
}

static int read_band(void *state, struct band *band)
{
    const struct nlsar_plan *plan = state;
    if (band_reserve(band, nlsar_slot_bytes(plan, band), 0,
                     nlsar_result_bytes(plan, band, band->page)))
        return -1;
    return nlsar_band_read(plan, band, band->page, 1);
}

static int enqueue_band(void *state, struct band *band, void *scratch)
{
    const struct nlsar_plan *plan = state;
    for (int i = 0; i < plan->layer_count; i++)
        if (enqueue_layer(
                (struct nlsar_job){ plan, band, scratch, band->page, .layer = &plan->layers[i] }))
            return -1;
    return 0;
}

static int write_band(void *state, struct band *band)
{
    return nlsar_band_write(state, band, band->page);
}

static int filter_pages(struct context *context, struct scene_filter *filter)
{
    const struct nlsar_plan *plan = &filter->plan;
    struct band_filter steps = nlsar_workers;
    steps.cut = cut_band;
    steps.read = read_band;
    steps.enqueue = enqueue_band;
    steps.write = write_band;
    int halo = 0;
    size_t tile_pixel_bytes = 0;
    for (const struct nlsar_layer *layer = plan->layers; layer < plan->layers + plan->layer_count;
         layer++) {
        halo = MAX(halo, nlsar_method_halo(&layer->method));
        tile_pixel_bytes = MAX(tile_pixel_bytes, nlsar_scratch_bytes_per_pixel(&layer->method));
    }
    filter->tiling = nlsar_plan_tiling(plan, halo, 1);
    filter->tiling.tile_pixel_bytes = tile_pixel_bytes;
    if (!context_pool(context, &steps.spec))
        return -1;
    return bands_run(context, &steps, filter, plan->pages, plan->scene->page_count,
                     nlsar_count_workers(context, &steps, &filter->tiling));
}

int nlsar_filter(struct context *context, const struct nlsar_analysis *analysis,
                 struct writer *const writers[MOST_PRODUCTS])
{
    struct scene_filter filter;
    const bool failed =
        nlsar_plan_open(&filter.plan, analysis, writers) || filter_pages(context, &filter);
    nlsar_plan_close(&filter.plan);
    return failed ? -1 : 0;
}
