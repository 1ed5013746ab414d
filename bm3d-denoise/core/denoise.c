/* denoise.c: BM3D as a filter for the band driver. */
#include "denoise.h"

#include "band.h"
#include "base/report.h"
#include "corrections.h"
#include "sequence.h"

#include <stdlib.h>

/* The work on one image. */
struct denoiser {
    struct bm3d_plan plan;
    struct bm3d_neighbours *neighbours;
    struct reader *reader;
    struct writer *writer;
};

static size_t band_pixel_bytes(const struct denoiser *denoiser, size_t page)
{
    const struct bm3d_params *params = denoiser->plan.params;
    const struct page *input = &reader_info(denoiser->reader)->pages[page];
    const int frames = bm3d_frames(denoiser->neighbours, page, params->temporal).count;
    return (pixel_bytes(input) + input->has_mask) * frames +
           pixel_bytes(&writer_pages(denoiser->writer)[page]) +
           bm3d_corrections_pixel_bytes(params, input, frames);
}

static int cut_band(void *state, struct band *band, const struct band_budget *budget)
{
    const struct denoiser *denoiser = state;
    struct bm3d_worker *worker = (struct bm3d_worker *)band;
    const struct image_info *info = reader_info(denoiser->reader);
    const struct page *input = worker->input = &info->pages[band->page];
    worker->output = &writer_pages(denoiser->writer)[band->page];
    worker->frames = bm3d_frames(denoiser->neighbours, band->page, denoiser->plan.params->temporal);
    const int frames = worker->frames.count;
    struct tiling_spec tiling = { .width = input->width,
                                  .height = input->height,
                                  .cell = CELL,
                                  .slack = 2 * GUIDE_MARGIN,
                                  .band_pixel_bytes = band_pixel_bytes(denoiser, band->page) };
    struct bm3d_method method;
    for (int sample = 0; sample < input->channels; sample += method.channels) {
        method = bm3d_plan_method(&denoiser->plan, band->page, sample);
        tiling.halo = MAX(tiling.halo, bm3d_tile_halo(&method));
        tiling.tile_pixel_bytes =
            MAX(tiling.tile_pixel_bytes, bm3d_tile_pixel_bytes(&method, frames));
    }
    tiling.halo += denoiser->plan.params->dark ? HOT_REACH : 0;
    if (band_cut(band, budget, tiling, info->name))
        return -1;
    worker->tile_height = band->result_height;
    if (denoiser->plan.params->stripes) /* a stripe is measured along its whole line */
        band->height = band->result_height = input->height;
    return 0;
}

static int read_band(void *state, struct band *band)
{
    const struct denoiser *denoiser = state;
    struct bm3d_worker *worker = (struct bm3d_worker *)band;
    const size_t bytes = worker->input->channels * sizeof(struct channel);
    if (band_read(band, denoiser->reader, worker->frames.pages, worker->frames.count,
                  worker->output) ||
        buffer_reserve_shared(&band->queue, &worker->channels, bytes))
        return -1;
    bm3d_plan_channels(&denoiser->plan, band->page, worker->channels.host);
    worker->layout = (struct band_layout){ .width = worker->input->width,
                                           .height = band->height,
                                           .top = band->top,
                                           .result_top = band->result_top,
                                           .frames = worker->frames.count,
                                           .own_frame = worker->frames.own,
                                           .page = (int)band->page,
                                           .alpha = worker->input->alpha,
                                           .has_mask = worker->input->has_mask };
    if (buffer_upload(&band->queue, &worker->channels, bytes))
        return -1;
    return bm3d_corrections_prepare(worker, denoiser->plan.params,
                                    reader_info(denoiser->reader)->name);
}

static int enqueue_band(void *state, struct band *band, void *scratch)
{
    const struct denoiser *denoiser = state;
    queue_begin_series(&band->queue);
    const int status = bm3d_band_enqueue((struct bm3d_worker *)band, &denoiser->plan, scratch);
    queue_end_series(&band->queue);
    return status;
}

static int write_band(void *state, struct band *band)
{
    const struct denoiser *denoiser = state;
    return writer_append(denoiser->writer, band->result.host, band->result_height);
}

