/* presets.c: what a preset and a quality ask of the encoder. */
#include "presets.h"

#include <math.h>

/* A hexadecimal digit of pools for each size, from 32x32 down: own 1, near 2, middle 4, far 8. */
static const struct effort efforts[][ROLE_PREDICTED + 1] = {
    [PRESET_FAST] = { { 0x3332, 1 }, { 0x1222, 1 }, { 0, 1 } },
    [PRESET_DEFAULT] = { { 0x7777, 2 }, { 0x7772, 1 }, { 0x0220, 1 } },
    [PRESET_BEST] = { { 0xffff, 4 }, { 0x7777, 2 }, { 0x0660, 2 } },
};

static const struct motion_effort motion_searches[] = { [PRESET_FAST] = { 4, 0x124, 8 },
                                                        [PRESET_DEFAULT] = { 8, 0x12448, 13 },
                                                        [PRESET_BEST] = { 16, 0x1124488, 13 } };

static int rounded(double value, int least, int most)
{
    return (int)fmin(fmax(round(value), least), most);
}

/* Only key frames are kept, so all others refer to them. */
static struct recipe paper_recipe(unsigned flags, double step)
{
    const bool is_key = flags & PICTURE_IS_KEY;
    return (struct recipe){ .head = { .flags = (is_key ? flags : 0) | PICTURE_USES_GRID,
                                      .rounds = is_key ? 5 : 0,
                                      .steps = { .mean = rounded(2 * step, 16, MOST_STEP),
                                                 .scale = 4 } },
                            .tolerance = rounded(step, 0, 16 * 255) };
}

/* The factors are those that gave the best PSNR at equal rate on photographs. Only `best` has that
 * price for a block's bits: it gains under 0.1 dB, and leaves more of the work to the residual. */
struct recipe recipe_for(enum preset preset, enum picture_role role, double quality)
{
    const double step = 0.75 * exp2((100 - quality) / QUALITY_OCTAVE);
    const bool is_key = role != ROLE_PREDICTED;
    const unsigned flags =
        (is_key ? PICTURE_IS_KEY : 0) | (role != ROLE_STILL ? PICTURE_IS_KEPT : 0);
    if (preset == PRESET_PAPER)
        return paper_recipe(flags, step);
    const double price = (!is_key ? 0.15 : preset == PRESET_BEST ? 0.26 : 0.18) * step * step;
    const double deblocking = is_key ? 1 : preset == PRESET_FAST ? 0 : 0.7;
    const struct steps steps = { .mean = rounded(5 * step, 16, MOST_STEP),
                                 .scale = 3,
                                 .residual = (int)(16 * step),
                                 .deblock = rounded(deblocking * step, 0, MOST_LIMIT),
                                 .smooth = rounded((is_key ? 0.4 : 0.33) * step, 0, MOST_LIMIT) };
    /* Fine steps are far apart. Rounding down more makes the error grow steadily between them. */
    const struct prices prices = {
        .bit = rounded(price, 1, 1 << 16),
        .rounding = rounded(112 - 240 * (16 * step / steps.residual - 1), 0, 128),
        .least_error = rounded((is_key ? 14 : 60) * price, 16, 1 << 26)
    };
    return (struct recipe){ .head = { flags, is_key ? 4 : 0, steps },
                            .effort = efforts[preset][role],
                            .prices = prices,
                            .motion = motion_searches[preset] };
}
