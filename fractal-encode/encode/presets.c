/* presets.c: the parameters of a picture, from a preset and a quality. */
#include "presets.h"

#include "base/util.h"

#include <math.h>
#include <string.h>

enum { OWN = 1 << POOL_OWN, NEAR = 1 << POOL_NEAR, MIDDLE = 1 << POOL_MIDDLE, FAR = 1 << POOL_FAR };
enum { TO_NEAR = OWN | NEAR, TO_MIDDLE = TO_NEAR | MIDDLE, ALL = TO_MIDDLE | FAR };

struct domain_search {
    int pools[SIZES]; /* for blocks from 4x4 up */
    int isometries;
};

struct preset_table {
    struct domain_search still, key;
    /* For calm and for busy motion. The radius is for each frame between a picture and its
     * reference. */
    struct motion_effort motion[2];
    int smallest_unit;        /* of a predicted picture, unless little of it moves */
    double predicted_deblock; /* in quantiser steps */
};

static const struct preset_table presets[] = {
    [PRESET_FAST] = {
        .still = { .pools = { NEAR, TO_NEAR, TO_NEAR, TO_NEAR }, .isometries = 1 },
        .key = { .pools = { NEAR, NEAR, NEAR, OWN }, .isometries = 1 },
        .motion = { { 1, 1, 0x14, 2, 2, 1 }, { 2, 1, 0x14, 4, 5, 1 } },
        .smallest_unit = 1, .predicted_deblock = 0,
    },
    [PRESET_DEFAULT] = {
        .still = { .pools = { TO_MIDDLE, TO_MIDDLE, TO_MIDDLE, TO_MIDDLE }, .isometries = 2 },
        .key = { .pools = { NEAR, TO_MIDDLE, TO_MIDDLE, TO_MIDDLE }, .isometries = 1 },
        .motion = { { 1, 1, 0x14, 2, 3, 1 }, { 3, 2, 0x144, 4, 9, 4 } },
        .smallest_unit = 1, .predicted_deblock = 2.5,
    },
    [PRESET_BEST] = {
        .still = { .pools = { ALL, ALL, ALL, ALL }, .isometries = 4 },
        .key = { .pools = { TO_MIDDLE, TO_MIDDLE, TO_MIDDLE, TO_MIDDLE }, .isometries = 2 },
        .motion = { { 3, 4, 0x1244, 4, 12, 4 }, { 6, 4, 0x1244, 4, 20, 4 } },
        .smallest_unit = 0, .predicted_deblock = 2.5,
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

/* The more frames depend on a picture, the higher its quality; most of all in a still scene,
 * where they keep what it has. At the ends of the scale, all have
 * the same. */
static double frame_quality(const struct frac_picture_plan *plan, double quality)
{
    const double moving[LEVELS] = { 7, 4, 0, -2, -4, -6 },
                 still[LEVELS] = { 17, 13, 0, -5, -9, -14 };
    double boost =
        (1 - plan->stillness) * moving[plan->level] + plan->stillness * still[plan->level];
    if (plan->level == LEVEL_KEY)
        boost *= 1 - 1.0 / plan->group;
    if (plan->level == LEVEL_ANCHOR)
        boost -= 1.5 * log2((double)LONGEST_SPAN / plan->distances[EARLIER]);
    return fmin(fmax(quality + boost * fmin(fmin(quality, 100 - quality) / 20, 1), 0), 100);
}

static void place_picture(struct frac_picture_header *header, const struct frac_picture_plan *plan)
{
    static const struct frac_fade no_fades[2];
    header->flags |= (plan->distances[LATER] ? PICTURE_IS_BETWEEN : 0) |
                     (memcmp(plan->fades, no_fades, sizeof no_fades) ? PICTURE_FADES : 0);
    header->ahead = MAX(plan->distances[EARLIER] - 1, 0);
    header->model_set = plan->level;
    memcpy(header->fades, plan->fades, sizeof header->fades);
}

/* The factors are those that gave the best PSNR at equal rate on photographs. */
struct frac_picture_params frac_picture_params(enum preset preset,
                                               const struct frac_picture_plan *plan, double quality,
                                               double unit)
{
    const enum frac_picture_type type = plan->type;
    if (type != TYPE_STILL && preset != PRESET_PAPER)
        quality = frame_quality(plan, quality);
    const int extra_bits = unit > 0 ? 8 : 0, most_step = MOST_STEP << extra_bits,
              most_limit = MOST_LIMIT << extra_bits;
    const double coarseness = 0.75 * exp2((100 - quality) / QUALITY_OCTAVE);
    /* With a finer step, the levels of a hot pixel would pass MOST_LEVEL. */
    const double step = unit > 0 ? fmax(unit * coarseness, 1.5) : coarseness;
    const bool is_key = type != TYPE_PREDICTED;
    const unsigned flags =
        (is_key ? PICTURE_IS_KEY : 0) |
        (type != TYPE_STILL && plan->level < LEVELS - 1 ? PICTURE_IS_REFERENCE : 0);
    if (preset == PRESET_PAPER)
        return paper_params(flags, step);
    const struct preset_table *table = &presets[preset];
    const struct domain_search *search = type == TYPE_STILL ? &table->still : &table->key;
    const double lambda = (is_key ? 0.18 : 0.15) * step * step;
    /* Where motion is calm, a picture between two others has too few flat blocks to deblock. */
    const bool has_edges = plan->is_busy || plan->level <= LEVEL_ANCHOR;
    const double deblocking = is_key ? 0.35 : has_edges * table->predicted_deblock;
    const struct frac_steps steps = { .mean = rounded(4 * step, least_mean_step(8 + extra_bits),
                                                      most_step),
                                      .scale = 2,
                                      .residual = (int)(16 * step),
                                      .deblock = rounded(deblocking * step, 0, most_limit),
                                      .smooth = rounded(step, 0, most_limit) };
    /* Fine steps are far apart. Rounding down more makes the error grow steadily between them. */
    const struct rd_params rd = {
        .lambda = rounded(lambda, 1, 1 << 30),
        .rounding = rounded(128 - 240 * (16 * step / steps.residual - 1), 0, 128),
        .search_threshold = rounded(14 * lambda, 16, 1 << 30),
        .smallest_unit = plan->stillness > 0.4 ? 0 : table->smallest_unit,
        /* Such maps also sharpen an enlargement, which the costs do not see. */
        .map_discount = type == TYPE_STILL ? 4 : 1
    };
    const int distance = MAX(plan->distances[EARLIER], plan->distances[LATER]);
    struct frac_picture_params params = {
        .header = { .flags = flags, .iterations = is_key ? 4 : 0, .steps = steps },
        .effort = { packed_list(search->pools, SIZES), search->isometries },
        .rd = rd,
        .motion = table->motion[plan->is_busy]
    };
    params.motion.radius = MIN(params.motion.radius * (distance + 1) + 1, 31);
    place_picture(&params.header, plan);
    return params;
}
