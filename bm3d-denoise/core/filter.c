/* filter.c: BM3D as a filter for the band driver.
 *
 * The driver is given only the first page of each slab, and a band holds its rows of the whole
 * slab. A stripe is measured along its whole line. So with stripes, a band is a whole page; or,
 * since there is no room for a slab of whole pages, they are measured in a first run over the
 * pages. */
#include "filter.h"

#include "base/report.h"
#include "corrections.h"
#include "slabs.h"
#include "tiling/page_sorter.h"

/* The work on one image. */
struct denoiser {
    struct context *context;
    const struct bm3d_plan *plan;
    const struct image_info *info;
    struct reader *reader;
    const struct page *outputs;
    struct page *driven; /* the outputs, with is_skipped where the driver has nothing to do */
    int *depths;         /* of each page's slabs */
    float **stripes;     /* of each page of cubes */
    bool is_measuring;   /* those */
    struct page_sorter *sorter;
};

static struct bm3d_slab slab_of(const struct denoiser *denoiser, size_t page)
{
    const struct sequence *sequence = &denoiser->plan->sequences[page];
    return denoiser->is_measuring ? (struct bm3d_slab){ 1, 0, 1, sequence->index, sequence->length }
                                  : bm3d_slab_of(denoiser->plan, page, denoiser->depths[page]);
}

static struct tiling_spec tiling_of(const struct denoiser *denoiser, size_t page)
{
    return bm3d_slab_tiling(denoiser->plan, page, &denoiser->outputs[page],
                            slab_of(denoiser, page));
}

static bool measures_stripes(const struct denoiser *denoiser, size_t page)
{
    return denoiser->plan->params->stripes &&
           (denoiser->is_measuring || !denoiser->plan->groupings[page].has_cubes);
}

static int cut_slab(const struct denoiser *denoiser, struct band *band,
                    const struct band_budget *budget)
{
    struct report_hold hold;
    report_hold(&hold);
    const int status = band_cut(band, budget, tiling_of(denoiser, band->page), NULL);
    report_release(&hold);
    const bool has_cubes = denoiser->plan->groupings[band->page].has_cubes;
    return status ? fail(denoiser->info->name, "%s%s", hold.cause,
                         has_cubes ? ", or --volume off" : "")
                  : 0;
}

static int cut_band(void *state, struct band *band, const struct band_budget *budget)
{
    const struct denoiser *denoiser = state;
    struct bm3d_worker *worker = (struct bm3d_worker *)band;
    worker->input = &denoiser->info->pages[band->page];
    worker->output = &denoiser->outputs[band->page];
    worker->slab = slab_of(denoiser, band->page);
    worker->pages = denoiser->plan->sequences[band->page].pages + worker->slab.first;
    if (cut_slab(denoiser, band, budget))
        return -1;
    worker->tile_height = band->result_height;
    if (measures_stripes(denoiser, band->page))
        band->height = band->result_height = worker->input->height;
    return 0;
}

/* A slice's number must not depend on where its slab starts. */
static int number_for_dither(const struct denoiser *denoiser, const struct bm3d_worker *worker)
{
    const size_t page = worker->band.page;
    if (!denoiser->plan->groupings[page].has_cubes)
        return (int)page;
    const size_t start = denoiser->plan->sequences[page].pages[0] * worker->slab.length;
    return (int)(start % (1 << 24)) + worker->slab.first + worker->slab.own_frame;
}

static int read_band(void *state, struct band *band)
{
    const struct denoiser *denoiser = state;
    const struct bm3d_params *params = denoiser->plan->params;
    struct bm3d_worker *worker = (struct bm3d_worker *)band;
    const struct bm3d_slab slab = worker->slab;
    const size_t bytes = worker->input->channels * sizeof(struct channel);
    const size_t results = denoiser->is_measuring ? 0 : slab.own_count;
    if (band_read(band, denoiser->reader, worker->pages, slab.frames, worker->output, results) ||
        buffer_reserve_shared(&band->queue, &worker->channels, bytes))
        return -1;
    bm3d_plan_channels(denoiser->plan, band->page, worker->channels.host);
    worker->layout = (struct band_layout){ .width = worker->input->width,
                                           .height = band->height,
                                           .top = band->top,
                                           .result_top = band->result_top,
                                           .result_height = band->result_height,
                                           .frames = slab.frames,
                                           .own_frame = slab.own_frame,
                                           .page = number_for_dither(denoiser, worker),
                                           .alpha = worker->input->alpha,
                                           .has_mask = worker->input->has_mask };
    if (buffer_upload(&band->queue, &worker->channels, bytes) ||
        (params->dark && bm3d_upload_pattern(worker, params->dark)))
        return -1;
    if (measures_stripes(denoiser, band->page))
        return bm3d_measure_stripes(worker, params->stripes, denoiser->info->name);
    return params->stripes ? bm3d_upload_stripes(worker, denoiser->stripes) : 0;
}

