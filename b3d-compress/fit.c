/* fit.c: a model's levels and predictors, chosen from a sample of the planes that it codes. */
#include "fit.h"

#include "base/report.h"
#include "base/util.h"
#include "plane.h"
#include "regression.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    PATCH_PAIRS = 8,
    PATCH_MARGIN = 4, /* samples */
    PATCH_WIDTH = 2 * PATCH_PAIRS + 2 * PATCH_MARGIN,
    PATCH_ROWS = 4,
    CENTRE = VALUES / 2,
    BASE_TAP = 2, /* the even sample of the pair above */
    ODD_TERM = 3,
    FAR_ODD_TERM = 12
};

/* Beyond this typical residual, a prediction's fraction says less than the residuals' skew. */
static const double MIRROR_BELOW = 2.5;

/* values[0] is the row to predict, and the others are those above it. */
struct patch {
    uint16_t values[PATCH_ROWS][PATCH_WIDTH + 2]; /* the last word read may pass the margin */
};

/* Each term's row, and its two samples' distances from the even sample of the pair. */
static const int taps[MOST_TERMS][3] = { { 1, -2, -1 }, { 1, 0, 1 }, { 1, 2, 3 },   { 0, 0, 2 },
                                         { 2, -2, -1 }, { 2, 0, 1 }, { 2, 2, 3 },   { 3, -2, -1 },
                                         { 3, 0, 1 },   { 3, 2, 3 }, { 1, -4, -3 }, { 1, 4, 5 },
                                         { 0, -2, 4 } };

/* Spreads up to `wanted` patches over the planes: evenly down, and by the golden ratio across. */
static size_t take_patches(struct patch *patches, size_t wanted, struct plane planes,
                           const uint8_t *bytes, int reach)
{
    uint64_t total = 0, passed = 0;
    for (struct plane plane = planes; plane_next(&plane);)
        total += (uint64_t)plane.sheet->width * plane.sheet->rows;
    const size_t count = MIN(wanted, DIV_UP(total, 2 * PATCH_PAIRS));
    size_t i = 0;
    for (struct plane plane = planes; plane_next(&plane);) {
        const uint32_t width = plane.sheet->width;
        const uint64_t end = passed + (uint64_t)width * plane.sheet->rows;
        const uint64_t starts = width / 2 > PATCH_PAIRS ? width / 2 - PATCH_PAIRS + 1 : 1;
        for (uint64_t place; i < count && (place = (2 * i + 1) * total / (2 * count)) < end; i++) {
            const int y = (int)((place - passed) / width);
            const int x = 2 * (int)((uint32_t)(i * 0x9E3779B9U) * starts >> 32);
            for (int up = 0; up <= reach + 1; up++)
                plane_read(&plane, bytes, MAX(y - up, 0), x - PATCH_MARGIN, PATCH_WIDTH,
                           patches[i].values[up]);
        }
        passed = end;
    }
    return count;
}

/* Where no value is skipped, a sample has about as many others one above it as equal to it. */
static bool seems_sparse(const struct patch *patches, size_t count, uint8_t seen[VALUES + 1])
{
    enum { MOST_SEEN = 16, LEAST_EVIDENCE = 200 }; /* the cap keeps one spike from deciding */
    for (size_t i = 0; i < count; i++)
        for (int x = PATCH_MARGIN; x < PATCH_WIDTH - PATCH_MARGIN; x++)
            seen[patches[i].values[0][x]] += seen[patches[i].values[0][x]] < MOST_SEEN;
    uint64_t equal = 0, adjacent = 0;
    for (size_t i = 0; i < count; i++)
        for (int x = PATCH_MARGIN; x < PATCH_WIDTH - PATCH_MARGIN; x++) {
            equal += seen[patches[i].values[0][x]] - 1;
            adjacent += seen[patches[i].values[0][x] + 1];
        }
    return equal > LEAST_EVIDENCE && 10 * adjacent < 8 * equal;
}

/* Lists the values in use, unless they have no holes. */
static void list_levels(struct levels *levels, const uint8_t seen[VALUES])
{
    for (uint32_t value = 0; value < VALUES; value++)
        if (seen[value])
            levels->values[levels->count++] = value;
    if (levels->values[levels->count - 1] - levels->values[0] + 1U == levels->count)
        levels->count = 0;
}

/* The tap's value for a pair is at twice the pair's number. */
static const uint16_t *tap_values(const struct patch *patch, int tap)
{
    return &patch->values[taps[tap / 2][0]][PATCH_MARGIN + taps[tap / 2][1 + tap % 2]];
}

/* Of two samples that are read as a word, the first is the low half. */
static void subtract(float *restrict differences, const uint16_t *restrict values,
                     const int *restrict base)
{
    uint32_t pairs[PATCH_PAIRS];
    memcpy(pairs, values, sizeof pairs);
    for (int pair = 0; pair < PATCH_PAIRS; pair++)
        differences[pair] = (float)((int)(pairs[pair] & 0xFFFF) - base[pair]);
}

/* Regresses the sample on the base tap's distance from `middle`, the other taps' distances from
 * the base tap, and a constant. Small differences keep their precision in floats. */
