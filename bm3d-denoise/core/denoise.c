/* denoise.c: from an image and the parameters to a noise model and a plan, and on to the filter. */
#include "denoise.h"

#include "base/report.h"
#include "filter.h"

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
    return params->dark ? bm3d_dark_check_shape(params->dark, info) : 0;
}

int bm3d_denoise(struct context *context, const struct bm3d_params *params, struct reader *reader,
                 struct writer *writer, struct bm3d_result *result)
{
    const struct image_info *info = reader_info(reader);
    *result = (struct bm3d_result){ .channel_mode = BM3D_BY_CONTENT };
    if (bm3d_check(params, info))
        return -1;
    int status = -1;
    struct bm3d_plan plan = { 0 };
    struct noise_model *found = params->camera ? NULL : find_noise(reader, params->sigma);
    const struct noise_model *noise = params->camera ? params->camera : found;
    if (!noise || (params->dark && bm3d_dark_check_level(params->dark, noise)) ||
        bm3d_plan_make(&plan, params, noise, reader))
        goto done;
    if (sample_info[writer_pages(writer)->type].is_integer)
        bm3d_plan_warn_of_rounding(&plan);
    result->channel_mode = bm3d_plan_is_joint(&plan, 0) ? BM3D_JOINT : BM3D_SEPARATE;
    for (size_t i = 0; i < info->page_count && params->temporal == 0; i++)
        result->has_volume |= plan.groupings[i].has_cubes || plan.groupings[i].radius > 0;
    if (bm3d_filter_pages(context, &plan, reader, writer) == 0)
        status = writer_finish(writer);
done:
    bm3d_plan_free(&plan);
    noise_model_free(found);
    return status;
}
