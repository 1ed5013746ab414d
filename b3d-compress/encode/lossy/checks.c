/* checks.c: whether a noise model is sound enough for lossy compression. */
#include "checks.h"

#include "base/report.h"
#include "base/util.h"

int b3d_camera_check_lossy(const struct camera_options *options, const struct noise_model *model,
                           struct reader *reader)
{
    for (size_t i = 0; i < model->count; i++) {
        const struct channel_noise *noise = &model->channels[i];
        if (!noise_is_trusted(noise))
            return fail(options->model ? options->model : model->info->name,
                        "channel %zu: the noise fit cannot be trusted: %s; "
                        "give --gain, --offset and --read-noise, or compress losslessly",
                        i, noise_verdict_text(noise->verdict));
    }
    return camera_options_given(options) ? camera_check_given(options, model, reader) : 0;
}

int b3d_check_has_noise(const struct noise_model *model, struct page_noise *const *pages)
{
    static const char *const reasons[PLANE_NOISY] = {
        [PLANE_NOISELESS] = ("shows no noise from pixel to pixel, like labels, a drawing or a "
                             "smoothed image, or is too small to tell"),
        [PLANE_FEW_VALUES] = "has too few values to tell noise from a map of classes",
        [PLANE_FLAT_AREAS] = "has areas with no noise, which may be labels or a drawing",
    };
    const struct image_info *info = model->info;
    size_t planes = 0, counts[PLANE_NOISY + 1] = { 0 };
    for (size_t page = 0; page < info->page_count; page++)
        for (int sample = 0; sample < info->pages[page].channels; sample++)
            if (sample != info->pages[page].alpha) {
                planes++;
                counts[pages[page][sample].kind]++;
            }
    int commonest = 0;
    for (int kind = 0; kind < PLANE_NOISY; kind++) {
        if (counts[kind] > counts[commonest])
            commonest = kind;
        if (counts[kind] && counts[PLANE_NOISY])
            explain(info->name, "%zu of its %zu planes are kept exactly: each %s", counts[kind],
                    planes, reasons[kind]);
    }
    return counts[PLANE_NOISY]
               ? 0
               : fail(info->name, "it %s; compress it losslessly", reasons[commonest]);
}

int b3d_check_enough_noise(const struct noise_model *model, struct page_noise *const *pages)
{
    const struct image_info *info = model->info;
    for (size_t page = 0; page < info->page_count; page++)
        for (int sample = 0; sample < info->pages[page].channels; sample++) {
            const struct page_noise *found = &pages[page][sample];
            if (found->kind == PLANE_NOISY && CAMERA_MOST_EXCESS * found->relative < 1)
                return fail(
                    info->name,
                    "channel %td: the camera predicts at least %.1f times the noise in page %zu; "
                    "give that page's --gain, --offset and --read-noise, or compress losslessly",
                    noise_of(model, page, sample) - model->channels,
                    1 / fmax(found->relative, 0.01), page);
        }
    return 0;
}
