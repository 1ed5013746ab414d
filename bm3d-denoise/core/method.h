/* method.h: the passes that denoise a channel, from the preset, its noise and the parameters. */
#ifndef CLPIX_BM3D_METHOD_H
#define CLPIX_BM3D_METHOD_H

#include "bm3d-denoise/kernels/layout.h"
#include "denoise.h"

enum bm3d_shrinkage { BM3D_HARD, BM3D_WIENER, BM3D_RIDGE };

/* One round of matching, filtering and aggregation. Thresholds are in standard deviations of the
 * noise; penalties are added to a patch's squared distance, in variances. See match.cl. */
struct bm3d_pass {
    enum bm3d_shrinkage shrinkage;
    bool wavelet;  /* bior1.5 within patches, else the DCT */
    bool hadamard; /* along groups, else Haar */
    int step, window;
    bool preselects;         /* only the best two of each column of candidates are ranked */
    bool skips_columns;      /* beyond DENSE_REACH, only even horizontal displacements are tried */
    int window_depth;        /* in slices, and odd, if the patches are cubes; else 0 */
    int group, colour_group; /* the second serves the opponent colours */
    float threshold, colour_threshold; /* for Wiener, the level at which half is kept */
    float overlap_penalty;
    float tilt, sum_scale, pair_scale; /* see struct filtering */
    bool weighs_variance;

    int bundle, motion_window;                        /* 1 and 0 with no neighbouring frames */
    float motion_penalty, track_bonus, frame_penalty; /* the first is for cubes too */
};

struct bm3d_method {
    int channels; /* that are filtered together: 1, or the 3 of a colour */
    float strength;
    int pass_count; /* 0 copies the samples */
    struct bm3d_pass passes[MOST_PASSES];
};

/* What a page's patches are grouped with. */
struct bm3d_grouping {
    int radius;     /* patches of this many pages each way */
    bool has_cubes; /* or else they are cubes of a volume */
};

/* `channel` is the first of the `channels`. */
struct bm3d_method bm3d_method_for(const struct bm3d_params *params, const struct channel *channel,
                                   int channels, struct bm3d_grouping grouping);

static inline int bm3d_patch_side(const struct bm3d_pass *pass)
{
    return pass->window_depth ? CUBE : PATCH;
}

/* An even width that holds every displacement within a group. */
static inline int bm3d_pass_span(const struct bm3d_pass *pass)
{
    return pass->window / 2 * 2 + pass->motion_window;
}

/* How far from a pixel a pass may read to estimate it. */
static inline int bm3d_pass_reach(const struct bm3d_pass *pass)
{
    return bm3d_pass_span(pass) + bm3d_patch_side(pass) - 1;
}

/* The same in slices, for cubes. */
static inline int bm3d_pass_depth_reach(const struct bm3d_pass *pass)
{
    return pass->window_depth - 1 + CUBE - 1;
}

/* The corner of the last reference patch along a side of `size` pixels. */
static inline int bm3d_last_reference(const struct bm3d_pass *pass, int size)
{
    return ROUND_UP(MAX(size - bm3d_patch_side(pass), 0), pass->step);
}

#endif