static void release_worker(void *memory)
{
    struct bm3d_worker *worker = memory;
    buffer_release(&worker->band.queue, &worker->channels);
    bm3d_corrections_release(worker);
    band_release(worker);
}

static const struct band_filter filter = {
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

/* Several single-core devices keep their cores busy with a worker each. With more, one device would
 * often be left with the last two bands, which are long. */
static int workers_wanted(const struct worker_pool *pool)
{
    const struct device *device = pool->devices[0];
    const bool is_single_core = device->kind == DEVICE_CPU && device->compute_units == 1;
    return is_single_core && pool->device_count > 1 ? pool->device_count : pool->count;
}

/* With stripes a band is a whole page, so fewer workers may have room for one. */
static int run_bands(struct context *context, struct denoiser *denoiser)
{
    const struct image_info *info = reader_info(denoiser->reader);
    const size_t room = band_budget(context, &filter, context->pool->devices[0], 1).band;
    size_t largest = 1;
    for (size_t i = 0; i < info->page_count && denoiser->plan.params->stripes; i++)
        largest = MAX(largest,
                      band_pixel_bytes(denoiser, i) * info->pages[i].width * info->pages[i].height);
    if (largest > room)
        return fail(info->name, "--stripes needs room for whole pages; give --memory %.0fM",
                    ceil((double)largest / filter.band_share / (1 << 20)) + 1);
    const size_t workers = MIN((size_t)workers_wanted(context->pool), room / largest);
    return bands_run(context, &filter, denoiser, writer_pages(denoiser->writer), info->page_count,
                     (int)workers);
}

/* For a caller that gives no model. */
static struct noise_model *find_noise(struct reader *reader, double sigma)
{
    struct noise_model *noise = noise_model_new(reader_info(reader));
    if (!noise || (isnan(sigma) ? noise_fit(noise, reader, NULL) : noise_survey(noise, reader))) {
        noise_model_free(noise);
        return NULL;
    }
    for (size_t i = 0; i < noise->count && !isnan(sigma); i++)
        noise->channels[i].read_variance = sigma * sigma;
    return noise;
}

int bm3d_check(const struct bm3d_params *params, const struct image_info *info)
{
    for (size_t i = 0; i < info->page_count; i++) {
        const struct page *page = &info->pages[i];
        if (sample_info[page->type].is_complex || page->is_iq)
            return fail(info->name, "its samples are complex, and speckle is not additive noise; "
                                    "use nlsar-filter");
        if (params->channel_mode == BM3D_JOINT && page->channels - (page->alpha >= 0) < 3)
            return fail(info->name, "--channels joint needs three samples a pixel; leave it out");
    }
    return 0;
}

int bm3d_denoise(struct context *context, const struct bm3d_params *params, struct reader *reader,
                 struct writer *writer, struct bm3d_result *result)
{
    const struct image_info *info = reader_info(reader);
    *result = (struct bm3d_result){ .channel_mode = BM3D_BY_CONTENT };
    if (bm3d_check(params, info))
        return -1;
    int status = -1;
    struct denoiser denoiser = { .reader = reader, .writer = writer };
    struct noise_model *found = params->camera ? NULL : find_noise(reader, params->sigma);
    const struct noise_model *noise = params->camera ? params->camera : found;
    if (!noise || (params->dark && bm3d_dark_check(params->dark, noise)) ||
        bm3d_plan_make(&denoiser.plan, params, noise) || !context_pool(context, &filter.spec))
        goto done;
    if (sample_info[writer_pages(writer)->type].is_integer)
        bm3d_plan_warn_of_rounding(&denoiser.plan);
    result->channel_mode = bm3d_plan_is_joint(&denoiser.plan, 0) ? BM3D_JOINT : BM3D_SEPARATE;
    denoiser.neighbours = bm3d_find_neighbours(info, params->axis);
    if (denoiser.neighbours && run_bands(context, &denoiser) == 0)
        status = writer_finish(writer);
done:
    free(denoiser.neighbours);
    bm3d_plan_free(&denoiser.plan);
    noise_model_free(found);
    return status;
}
