/* grouping.h: whether each channel is filtered page by page, with its neighbours, or in cubes. */
#ifndef CLPIX_BM3D_GROUPING_H
#define CLPIX_BM3D_GROUPING_H

#include "bm3d-denoise/core/method.h"
#include "tiling/sequence.h"

/* One entry a page, to be freed. Pages of one sequence get the same. */
struct bm3d_grouping *bm3d_choose_groupings(const struct bm3d_params *params, struct reader *reader,
                                            const struct noise_model *noise,
                                            const struct sequence *sequences);

#endif
