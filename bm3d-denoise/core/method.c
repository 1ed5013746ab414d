/* method.c: the passes that denoise a channel, from the preset, its noise and the parameters.
 *
 * All presets but the paper's differ from it in two ways. The sum of a group holds more signal than
 * the differences between pairs of like patches do, so it is shrunk less (sum_scale) and they more
 * (pair_scale). And thresholding's count of the coefficients that it keeps is too rough to weigh
 * groups by in full (weighs_variance).
 *
 * The second pass matches a smooth estimate, in which neighbouring candidates are much alike. So a
 * wide search that skips columns finds better groups than a full one of the same cost. */
#include "method.h"

/* clang-format off */
static const struct bm3d_pass
    fast_first = {
        .shrinkage = BM3D_HARD, .wavelet = true, .step = 7, .window = 16, .preselects = true,
        .group = 8, .colour_group = 4, .threshold = 2.9f, .colour_threshold = 3.4f,
        .sum_scale = 0.85f, .pair_scale = 1.15f },
    fast_second = {
        .shrinkage = BM3D_WIENER, .step = 6, .window = 16, .preselects = true,
        .group = 8, .colour_group = 4, .threshold = 0.8f, .colour_threshold = 1,
        .sum_scale = 1, .pair_scale = 1.3f, .weighs_variance = true },
    default_first = {
        .shrinkage = BM3D_HARD, .wavelet = true, .step = 3, .window = 32, .preselects = true,
        .group = 16, .colour_group = 8, .threshold = 2.85f, .colour_threshold = 3.4f,
        .sum_scale = 0.8f, .pair_scale = 1.15f },
    default_second = {
        .shrinkage = BM3D_WIENER, .step = 4, .window = 64, .overlap_penalty = 2,
        .preselects = true, .skips_columns = true,
        .group = 16, .colour_group = 8, .threshold = 0.77f, .colour_threshold = 0.95f,
        .sum_scale = 0.7f, .pair_scale = 1.3f, .weighs_variance = true },
    best_first = {
        .shrinkage = BM3D_HARD, .wavelet = true, .step = 3, .window = 48,
        .group = 32, .colour_group = 16, .threshold = 2.85f, .colour_threshold = 3.3f,
        .sum_scale = 0.85f, .pair_scale = 1.15f },
    best_second = {
        .shrinkage = BM3D_RIDGE, .step = 5, .window = 48,
        .group = 64, .colour_group = 32, .threshold = 0.58f, .colour_threshold = 0.95f,
        .sum_scale = 1, .pair_scale = 1.3f, .weighs_variance = true },
    paper_first = {
        .shrinkage = BM3D_HARD, .hadamard = true, .step = 3, .window = 33,
        .group = 16, .colour_group = 16, .threshold = 2.7f, .colour_threshold = 2.7f,
        .sum_scale = 1, .pair_scale = 1, .weighs_variance = true },
    paper_second = {
        .shrinkage = BM3D_WIENER, .hadamard = true, .step = 3, .window = 33,
        .group = 16, .colour_group = 16, .threshold = 1, .colour_threshold = 1,
        .sum_scale = 1, .pair_scale = 1, .weighs_variance = true };

/* A detector's noise has longer tails than Gaussian noise, even when stabilised, and lies on images
 * that the optics have smoothed. So the first pass spares coarse detail and cuts more of the fine,
 * which gains nothing in the fast preset's small groups. The second filters harder, and in the
 * default preset in fewer and larger groups. */
