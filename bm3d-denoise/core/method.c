/* method.c: the passes that a preset stands for, and how they follow a channel's noise. */
#include "method.h"

#include "base/util.h"

/* clang-format off */
static const struct pass presets[][MOST_PASSES] = {
    /*                   wavelet hadamard step window groups thresholds */
    [PRESET_FAST] = {
        { SHRINK_HARD,   true,   false,   7,   16,    8,  4,  2.9f,  3.4f,  .overlap_penalty = 0 },
        { SHRINK_WIENER, false,  false,   6,   16,    8,  4,  0.8f,  1,     .overlap_penalty = 0 } },
    [PRESET_DEFAULT] = {
        { SHRINK_HARD,   true,   false,   3,   48,    16, 8,  2.9f,  3.4f,  .overlap_penalty = 0 },
        { SHRINK_WIENER, false,  false,   3,   48,    16, 8,  0.77f, 0.95f, .overlap_penalty = 1.5f } },
    [PRESET_BEST] = {
        { SHRINK_HARD,   true,   false,   3,   48,    32, 16, 2.85f, 3.3f,  .overlap_penalty = 0 },
        { SHRINK_RIDGE,  false,  false,   5,   48,    64, 32, 0.58f, 0.95f, .overlap_penalty = 0 } },
    [PRESET_PAPER] = {
        { SHRINK_HARD,   false,  true,    3,   33,    16, 16, 2.7f,  2.7f,  .overlap_penalty = 0 },
        { SHRINK_WIENER, false,  true,    3,   33,    16, 16, 1,     1,     .overlap_penalty = 0 } },
};
/* clang-format on */

/* Above this redundancy, noise does not pass for white. */
static const float nearly_white = 0.25f;

/* The sum of a group holds more signal than the differences between pairs of like patches do, so
 * it is best shrunk less and they more. And thresholding's count of the coefficients that it keeps
 * is too rough to weigh groups by in full. */
static void improve_on_paper(struct pass *pass)
{
    pass->weighs_variance = pass->shrinkage != SHRINK_HARD;
    pass->sum_scale = pass->shrinkage == SHRINK_HARD ? 0.85f : 1;
    pass->pair_scale = pass->shrinkage == SHRINK_HARD ? 1.15f : 1.3f;
}

/* A detector's noise has longer tails than Gaussian noise, even when stabilised, and lies on images
 * that the optics have smoothed. So the first pass spares coarse detail and cuts more of the fine,
 * and the second filters harder, in larger groups from nearer by. */
static void allow_for_detector(struct pass *pass, enum preset preset)
{
    if (pass->shrinkage == SHRINK_HARD) {
        if (preset != PRESET_FAST) { /* whose small groups gain nothing by it */
            pass->threshold *= 0.76f;
            pass->colour_threshold *= 0.76f;
            pass->tilt = 0.057f;
        }
        return;
    }
    pass->threshold *= pass->shrinkage == SHRINK_RIDGE ? 1.33f : 1.2f;
    pass->weighs_variance = false;
    if (preset == PRESET_DEFAULT) {
        pass->step = 4;
        pass->window = 32;
        pass->group = 32;
        pass->colour_group = 16;
    }
}

/* A patch of correlated noise has few degrees of freedom, so the search finds patches with the same
 * noise, which then piles up in the group's sum; and patches share noise from further apart. The
 * factors were fitted on blurred Gaussian noise and on a widefield camera's. */
static void allow_for_correlation(struct pass *pass, float redundancy)
{
    const bool is_hard = pass->shrinkage == SHRINK_HARD;
    pass->sum_scale += (is_hard ? 2.5f : 1) * MIN(redundancy, 3);
    pass->overlap_penalty += (is_hard ? 12 : 3) * MIN(redundancy, 3);
    if (pass->shrinkage == SHRINK_RIDGE && redundancy > nearly_white) {
        pass->shrinkage = SHRINK_WIENER; /* the ridge knows white noise only */
        pass->group = pass->colour_group;
        pass->step = 3;
        pass->threshold = pass->colour_threshold;
    }
}

static void add_neighbours(struct pass *pass, int radius)
{
    const bool sees_noise = pass->shrinkage == SHRINK_HARD;
    pass->bundle = radius == 1 ? 2 : 4;
    pass->window = MIN(pass->window, 32); /* more adds nothing once there are other frames */
    pass->motion_window = MOTION_WINDOW;
    pass->motion_penalty = sees_noise ? 10 : 0.5f;
    pass->track_bonus = sees_noise ? 100 : 20;
}

static void obey(struct pass *pass, const struct request *request)
{
    if (request->step)
        pass->step = request->step;
    if (request->window)
        pass->window = request->window;
    if (request->group && pass->shrinkage != SHRINK_RIDGE)
        pass->group = pass->colour_group = request->group;
    pass->threshold *= (float)request->strength;
    pass->colour_threshold *= (float)request->strength;
}

struct method method_for(const struct request *request, const struct channel *channel)
{
    struct method method = { .strength = (float)request->strength,
                             .pass_count = request->steps ? request->steps : MOST_PASSES };
    for (int i = 0; i < method.pass_count; i++) {
        struct pass *pass = &method.passes[i];
        *pass = presets[request->preset][i];
        pass->sum_scale = pass->pair_scale = 1;
        pass->weighs_variance = true;
        pass->bundle = 1;
        if (request->preset != PRESET_PAPER) {
            improve_on_paper(pass);
            if (channel->slope > 0 || channel->redundancy > nearly_white)
                allow_for_detector(pass, request->preset);
        }
        allow_for_correlation(pass, channel->redundancy);
        if (request->radius > 0)
            add_neighbours(pass, request->radius);
        obey(pass, request);
    }
    return method;
}

int pass_span(const struct pass *pass)
{
    return pass->window / 2 * 2 + pass->motion_window;
}

int pass_reach(const struct pass *pass)
{
    return pass_span(pass) + PATCH - 1;
}
