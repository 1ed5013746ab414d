/* grouping.c: whether each channel is filtered page by page, with its neighbours, or in cubes. */
#include "grouping.h"

#include "base/report.h"
#include "slice_survey.h"

#include <stdlib.h>

/* For slices that are too few or too far apart for cubes. */
static const struct bm3d_grouping with_neighbours = { .radius = 2 };

/* A channel's first and last sequence that may be a volume, and what they showed. */
struct candidate {
    const struct bm3d_sequence *first, *last;
    struct bm3d_grouping grouping;
};

static bool may_be_volume(const struct bm3d_params *params, const struct image_info *info,
                          const struct bm3d_sequence *sequence)
{
    const struct series *series = &info->series[info->pages[sequence->pages[0]].series];
    return params->temporal == 0 && params->strength > 0 && sequence->length > 1 &&
           (params->volume == BM3D_VOLUME_ON ||
            (params->volume == BM3D_VOLUME_AUTO && series->size[SERIES_Z] > 1 &&
             series->has_spacing));
}

static int judge(struct candidate *candidate, size_t channel, bool is_asked, struct reader *reader,
                 const struct noise_model *noise)
{
    const char *name = noise->info->name;
    struct bm3d_slice_survey survey = { 0 };
    if (bm3d_survey_slices(&survey, reader, noise, candidate->first) ||
        (candidate->last != candidate->first &&
         bm3d_survey_slices(&survey, reader, noise, candidate->last)))
        return -1;
    if (bm3d_slices_share_noise(&survey)) {
        (is_asked ? warn_user : explain)(name,
                                         "channel %zu: neighbouring slices share their noise, as "
                                         "after interpolation, so each is filtered alone",
                                         channel);
    } else if (!is_asked && !bm3d_slices_share_structure(&survey)) {
        explain(name,
                "channel %zu: neighbouring slices are not seen to share their structure, so each "
                "is filtered alone",
                channel);
    } else {
        const struct page *page = &noise->info->pages[candidate->first->pages[0]];
        const bool has_cubes = bm3d_slices_suit_cubes(&survey) &&
                               candidate->first->length >= CUBE && page->width >= PATCH &&
                               page->height >= PATCH;
        candidate->grouping =
            has_cubes ? (struct bm3d_grouping){ .has_cubes = true } : with_neighbours;
        explain(name, "channel %zu: filtered as a volume, %s", channel,
                has_cubes ? "in cubes"
                          : "in patches, since its slices are too few or too far apart for cubes");
    }
    return 0;
}

struct bm3d_grouping *bm3d_choose_groupings(const struct bm3d_params *params, struct reader *reader,
                                            const struct noise_model *noise,
                                            const struct bm3d_sequence *sequences)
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
            status = judge(&candidates[c], c, params->volume == BM3D_VOLUME_ON, reader, noise);
    for (size_t i = 0; i < info->page_count && status == 0; i++) {
        const struct page *page = &info->pages[i];
        groupings[i] = may_be_volume(params, info, &sequences[i])
                           ? candidates[noise->first_channel[i]].grouping
                           : (struct bm3d_grouping){ .radius = params->temporal };
        if (groupings[i].has_cubes &&
            (sequences[i].length < CUBE || page->width < PATCH || page->height < PATCH))
            groupings[i] = with_neighbours;
    }
    free(candidates);
    if (status == 0)
        return groupings;
    free(groupings);
    return NULL;
}