static int enqueue_band(void *state, struct band *band, void *scratch)
{
    const struct denoiser *denoiser = state;
    if (denoiser->is_measuring)
        return 0;
    queue_begin_series(&band->queue);
    const int status = bm3d_band_enqueue((struct bm3d_worker *)band, denoiser->plan, scratch);
    queue_end_series(&band->queue);
    return status;
}

static int write_band(void *state, struct band *band)
{
    const struct denoiser *denoiser = state;
    const struct bm3d_worker *worker = (struct bm3d_worker *)band;
    if (denoiser->is_measuring) {
        denoiser->stripes[band->page] = bm3d_copy_stripes(worker, denoiser->info->name);
        return denoiser->stripes[band->page] ? 0 : -1;
    }
    const size_t bytes = band->result_height * row_bytes(worker->output);
    for (int i = 0; i < worker->slab.own_count; i++)
        if (page_sorter_append(denoiser->sorter, worker->pages[worker->slab.own_frame + i],
                               (char *)band->result.host + i * bytes, band->result_height))
            return -1;
    return 0;
}

static void release_worker(void *memory)
{
    struct bm3d_worker *worker = memory;
    buffer_release(&worker->band.queue, &worker->channels);
    bm3d_corrections_release(worker);
    band_release(worker);
}

static const struct band_filter page_filter = {
    .spec = { .cpu_workers = 2,
              .gpu_workers = 6,
              .worker_size = sizeof(struct bm3d_worker),
              .release_worker = release_worker,
              .scratch_size = sizeof(struct bm3d_scratch),
              .release_scratch = bm3d_scratch_release },
    .band_share = 0.25, /* a GPU takes longer to pin larger bands than their smaller halos save */
    .cut = cut_band,
    .read = read_band,
    .enqueue = enqueue_band,
    .write = write_band,
};

/* Of the memory, for the slices that wait for their turn. */
static const double sorter_share = 0.1;

/* Several single-core devices keep their cores busy with a worker each. With more, one device would
 * often be left with the last two bands, which are long. */
static int workers_wanted(const struct worker_pool *pool)
{
    const struct device *device = pool->devices[0];
    const bool is_single_core = device->kind == DEVICE_CPU && device->compute_units == 1;
    return is_single_core && pool->device_count > 1 ? pool->device_count : pool->count;
}

/* As many as have room for the whole pages that stripes need, or -1. Halos cost a volume more than
 * overlapping its transfers saves, so it has few workers unless each has room for all of it. */
static int count_workers(const struct denoiser *denoiser, const struct band_filter *filter)
{
    const struct worker_pool *pool = denoiser->context->pool;
    const size_t room = band_budget(denoiser->context, filter, pool->devices[0], 1).band;
    const size_t fewest = (size_t)pool->device_count * (pool->host_sharers ? 1 : 2);
    size_t workers = workers_wanted(pool);
    for (size_t i = 0; i < denoiser->info->page_count; i++) {
        const struct page *page = &denoiser->info->pages[i];
        const size_t pixels = (size_t)page->width * page->height;
        if (measures_stripes(denoiser, i)) {
            const size_t bytes = tiling_of(denoiser, i).band_pixel_bytes * pixels;
            if (bytes > room)
                return fail(denoiser->info->name,
                            "--stripes needs room for whole pages; give --memory %.0fM",
                            ceil((double)bytes / filter->band_share / (1 << 20)) + 1);
            workers = MIN(workers, room / bytes);
        } else if (denoiser->plan->groupings[i].has_cubes) {
            const size_t voxel_bytes = pixel_bytes(page) + pixel_bytes(&denoiser->outputs[i]);
            const size_t volumes =
                room / voxel_bytes / pixels / denoiser->plan->sequences[i].length;
            workers = MIN(workers, MAX(volumes, fewest));
        }
    }
    return (int)workers;
}