static const struct bm3d_pass
    fast_second_detector = {
        .shrinkage = BM3D_WIENER, .step = 6, .window = 16, .preselects = true,
        .group = 8, .colour_group = 4, .threshold = 0.8f * 1.2f, .colour_threshold = 1,
        .sum_scale = 1, .pair_scale = 1.3f },
    default_first_detector = {
        .shrinkage = BM3D_HARD, .wavelet = true, .step = 3, .window = 32, .preselects = true,
        .group = 16, .colour_group = 8, .threshold = 2.05f, .colour_threshold = 3.4f * 0.76f,
        .sum_scale = 0.85f, .pair_scale = 1.4f, .tilt = 0.06f },
    default_second_detector = {
        .shrinkage = BM3D_WIENER, .step = 5, .window = 64, .overlap_penalty = 1.5f,
        .preselects = true, .skips_columns = true,
        .group = 32, .colour_group = 16, .threshold = 1.02f, .colour_threshold = 0.95f,
        .sum_scale = 1, .pair_scale = 1.3f },
    best_first_detector = {
        .shrinkage = BM3D_HARD, .wavelet = true, .step = 3, .window = 48, .group = 32,
        .colour_group = 16, .threshold = 2.85f * 0.76f, .colour_threshold = 3.3f * 0.76f,
        .sum_scale = 0.85f, .pair_scale = 1.15f, .tilt = 0.057f },
    best_second_detector = {
        .shrinkage = BM3D_RIDGE, .step = 5, .window = 48,
        .group = 64, .colour_group = 32, .threshold = 0.58f * 1.33f, .colour_threshold = 0.95f,
        .sum_scale = 1, .pair_scale = 1.3f },
    best_second_correlated = { /* the ridge filter assumes white noise */
        .shrinkage = BM3D_WIENER, .step = 3, .window = 48,
        .group = 32, .colour_group = 32, .threshold = 0.95f, .colour_threshold = 0.95f,
        .sum_scale = 1, .pair_scale = 1.3f };

/* Cubes, as in BM4D (Maggioni and others, 2013). Four pixels are too few for a wavelet. */
static const struct bm3d_pass
    fast_first_cubes = {
        .shrinkage = BM3D_HARD, .step = 4, .window = 8, .window_depth = 3, .overlap_penalty = 30,
        .group = 8, .colour_group = 4, .threshold = 2.4f, .colour_threshold = 2.8f,
        .sum_scale = 1, .pair_scale = 1, .tilt = 0.07f },
    fast_second_cubes = {
        .shrinkage = BM3D_WIENER, .step = 3, .window = 8, .window_depth = 3, .overlap_penalty = 4,
        .group = 8, .colour_group = 4, .threshold = 0.85f, .colour_threshold = 1,
        .sum_scale = 0.5f, .pair_scale = 1, .motion_penalty = 0.06f },
    default_first_cubes = {
        .shrinkage = BM3D_HARD, .step = 3, .window = 12, .window_depth = 7, .overlap_penalty = 30,
        .group = 16, .colour_group = 8, .threshold = 2.45f, .colour_threshold = 2.8f,
        .sum_scale = 1.15f, .pair_scale = 1, .tilt = 0.07f },
    default_second_cubes = {
        .shrinkage = BM3D_WIENER, .step = 3, .window = 12, .window_depth = 7, .overlap_penalty = 7,
        .group = 32, .colour_group = 16, .threshold = 0.85f, .colour_threshold = 1,
        .sum_scale = 0.15f, .pair_scale = 1, .motion_penalty = 0.06f },
    best_first_cubes = {
        .shrinkage = BM3D_HARD, .step = 2, .window = 12, .window_depth = 7, .overlap_penalty = 30,
        .group = 16, .colour_group = 8, .threshold = 2.45f, .colour_threshold = 2.8f,
        .sum_scale = 1.15f, .pair_scale = 1, .tilt = 0.07f },
    best_second_cubes = {
        .shrinkage = BM3D_WIENER, .step = 2, .window = 12, .window_depth = 9, .overlap_penalty = 7,
        .group = 32, .colour_group = 16, .threshold = 0.85f, .colour_threshold = 1,
        .sum_scale = 0.15f, .pair_scale = 1, .motion_penalty = 0.06f };

/* The passes for each kind of noise: white, growing with the signal, and correlated; and
 * those for cubes, which the paper does not have. */
static const struct preset_passes {
    const struct bm3d_pass *white[MOST_PASSES], *detector[MOST_PASSES], *correlated[MOST_PASSES];
    const struct bm3d_pass *cubes[MOST_PASSES];
} presets[] = {
    [PRESET_FAST]    = { .white      = { &fast_first, &fast_second },
                         .detector   = { &fast_first, &fast_second_detector },
                         .correlated = { &fast_first, &fast_second_detector },
                         .cubes      = { &fast_first_cubes, &fast_second_cubes } },
    [PRESET_DEFAULT] = { .white      = { &default_first, &default_second },
                         .detector   = { &default_first_detector, &default_second_detector },
                         .correlated = { &default_first_detector, &default_second_detector },
                         .cubes      = { &default_first_cubes, &default_second_cubes } },
    [PRESET_BEST]    = { .white      = { &best_first, &best_second },
                         .detector   = { &best_first_detector, &best_second_detector },
                         .correlated = { &best_first_detector, &best_second_correlated },
                         .cubes      = { &best_first_cubes, &best_second_cubes } },
    [PRESET_PAPER]   = { .white      = { &paper_first, &paper_second },
                         .detector   = { &paper_first, &paper_second },
                         .correlated = { &paper_first, &paper_second },
                         .cubes      = { &default_first_cubes, &default_second_cubes } },
};
/* clang-format on */

