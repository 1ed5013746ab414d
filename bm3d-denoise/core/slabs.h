/* slabs.h: which pages are denoised together, and what their bands and tiles need. */
#ifndef CLPIX_BM3D_SLABS_H
#define CLPIX_BM3D_SLABS_H

#include "plan.h"
#include "tile.h"
#include "tiling/bands.h"

/* That of the page, if its sequence is cut every `depth` pages. Without cubes, the depth is 1. */
struct bm3d_slab bm3d_slab_of(const struct bm3d_plan *plan, size_t page, int depth);

struct tiling_spec bm3d_slab_tiling(const struct bm3d_plan *plan, size_t page,
                                    const struct page *output, struct bm3d_slab slab);

/* The depth at which halos add least to the work on the page's sequence. */
int bm3d_slab_depth(const struct bm3d_plan *plan, size_t page, const struct page *output,
                    const struct band_budget *budget);

#endif
