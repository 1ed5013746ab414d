/* method.c: the passes that a preset stands for. */
#include "method.h"

#include "layout.h"
#include "util.h"

/* clang-format off */
static const struct pass presets[][MOST_PASSES] = {
    /*                   wavelet hadamard step window groups thresholds    overlap */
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

static void adjust(struct pass *pass, const struct adjustments *adjustments)
{
    if (adjustments->step)
        pass->step = adjustments->step;
    if (adjustments->window)
        pass->window = adjustments->window;
    if (adjustments->group && pass->shrinkage != SHRINK_RIDGE)
        pass->group = pass->colour_group = adjustments->group;
}

static void add_neighbours(struct pass *pass, int radius)
{
    const bool sees_noise = pass->shrinkage == SHRINK_HARD;
    pass->bundle = radius == 1 ? 2 : 4;
    pass->window = MIN(pass->window, 32); /* more adds nothing once there are other frames */
    pass->motion_window = 16;
    pass->motion_penalty = sees_noise ? 10 : 0.5f;
    pass->track_bonus = sees_noise ? 100 : 20;
}

struct method method_for(enum preset preset, const struct adjustments *adjustments)
{
    struct method method = { .pass_count = adjustments->steps ? adjustments->steps : MOST_PASSES };
    for (int i = 0; i < method.pass_count; i++) {
        struct pass *pass = &method.passes[i];
        *pass = presets[preset][i];
        pass->bundle = 1;
        if (adjustments->radius > 0)
            add_neighbours(pass, adjustments->radius);
        adjust(pass, adjustments);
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