static void pose(struct regression *problem, const struct patch *patches, const int *used, int odd,
                 int middle)
{
    for (size_t i = 0, at = 0; at < problem->count; i++, at += PATCH_PAIRS) {
        int base[PATCH_PAIRS];
        for (int pair = 0; pair < PATCH_PAIRS; pair++) {
            base[pair] = tap_values(&patches[i], BASE_TAP)[2 * pair];
            problem->features[0][at + pair] = 1;
            problem->features[1][at + pair] = (float)(base[pair] - middle);
        }
        subtract(problem->target + at, &patches[i].values[0][PATCH_MARGIN + odd], base);
        for (int feature = REGRESSION_FIRST_DIFFERENCE; feature < problem->feature_count; feature++)
            subtract(problem->features[feature] + at, tap_values(&patches[i], used[feature]), base);
    }
}

static int16_t to_weight(double real)
{
    return (int16_t)lround(fmin(fmax(real, INT16_MIN), INT16_MAX));
}

static void fit_pass(struct pass *pass, struct regression *problem, const struct patch *patches,
                     int odd, int middle, int reach, int rounds)
{
    int used[REGRESSION_MOST_FEATURES] = { 0 };
    problem->feature_count = REGRESSION_FIRST_DIFFERENCE;
    for (int tap = 0; tap < 2 * terms_at(reach); tap++)
        if (tap != BASE_TAP && (odd || (tap / 2 != ODD_TERM && tap / 2 != FAR_ODD_TERM)))
            used[problem->feature_count++] = tap;
    pose(problem, patches, used, odd, middle);
    double slopes[REGRESSION_MOST_FEATURES];
    pass->is_mirrored = regression_solve(problem, rounds, slopes) < MIRROR_BELOW;

    int others = 0;
    for (int feature = REGRESSION_FIRST_DIFFERENCE; feature < problem->feature_count; feature++) {
        const int16_t weight = to_weight(WEIGHT_ONE * slopes[feature]);
        pass->weights[used[feature] / 2][used[feature] % 2] = weight;
        others += weight;
    }
    const int16_t base = to_weight(WEIGHT_ONE * (1 + slopes[1]) - others);
    pass->weights[BASE_TAP / 2][BASE_TAP % 2] = base;
    const int64_t constant = llround(WEIGHT_ONE * (fmin(fmax(slopes[0], -VALUES), VALUES) + 0.5));
    pass->bias = (uint32_t)(constant + (int64_t)(WEIGHT_ONE - base - others) * (middle - CENTRE));
}

static int fit_passes(struct model *model, const struct patch *patches, size_t count, int reach,
                      int rounds)
{
    struct regression *problem = regression_new(count * PATCH_PAIRS);
    if (!problem)
        return -1;
    for (size_t i = 0; i < count; i++)
        problem->target[i] = patches[i].values[0][PATCH_MARGIN];
    const int middle = (int)regression_median(problem->target, count);
    fit_pass(&model->passes[PASS_EVEN], problem, patches, 0, middle, reach, rounds);
    fit_pass(&model->passes[PASS_ODD], problem, patches, 1, middle, reach, rounds);
    free(problem);

    struct pass *top = model->passes + PASS_TOP;
    top[PASS_EVEN].bias = (uint32_t)(middle - CENTRE) << WEIGHT_BITS;
    top[PASS_ODD].weights[ODD_TERM][0] = top[PASS_ODD].weights[ODD_TERM][1] = WEIGHT_ONE / 2;
    top[PASS_ODD].bias = WEIGHT_ONE / 2;
    return 0;
}

static int encode_patches(struct patch *patches, size_t count, const struct levels *levels)
{
    uint32_t *map = allocate(NULL, VALUES, sizeof *map);
    if (!map)
        return -1;
    levels_fill_map(levels, map);
    for (size_t i = 0; i < count; i++)
        for (int up = 0; up < PATCH_ROWS; up++)
            for (int x = 0; x < PATCH_WIDTH; x++)
                patches[i].values[up][x] = (uint16_t)map[patches[i].values[up][x]];
    free(map);
    return 0;
}

int fit_model(struct chunk *chunk, uint32_t index, const uint8_t *bytes,
              const struct levels *levels, int reach, struct fit_effort effort)
{
    struct model *model = &chunk->models[index];
    memset(model->passes, 0, sizeof model->passes);
    model->levels.count = levels ? levels->count : 0;
    model->levels.limits = levels ? levels->limits : NULL;
    if (levels)
        memcpy(model->levels.values, levels->values, levels->count * sizeof *levels->values);
    if (effort.patches == 0)
        return 0;
    struct patch *patches = allocate(NULL, effort.patches, sizeof *patches);
    if (!patches)
        return -1;
    const struct plane planes = { .chunk = chunk, .model = index };
    const size_t count = take_patches(patches, effort.patches, planes, bytes, reach);
    uint8_t seen[VALUES + 1] = { 0 };
    if (!levels && seems_sparse(patches, count, seen)) {
        planes_mark_values(planes, bytes, seen);
        list_levels(&model->levels, seen);
    }
    int status = model->levels.count ? encode_patches(patches, count, &model->levels) : 0;
    if (status == 0)
        status = fit_passes(model, patches, count, reach, effort.rounds);
    free(patches);
    return status;
}
