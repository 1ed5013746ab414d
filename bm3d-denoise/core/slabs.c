/* slabs.c: which pages are denoised together, and what their bands and tiles need. */
#include "slabs.h"

#include "base/report.h"
#include "corrections.h"

enum {
    DEEPEST_SLAB = 256,
    /* A plane has fewer spare rows and columns than this, and the guide more. */
    CUBE_SLACK = PATCH + 3 * WIDEST_LANES
};

/* The slices beyond a slab, or the pages beside one, that its result depends on. */
static int depth_halo(const struct bm3d_plan *plan, size_t page)
{
    int halo = plan->groupings[page].radius;
    struct bm3d_method method;
    for (int i = 0; i < plan->noise->info->pages[page].channels; i += method.channels) {
        method = bm3d_plan_method(plan, page, i);
        halo = MAX(halo, bm3d_tile_depth_halo(&method));
    }
    return halo;
}

struct bm3d_slab bm3d_slab_of(const struct bm3d_plan *plan, size_t page, int depth)
{
    const struct sequence *sequence = &plan->sequences[page];
    const int halo = depth_halo(plan, page), own = sequence->index / depth * depth;
    const int first = MAX(own - halo, 0);
    return (struct bm3d_slab){ .frames = MIN(own + depth + halo, sequence->length) - first,
                               .own_frame = own - first,
                               .own_count = MIN(depth, sequence->length - own),
                               .first = first,
                               .length = sequence->length };
}

struct tiling_spec bm3d_slab_tiling(const struct bm3d_plan *plan, size_t page,
                                    const struct page *output, struct bm3d_slab slab)
{
    const struct page *input = &plan->noise->info->pages[page];
    struct tiling_spec tiling = {
        .width = input->width,
        .height = input->height,
        .cell = CELL,
        .slack = plan->groupings[page].has_cubes ? CUBE_SLACK : 2 * GUIDE_MARGIN,
        .band_pixel_bytes = (pixel_bytes(input) + input->has_mask) * slab.frames +
                            pixel_bytes(output) * slab.own_count +
                            bm3d_corrections_pixel_bytes(plan->params, input, slab.frames)
    };
    struct bm3d_method method;
    for (int sample = 0; sample < input->channels; sample += method.channels) {
        method = bm3d_plan_method(plan, page, sample);
        tiling.halo = MAX(tiling.halo, bm3d_tile_halo(&method));
        tiling.tile_pixel_bytes =
            MAX(tiling.tile_pixel_bytes, bm3d_tile_pixel_bytes(&method, slab.frames));
    }
    tiling.halo += plan->params->dark ? HOT_REACH : 0;
    return tiling;
}

/* The work along one axis, if it is cut into pieces. On average the passes cover about half of the
 * halo, on each side of a cut. */
static double work_along(int size, int piece, int halo)
{
    const int cuts = DIV_UP(size, piece) - 1;
    return size + 0.85 * halo * cuts;
}

int bm3d_slab_depth(const struct bm3d_plan *plan, size_t page, const struct page *output,
                    const struct band_budget *budget)
{
    if (!plan->groupings[page].has_cubes)
        return 1;
    const int length = plan->sequences[page].length, halo = depth_halo(plan, page);
    int best = CELL_DEPTH; /* if none fits, the message is for the thinnest */
    double least_work = INFINITY;
    struct report_hold hold;
    report_hold(&hold);
    for (int depth = CELL_DEPTH; depth < MIN(length + CELL_DEPTH, DEEPEST_SLAB + 1);
         depth += CELL_DEPTH) {
        const struct bm3d_slab largest = { .frames = MIN(depth + 2 * halo, length),
                                           .own_count = MIN(depth, length) };
        const struct tiling_spec tiling = bm3d_slab_tiling(plan, page, output, largest);
        struct band band = { 0 };
        if (band_cut(&band, budget, tiling, NULL) != 0)
            break;
        const double work = work_along(length, depth, halo) *
                            work_along(tiling.height, band.result_height, tiling.halo) *
                            work_along(tiling.width, band.tile_width, tiling.halo);
        best = work < least_work ? depth : best;
        least_work = fmin(work, least_work);
    }
    report_release(&hold);
    return best;
}
