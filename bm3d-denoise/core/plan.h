/* plan.h: how each sample of a page's pixels is denoised, given the noise and the parameters. */
#ifndef CLPIX_BM3D_PLAN_H
#define CLPIX_BM3D_PLAN_H

#include "method.h"
#include "tiling/sequence.h"

struct bm3d_plan {
    const struct bm3d_params *params;
    const struct noise_model *noise;
    struct channel *channels;   /* one for each of the model's */
    struct sequence *sequences; /* one for each page, as is the next */
    struct bm3d_grouping *groupings;
};

int bm3d_plan_make(struct bm3d_plan *plan, const struct bm3d_params *params,
                   const struct noise_model *noise, struct reader *reader);
void bm3d_plan_free(struct bm3d_plan *plan);

/* For an output of integers: warns if rounding would undo the filter. */
void bm3d_plan_warn_of_rounding(const struct bm3d_plan *plan);

/* Whether the page's first three samples are filtered together. */
bool bm3d_plan_is_joint(const struct bm3d_plan *plan, size_t page);

/* The method for `sample` and for those after it that are filtered with it. */
struct bm3d_method bm3d_plan_method(const struct bm3d_plan *plan, size_t page, int sample);

/* Fills in one channel for each sample of the page's pixels. */
void bm3d_plan_channels(const struct bm3d_plan *plan, size_t page, struct channel *channels);

#endif
