/* grouping.c: whether each channel is filtered page by page, with its neighbours, or in cubes. */
#include "grouping.h"

#include "base/report.h"
#include "base/util.h"
#include "slice_survey.h"

#include <stdlib.h>

/* A channel's first and last sequence that may be a volume, and what they showed. */
struct candidate {
    const struct sequence *first, *last;
    bool is_volume, suits_cubes;
};

/* Slices that are too few or too far apart for cubes lend each other their patches. */
static struct bm3d_grouping grouping_of(const struct candidate *candidate, const struct page *page,
                                        int slices)
{
    if (candidate->suits_cubes && slices > CUBE && page->width >= PATCH && page->height >= PATCH)
        return (struct bm3d_grouping){ .has_cubes = true };
    return (struct bm3d_grouping){ .radius = candidate->is_volume ? MIN(slices - 1, 2) : 0 };
}

static bool may_be_volume(const struct bm3d_params *params, const struct image_info *info,
                          const struct sequence *sequence)
{
    const struct series *series = &info->series[info->pages[sequence->pages[0]].series];
    return params->temporal == 0 && params->strength > 0 && sequence->length > 1 &&
           (params->volume == BM3D_VOLUME_ON ||
            (params->volume == BM3D_VOLUME_AUTO && series->size[SERIES_Z] > 1 &&
             series->has_spacing));
}

static int judge(struct candidate *candidate, size_t channel, const struct bm3d_params *params,
                 struct reader *reader, const struct noise_model *noise)
{
    const char *name = noise->info->name;
    const bool is_asked = params->volume == BM3D_VOLUME_ON;
    struct bm3d_slice_survey survey = { 0 };
    if (bm3d_survey_slices(&survey, reader, noise, params->dark, candidate->first) ||
        (candidate->last != candidate->first &&
         bm3d_survey_slices(&survey, reader, noise, params->dark, candidate->last)))
        return -1;
    const char *obstacle = NULL;
    if (bm3d_slices_share_pattern(&survey))
        obstacle = "share a fixed pattern, which --dark would remove if it is the camera's";
    else if (bm3d_slices_share_noise(&survey))
        obstacle = "share their noise, as after interpolation";
    else if (is_asked ? bm3d_slices_are_unrelated(&survey) : !bm3d_slices_share_structure(&survey))
        obstacle = "are not seen to share their structure";
    if (obstacle) {
        (is_asked ? warn_user
                  : explain)(name, "channel %zu: neighbouring slices %s, so each is filtered alone",
                             channel, obstacle);
        return 0;
    }
    candidate->is_volume = true;
    candidate->suits_cubes = bm3d_slices_suit_cubes(&survey);
    const struct page *page = &noise->info->pages[candidate->first->pages[0]];
    explain(name, "channel %zu: filtered as a volume, in %s", channel,
            grouping_of(candidate, page, candidate->first->length).has_cubes
                ? "cubes"
                : "patches, since its slices are too few or too unlike for cubes");
    return 0;
}

struct bm3d_grouping *bm3d_choose_groupings(const struct bm3d_params *params, struct reader *reader,
                                            const struct noise_model *noise,
                                            const struct sequence *sequences)
{
    const struct image_info *info = noise->info;
    struct bm3d_grouping *groupings = allocate(info->name, info->page_count, sizeof *groupings);
    struct candidate *candidates = allocate(info->name, noise->count + 1, sizeof *candidates);
    int status = groupings && candidates ? 0 : -1;
    for (size_t i = 0; i < info->page_count && status == 0; i++) {
        if (sequences[i].index == 0 && may_be_volume(params, info, &sequences[i])) {
            struct candidate *candidate = &candidates[noise->first_channel[i]];
            candidate->first = candidate->first ? candidate->first : &sequences[i];
            candidate->last = &sequences[i];
        }
    }
    for (size_t c = 0; c < noise->count && status == 0; c++)
        if (candidates[c].first)
            status = judge(&candidates[c], c, params, reader, noise);
    for (size_t i = 0; i < info->page_count && status == 0; i++)
        groupings[i] = may_be_volume(params, info, &sequences[i])
                           ? grouping_of(&candidates[noise->first_channel[i]], &info->pages[i],
                                         sequences[i].length)
                           : (struct bm3d_grouping){ .radius = params->temporal };
    free(candidates);
    if (status == 0)
        return groupings;
    free(groupings);
    return NULL;
}
