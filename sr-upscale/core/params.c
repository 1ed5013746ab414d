/* params.c: the method's parameters and presets, and the sizes that it can make. */
#include "params.h"

#include "base/report.h"

#include <math.h>

const struct sr_params sr_presets[] = {
    [PRESET_FAST] = {
        .step = M_SQRT2,
        .blur_power = 0.8,
        .transfer = { .radius = 6, .last_radius = 4, .match_count = 4, .search_words = 3,
                      .ridge = 0.03F, .mismatch_ridge = 1, .gain = 1 },
    },
    [PRESET_DEFAULT] = {
        .step = M_SQRT2,
        .blur_power = 1,
        .transfer = { .radius = 16, .last_radius = 8, .match_count = 4, .search_words = 3,
                      .ridge = 0.012F, .mismatch_ridge = 0.7F, .gain = 1.1F },
        .refinement = { .radius = 8, .last_radius = 2, .match_count = 4, .search_words = 2,
                        .ridge = 0.13F, .gain = 1.01F },
    },
    [PRESET_BEST] = {
        .step = 1.26,
        .blur_power = 1,
        .transfer = { .radius = 48, .last_radius = 24, .match_count = 4, .search_words = 3,
                      .ridge = 0.02F, .mismatch_ridge = 0.7F, .gain = 1.03F },
        .refinement = { .radius = 24, .last_radius = 8, .match_count = 4, .search_words = 2,
                        .ridge = 0.05F, .gain = 1 },
        .grouping = { .radius = 20, .last_radius = 20, .match_count = 16, .search_words = 3 },
        .rounds = 2,
        .last_rounds = 6,
    },
    [PRESET_PAPER] = {
        .is_paper = true,
        .step = 1.25,
        .blur_power = 1.2,
        .transfer = { .radius = 4, .last_radius = 4, .match_count = 1, .search_words = 3 },
    },
};

int sr_step_count(const struct sr_params *params, double scale)
{
    /* The allowance keeps a size that was rounded up from costing one more step. */
    const double steps = log(scale) / log(params->step);
    return scale > 1 ? (int)fmax(ceil(steps - 0.05), 1) : 0;
}

double sr_step_scale(const struct sr_params *params, double scale, int step, int count)
{
    return params->is_paper && step < count ? fmin(pow(params->step, step), scale)
                                            : pow(scale, (double)step / count);
}

int sr_resize_page(struct page *page, int width, int height, const char *name)
{
    if (sample_info[page->type].is_complex || page->is_iq)
        return fail(name, "its samples are complex, and their phase would not survive; "
                          "convert it to amplitude or dB first");
    if (width < page->width || height < page->height || width > SR_LARGEST_SCALE * page->width ||
        height > SR_LARGEST_SCALE * page->height)
        return fail(
            name,
            "%dx%d cannot become %dx%d; give a --size with each side 1 to %d times the input's",
            page->width, page->height, width, height, SR_LARGEST_SCALE);
    if (width > LONGEST_SIDE || height > LONGEST_SIDE ||
        width * pixel_bytes(page) > LONGEST_ROW_BYTES)
        return fail(name,
                    "%dx%d is past the limit of %d a side and 1 GiB a row; give a smaller --scale",
                    width, height, LONGEST_SIDE);
    page->width = width;
    page->height = height;
    return 0;
}
