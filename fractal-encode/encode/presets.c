/* presets.c: the parameters of a picture, from a preset and a quality. */
#include "presets.h"

#include <math.h>

enum { OWN = 1 << POOL_OWN, NEAR = 1 << POOL_NEAR, MIDDLE = 1 << POOL_MIDDLE, FAR = 1 << POOL_FAR };
enum { TO_NEAR = OWN | NEAR, TO_MIDDLE = TO_NEAR | MIDDLE, ALL = TO_MIDDLE | FAR };
enum { MOST_MOTION_STEPS = 7 };

struct domain_search {
    int pools[SIZES]; /* for blocks from 4x4 up */
    int isometries;
};

struct preset_table {
    struct domain_search still, key, predicted;
    int motion_radius, motion_steps[MOST_MOTION_STEPS], motion_candidates;
    double key_lambda;        /* in quantiser steps squared */
    double predicted_deblock; /* in quantiser steps */
};

/* The larger lambda of `best` gains under 0.1 dB, and leaves more of the work to the residual. */
static const struct preset_table presets[] = {
    [PRESET_FAST] = {
        .still = { .pools = { NEAR, TO_NEAR, TO_NEAR, TO_NEAR }, .isometries = 1 },
        .key = { .pools = { NEAR, NEAR, NEAR, OWN }, .isometries = 1 },
        .predicted = { .pools = { 0 }, .isometries = 1 },
        .motion_radius = 4, .motion_steps = { 4, 2, 1 }, .motion_candidates = 8,
        .key_lambda = 0.18, .predicted_deblock = 0,
    },
    [PRESET_DEFAULT] = {
        .still = { .pools = { TO_MIDDLE, TO_MIDDLE, TO_MIDDLE, TO_MIDDLE }, .isometries = 2 },
        .key = { .pools = { NEAR, TO_MIDDLE, TO_MIDDLE, TO_MIDDLE }, .isometries = 1 },
        .predicted = { .pools = { 0, NEAR, NEAR, 0 }, .isometries = 1 },
        .motion_radius = 8, .motion_steps = { 8, 4, 4, 2, 1 }, .motion_candidates = 13,
        .key_lambda = 0.18, .predicted_deblock = 0.7,
    },
    [PRESET_BEST] = {
        .still = { .pools = { ALL, ALL, ALL, ALL }, .isometries = 4 },
        .key = { .pools = { TO_MIDDLE, TO_MIDDLE, TO_MIDDLE, TO_MIDDLE }, .isometries = 2 },
        .predicted = { .pools = { 0, NEAR | MIDDLE, NEAR | MIDDLE, 0 }, .isometries = 2 },
        .motion_radius = 16, .motion_steps = { 8, 8, 4, 4, 2, 1, 1 }, .motion_candidates = 13,
        .key_lambda = 0.26, .predicted_deblock = 0.7,
    },
};

/* Kernels take a list of small numbers as one word, with four bits for each. */
static int packed_list(const int *values, int count)
{
    int word = 0;
    for (int i = 0; i < count; i++)
        word |= values[i] << 4 * i;
    return word;
}

static int rounded(double value, int least, int most)
{
    return (int)fmin(fmax(round(value), least), most);
}

/* Only key frames are references. */
static struct frac_picture_params paper_params(unsigned flags, double step)
{
    const bool is_key = flags & PICTURE_IS_KEY;
    return (struct frac_picture_params){
        .header = { .flags = (is_key ? flags : 0) | PICTURE_USES_GRID,
                    .iterations = is_key ? 5 : 0,
                    .steps = { .mean = rounded(2 * step, 16, MOST_STEP), .scale = 4 } },
        .tolerance = rounded(step, 0, 16 * 255)
    };
}

/* The factors are those that gave the best PSNR at equal rate on photographs. */
struct frac_picture_params frac_picture_params(enum preset preset, enum frac_picture_type type,
                                               double quality, double unit)
{
    const int extra_bits = unit > 0 ? 8 : 0, most_step = MOST_STEP << extra_bits,
              most_limit = MOST_LIMIT << extra_bits;
    const double step = 0.75 * (unit > 0 ? unit : 1) * exp2((100 - quality) / QUALITY_OCTAVE);
    const bool is_key = type != TYPE_PREDICTED;
    const unsigned flags =
        (is_key ? PICTURE_IS_KEY : 0) | (type != TYPE_STILL ? PICTURE_IS_REFERENCE : 0);
    if (preset == PRESET_PAPER)
        return paper_params(flags, step);
    const struct preset_table *table = &presets[preset];
    const struct domain_search *search = type == TYPE_STILL ? &table->still
                                         : is_key           ? &table->key
                                                            : &table->predicted;
    const double lambda = (is_key ? table->key_lambda : 0.15) * step * step;
    const double deblocking = is_key ? 1 : table->predicted_deblock;
    const struct frac_steps steps = {
        .mean = rounded(5 * step, least_mean_step(8 + extra_bits), most_step),
        .scale = 3,
        .residual = (int)(16 * step),
        .deblock = rounded(deblocking * step, 0, most_limit),
        .smooth = rounded((is_key ? 0.4 : 0.33) * step, 0, most_limit)
    };
    /* Fine steps are far apart. Rounding down more makes the error grow steadily between them. */
    const struct rd_params rd = { .lambda = rounded(lambda, 1, 1 << 30),
                                  .rounding =
                                      rounded(112 - 240 * (16 * step / steps.residual - 1), 0, 128),
                                  .search_threshold =
                                      rounded((is_key ? 14 : 60) * lambda, 16, 1 << 30) };
    return (struct frac_picture_params){
        .header = { flags, is_key ? 4 : 0, steps },
        .effort = { packed_list(search->pools, SIZES), search->isometries },
        .rd = rd,
        .motion = { table->motion_radius, packed_list(table->motion_steps, MOST_MOTION_STEPS),
                    table->motion_candidates }
    };
}