/* What every preset adds to its first pass, which matches noisy patches, and to its second.
 *
 * A patch of correlated noise has few degrees of freedom, so the search finds patches with the same
 * noise, which then piles up in the group's sum; and patches share noise from further apart. The
 * two slopes, per unit of redundancy, were fitted on blurred Gaussian noise and on a widefield
 * camera's. */
static const struct {
    float sum_scale_slope, overlap_penalty_slope;
    float motion_penalty, track_bonus, frame_penalty; /* with neighbouring frames */
} additions[MOST_PASSES] = {
    { .sum_scale_slope = 2.5f,
      .overlap_penalty_slope = 12,
      .motion_penalty = 10,
      .track_bonus = 100,
      .frame_penalty = 150 },
    { .sum_scale_slope = 1,
      .overlap_penalty_slope = 3,
      .motion_penalty = 0.5f,
      .track_bonus = 20,
      .frame_penalty = 12 },
};

/* Noise counts as correlated above the first redundancy; the slopes hold up to the second. */
static const float nearly_white = 0.25f, largest_redundancy = 3;

/* Once there are other frames, more columns than this add less than a finer step does. */
enum { LARGEST_TEMPORAL_WINDOW = 32 };

static struct bm3d_pass pass_for(const struct bm3d_params *params, const struct channel *channel,
                                 struct bm3d_grouping grouping, int index)
{
    const struct preset_passes *preset = &presets[params->preset];
    struct bm3d_pass pass = grouping.has_cubes                   ? *preset->cubes[index]
                            : channel->redundancy > nearly_white ? *preset->correlated[index]
                            : channel->slope > 0                 ? *preset->detector[index]
                                                                 : *preset->white[index];
    const float redundancy = MIN(channel->redundancy, largest_redundancy);
    pass.sum_scale += additions[index].sum_scale_slope * redundancy;
    pass.overlap_penalty += additions[index].overlap_penalty_slope * redundancy;
    pass.bundle = 1;
    if (grouping.radius > 0) {
        pass.bundle = grouping.radius == 1 ? 2 : 4;
        pass.window = MIN(pass.window, LARGEST_TEMPORAL_WINDOW << pass.skips_columns);
        pass.step -= pass.skips_columns;
        pass.motion_window = MOTION_WINDOW;
        pass.motion_penalty = additions[index].motion_penalty;
        pass.track_bonus = additions[index].track_bonus;
        pass.frame_penalty = additions[index].frame_penalty;
    }
    if (params->step)
        pass.step = MIN(params->step, bm3d_patch_side(&pass));
    if (params->window)
        pass.window =
            grouping.has_cubes ? MIN(params->window, LARGEST_CUBE_WINDOW) : params->window;
    if (params->group && pass.shrinkage != BM3D_RIDGE)
        pass.group = pass.colour_group = params->group;
    /* The shortcuts must leave several times as many candidates as a group takes. */
    pass.skips_columns &= pass.window > 2 * COLUMN;
    pass.preselects &= 2 * pass.window * (pass.window / COLUMN) >= 4 * pass.group;
    pass.threshold *= (float)params->strength;
    pass.colour_threshold *= (float)params->strength;
    return pass;
}

struct bm3d_method bm3d_method_for(const struct bm3d_params *params, const struct channel *channel,
                                   int channels, struct bm3d_grouping grouping)
{
    struct bm3d_method method = { .channels = channels,
                                  .strength = (float)params->strength,
                                  .pass_count = params->steps ? params->steps : MOST_PASSES };
    for (int i = 0; i < method.pass_count; i++)
        method.passes[i] = pass_for(params, channel, grouping, i);
    return method;
}