/* Chooses the slabs, and has the driver take the earliest page of each that has a page to make. */
static void cut_slabs(struct denoiser *denoiser, const struct band_budget *budget)
{
    for (size_t start = 0; start < denoiser->info->page_count; start++) {
        const struct sequence *sequence = &denoiser->plan->sequences[start];
        if (sequence->index > 0)
            continue;
        const int depth = bm3d_slab_depth(denoiser->plan, start, &denoiser->outputs[start], budget);
        for (int first = 0; first < sequence->length; first += depth) {
            size_t earliest = SIZE_MAX;
            bool is_wanted = false;
            for (int i = first; i < MIN(first + depth, sequence->length); i++) {
                const size_t page = sequence->pages[i];
                earliest = MIN(earliest, page);
                is_wanted |= !denoiser->outputs[page].is_skipped;
                denoiser->depths[page] = depth;
                denoiser->driven[page].is_skipped = true;
            }
            denoiser->driven[earliest].is_skipped = !is_wanted;
        }
    }
}

static int run(struct denoiser *denoiser, const struct band_filter *filter)
{
    struct context *context = denoiser->context;
    const int workers = count_workers(denoiser, filter);
    if (workers < 0)
        return -1;
    if (!denoiser->is_measuring) {
        struct band_budget budget =
            band_budget(context, filter, context->pool->devices[0], workers);
        budget.band_multiple = 1;
        cut_slabs(denoiser, &budget);
    }
    return bands_run(context, filter, denoiser, denoiser->driven, denoiser->info->page_count,
                     workers);
}

static int run_all(struct denoiser *denoiser)
{
    bool has_cubes = false;
    for (size_t i = 0; i < denoiser->info->page_count; i++) {
        denoiser->depths[i] = 1;
        denoiser->driven[i] = denoiser->outputs[i];
        denoiser->driven[i].is_skipped = !denoiser->plan->groupings[i].has_cubes;
        has_cubes |= denoiser->plan->groupings[i].has_cubes;
    }
    if (!has_cubes)
        return run(denoiser, &page_filter);
    denoiser->is_measuring = denoiser->plan->params->stripes != BM3D_NO_STRIPES;
    if (denoiser->is_measuring && run(denoiser, &page_filter))
        return -1;
    denoiser->is_measuring = false;
    struct band_filter slab_filter = page_filter;
    slab_filter.scratch_share = 0.5 - sorter_share;
    if (!denoiser->context->pool->host_sharers)
        slab_filter.band_share += slab_filter.scratch_share;
    return run(denoiser, &slab_filter);
}

int bm3d_filter_pages(struct context *context, const struct bm3d_plan *plan, struct reader *reader,
                      struct writer *writer)
{
    const struct image_info *info = reader_info(reader);
    const size_t count = info->page_count;
    struct denoiser denoiser = {
        .context = context,
        .plan = plan,
        .info = info,
        .reader = reader,
        .outputs = writer_pages(writer),
        .driven = allocate(info->name, count, sizeof *denoiser.driven),
        .depths = allocate(info->name, count, sizeof *denoiser.depths),
        .stripes = allocate(info->name, count, sizeof *denoiser.stripes),
        .sorter = page_sorter_open(writer, count, (size_t)(sorter_share * (double)context->memory))
    };
    const bool is_ready = denoiser.driven && denoiser.depths && denoiser.stripes &&
                          denoiser.sorter && context_pool(context, &page_filter.spec);
    const int status = is_ready ? run_all(&denoiser) : -1;
    for (size_t i = 0; denoiser.stripes && i < count; i++)
        free(denoiser.stripes[i]);
    page_sorter_close(denoiser.sorter);
    free(denoiser.stripes);
    free(denoiser.depths);
    free(denoiser.driven);
    return status;
}
