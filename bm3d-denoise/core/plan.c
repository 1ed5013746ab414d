/* plan.c: how each sample of a page's pixels is denoised, given the noise and the parameters. */
#include "plan.h"

#include "base/report.h"
#include "bm3d-denoise/volume/grouping.h"
#include "channel.h"

#include <stdlib.h>

/* Rounding adds a variance of up to 1/4, and of 1/6 on average if it is dithered. Counts of under
 * one photon, at one or two units each, have little more. */
static bool is_lost_in_rounding(const struct channel *channel, const struct channel_noise *noise)
{
    const double variance = channel->unit.exact * channel->unit.exact;
    const bool is_dark = noise->survey.median - noise->survey.lowest <= 2;
    return variance > 0 && variance < (is_dark ? 1.6 : 1.0 / 6);
}

void bm3d_plan_warn_of_rounding(const struct bm3d_plan *plan)
{
    for (size_t i = 0; i < plan->noise->count && plan->params->strength > 0; i++) {
        if (is_lost_in_rounding(&plan->channels[i], &plan->noise->channels[i])) {
            warn_user(plan->noise->info->name,
                      "channel %zu: its noise is about one unit or less, so rounding to integers "
                      "gives much of it back; use --type f32",
                      i);
            return;
        }
    }
}

int bm3d_plan_make(struct bm3d_plan *plan, const struct bm3d_params *params,
                   const struct noise_model *noise, struct reader *reader)
{
    struct channel *channels = allocate(noise->info->name, noise->count, sizeof *channels);
    *plan = (struct bm3d_plan){ .params = params, .noise = noise, .channels = channels };
    const bool is_camera = params->camera || isnan(params->sigma);
    for (size_t i = 0; channels && i < noise->count; i++)
        bm3d_channel_from_noise(&channels[i], &noise->channels[i], is_camera);
    plan->sequences = find_sequences(noise->info, params->temporal ? params->axis : SEQUENCE_Z);
    if (channels && plan->sequences)
        plan->groupings = bm3d_choose_groupings(params, reader, noise, plan->sequences);
    return plan->groupings ? 0 : -1;
}

void bm3d_plan_free(struct bm3d_plan *plan)
{
    free(plan->channels);
    free(plan->sequences);
    free(plan->groupings);
}

/* NULL for a sample that has no noise. */
static const struct channel *channel_of(const struct bm3d_plan *plan, size_t page, int sample)
{
    const struct channel_noise *noise = noise_of(plan->noise, page, sample);
    if (!noise)
        return NULL;
    const struct channel *channel = &plan->channels[noise - plan->noise->channels];
    return channel->unit.exact > 0 ? channel : NULL;
}

bool bm3d_plan_is_joint(const struct bm3d_plan *plan, size_t page)
{
    const enum bm3d_channel_mode mode = plan->params->channel_mode;
    if (mode == BM3D_SEPARATE || plan->noise->info->pages[page].channels < 3)
        return false;
    for (int sample = 0; sample < 3; sample++)
        if (!channel_of(plan, page, sample))
            return false;
    return mode == BM3D_JOINT || noise_of(plan->noise, page, 0)->survey.is_colour;
}

struct bm3d_method bm3d_plan_method(const struct bm3d_plan *plan, size_t page, int sample)
{
    const struct channel *channel = channel_of(plan, page, sample);
    if (!channel || plan->params->strength == 0)
        return (struct bm3d_method){ .channels = 1, .pass_count = 0 };
    const int channels = sample == 0 && bm3d_plan_is_joint(plan, page) ? 3 : 1;
    return bm3d_method_for(plan->params, channel, channels, plan->groupings[page]);
}

void bm3d_plan_channels(const struct bm3d_plan *plan, size_t page, struct channel *channels)
{
    const struct page *shape = &plan->noise->info->pages[page];
    for (int sample = 0; sample < shape->channels; sample++) {
        const struct channel *channel = channel_of(plan, page, sample);
        channels[sample] = channel ? *channel : (struct channel){ 0 };
        bm3d_channel_for_page(&channels[sample], shape,
                              plan->noise->info->series[shape->series].highest);
    }
}
