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
    PATCH_PAIRS = REGRESSION_LANES,
    PATCH_MARGIN = 4, /* samples */
    PATCH_WIDTH = 2 * PATCH_PAIRS + 2 * PATCH_MARGIN,
    PATCH_ROWS = 4,
    SAMPLES_PER_PATCH = 256,
    CENTRE = VALUES / 2,
    BASE_TAP = 2, /* the even sample of the pair above */
    ODD_TERM = 3
};

/* Beyond this typical residual, a prediction's fraction says less than the residuals' skew. */
static const double MIRROR_BELOW = 2.5;

/* The row to predict, and then those above it. */
struct fit_patch {
    uint16_t values[PATCH_ROWS * PATCH_WIDTH];
};

typedef int32_t pair_words __attribute__((vector_size(PATCH_PAIRS * sizeof(int32_t))));

/* Each term's row, and its two samples' distances from the even sample of the pair. */
static const int taps[MOST_TERMS][3] = { { 1, -2, -1 }, { 1, 0, 1 }, { 1, 2, 3 },   { 0, 0, 2 },
                                         { 2, -2, -1 }, { 2, 0, 1 }, { 2, 2, 3 },   { 3, -2, -1 },
                                         { 3, 0, 1 },   { 3, 2, 3 }, { 1, -4, -3 }, { 1, 4, 5 },
                                         { 0, -2, 4 } };

/* Spreads up to `wanted` patches over the planes: evenly down, and by the golden ratio across. */
static size_t take_patches(struct fit_patch *patches, size_t wanted, struct b3d_plane planes,
                           const uint8_t *bytes, int reach)
{
    uint64_t total = 0, passed = 0;
    for (struct b3d_plane plane = planes; b3d_plane_next(&plane);)
        total += (uint64_t)plane.group->width * plane.group->rows;
    const size_t count = MIN(wanted, DIV_UP(total, 2 * PATCH_PAIRS));
    size_t i = 0;
    for (struct b3d_plane plane = planes; b3d_plane_next(&plane);) {
        const uint32_t width = plane.group->width;
        const uint64_t end = passed + (uint64_t)width * plane.group->rows;
        const uint64_t starts = width / 2 > PATCH_PAIRS ? width / 2 - PATCH_PAIRS + 1 : 1;
        for (uint64_t place; i < count && (place = (2 * i + 1) * total / (2 * count)) < end; i++) {
            const int y = (int)((place - passed) / width);
            const int x = 2 * (int)((uint32_t)(i * 0x9E3779B9U) * starts >> 32);
            for (int up = 0; up <= reach + 1; up++)
                b3d_plane_read(&plane, bytes, MAX(y - up, 0), x - PATCH_MARGIN, PATCH_WIDTH,
                               patches[i].values + (ptrdiff_t)up * PATCH_WIDTH);
        }
        passed = end;
    }
    return count;
}

/* Where no value is skipped, a sample has about as many others one above it as equal to it. */
static bool seems_sparse(const struct fit_patch *patches, size_t count, uint8_t seen[VALUES + 1])
{
    enum { MOST_SEEN = 16, LEAST_EVIDENCE = 200 }; /* the cap keeps one spike from deciding */
    for (size_t i = 0; i < count; i++)
        for (int x = PATCH_MARGIN; x < PATCH_WIDTH - PATCH_MARGIN; x++)
            seen[patches[i].values[x]] += seen[patches[i].values[x]] < MOST_SEEN;
    uint64_t equal = 0, adjacent = 0;
    for (size_t i = 0; i < count; i++)
        for (int x = PATCH_MARGIN; x < PATCH_WIDTH - PATCH_MARGIN; x++) {
            equal += seen[patches[i].values[x]] - 1;
            adjacent += seen[patches[i].values[x] + 1];
        }
    return equal > LEAST_EVIDENCE && 10 * adjacent < 8 * equal;
}

/* Lists the values in use, unless they have no holes. */
static void list_levels(struct b3d_levels *levels, const uint8_t seen[VALUES])
{
    for (uint32_t value = 0; value < VALUES; value++)
        if (seen[value])
            levels->values[levels->count++] = value;
    if (levels->values[levels->count - 1] - levels->values[0] + 1U == levels->count)
        levels->count = 0;
}

/* Where in a patch the first pair has this tap. */
static int tap_offset(int tap)
{
    return taps[tap / 2][0] * PATCH_WIDTH + PATCH_MARGIN + taps[tap / 2][1 + tap % 2];
}

/* Of two samples that are read as a word, the first is the low half. */
static void subtract(regression_lanes *differences, const uint16_t *values, const pair_words *base)
{
    pair_words pairs;
    memcpy(&pairs, values, sizeof pairs);
    *differences = __builtin_convertvector((pairs & 0xFFFF) - *base, regression_lanes);
}

/* Gives each difference its tap. Those in the rows above come first, and are all that the even
 * pass has. The first in the row itself is the even sample, and the odd sample ends the list. */
static void choose_columns(struct regression *problem, int used[REGRESSION_MOST_COLUMNS], int reach)
{
    int count = REGRESSION_FIRST_DIFFERENCE;
    for (int pass = PASS_EVEN; pass <= PASS_ODD; pass++) {
        for (int tap = 0; tap < 2 * b3d_terms_at(reach); tap++)
            if (tap != BASE_TAP && (taps[tap / 2][0] == 0) == (pass == PASS_ODD))
                used[count++] = tap;
        problem->targets[pass] = count;
    }
}

/* The columns are a constant, the base tap's distance from `middle`, and the other samples'
 * distances from the base tap. Small differences keep their precision in floats. */
static void pose(const struct regression *problem, const struct fit_patch *patches, const int *used,
                 int middle)
{
    const int last = problem->targets[PASS_ODD];
    ptrdiff_t offsets[REGRESSION_MOST_COLUMNS];
    for (int column = REGRESSION_FIRST_DIFFERENCE; column < last; column++)
        offsets[column] = tap_offset(used[column]);
    offsets[last] = PATCH_MARGIN + 1;
    regression_lanes *group = problem->table;
    for (size_t i = 0; i < problem->groups; i++, group += last + 1) {
        pair_words base;
        memcpy(&base, patches[i].values + tap_offset(BASE_TAP), sizeof base);
        base &= 0xFFFF;
        group[0] = (regression_lanes){ 0 } + 1;
        group[1] = __builtin_convertvector(base - middle, regression_lanes);
        for (int column = REGRESSION_FIRST_DIFFERENCE; column <= last; column++)
            subtract(&group[column], patches[i].values + offsets[column], &base);
    }
}

static int16_t to_weight(double real)
{
    return (int16_t)lround(fmin(fmax(real, INT16_MIN), INT16_MAX));
}

static void set_pass(struct b3d_pass *pass, const struct regression_fit *fit, const int *used,
                     int target, int middle)
{
    const float *slopes = fit->slopes;
    pass->is_mirrored = fit->typical_residual < MIRROR_BELOW;
    int others = 0;
    for (int column = REGRESSION_FIRST_DIFFERENCE; column < target; column++) {
        const int16_t weight = to_weight(WEIGHT_ONE * slopes[column]);
        pass->weights[used[column] / 2][used[column] % 2] = weight;
        others += weight;
    }
    const int16_t base = to_weight(WEIGHT_ONE * (1.0 + slopes[1]) - others);
    pass->weights[BASE_TAP / 2][BASE_TAP % 2] = base;
    const int64_t constant = llround(WEIGHT_ONE * (fmin(fmax(slopes[0], -VALUES), VALUES) + 0.5));
    pass->bias = (uint32_t)(constant + (int64_t)(WEIGHT_ONE - base - others) * (middle - CENTRE));
}

static int find_middle(const struct fit_patch *patches, size_t count)
{
    float values[REGRESSION_MEDIAN_OF];
    for (size_t i = 0; i < REGRESSION_MEDIAN_OF; i++) {
        const struct fit_patch *patch = &patches[i * count / REGRESSION_MEDIAN_OF];
        values[i] = patch->values[PATCH_MARGIN];
    }
    return (int)b3d_regression_median(values);
}

static int fit_passes(struct b3d_model *model, const struct fit_patch *patches, size_t count,
                      int reach, int rounds)
{
    struct regression problem = { .groups = count };
    int used[REGRESSION_MOST_COLUMNS] = { 0 };
    choose_columns(&problem, used, reach);
    if (b3d_regression_allocate(&problem) != 0)
        return -1;
    const int middle = find_middle(patches, count);
    pose(&problem, patches, used, middle);
    struct regression_fit fits[REGRESSION_TARGETS];
    b3d_regression_solve(&problem, rounds, fits);
    free(problem.table);
    for (int pass = PASS_EVEN; pass <= PASS_ODD; pass++)
        set_pass(&model->passes[pass], &fits[pass], used, problem.targets[pass], middle);

    struct b3d_pass *top = model->passes + PASS_TOP;
    top[PASS_EVEN].bias = (uint32_t)(middle - CENTRE) << WEIGHT_BITS;
    top[PASS_ODD].weights[ODD_TERM][0] = top[PASS_ODD].weights[ODD_TERM][1] = WEIGHT_ONE / 2;
    top[PASS_ODD].bias = WEIGHT_ONE / 2;
    return 0;
}

static int encode_patches(struct fit_patch *patches, size_t count, const struct b3d_levels *levels)
{
    uint32_t *map = allocate(NULL, VALUES, sizeof *map);
    if (!map)
        return -1;
    b3d_levels_fill_map(levels, map);
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < ARRAY_LEN(patches[i].values); k++)
            patches[i].values[k] = (uint16_t)map[patches[i].values[k]];
    free(map);
    return 0;
}

int b3d_fit_model(struct b3d_chunk *chunk, uint32_t index, const uint8_t *bytes,
                  const struct b3d_levels *levels, int reach, struct fit_effort effort)
{
    struct b3d_model *model = &chunk->models[index];
    memset(model->passes, 0, sizeof model->passes);
    model->levels.count = levels ? levels->count : 0;
    model->levels.limits = levels ? levels->limits : NULL;
    if (levels)
        memcpy(model->levels.values, levels->values, levels->count * sizeof *levels->values);
    if (effort.rounds == 0)
        return 0;
    const size_t share = chunk->sample_count / chunk->head.model_count / SAMPLES_PER_PATCH;
    const size_t wanted = MIN(MAX(share, effort.least_patches), effort.most_patches);
    struct fit_patch *patches = allocate(NULL, wanted, sizeof *patches);
    if (!patches)
        return -1;
    const struct b3d_plane planes = { .chunk = chunk, .model = index };
    const size_t count = take_patches(patches, wanted, planes, bytes, reach);
    uint8_t seen[VALUES + 1] = { 0 };
    if (!levels && seems_sparse(patches, count, seen)) {
        b3d_planes_mark_values(planes, bytes, seen);
        list_levels(&model->levels, seen);
    }
    int status = model->levels.count ? encode_patches(patches, count, &model->levels) : 0;
    if (status == 0)
        status = fit_passes(model, patches, count, reach, effort.rounds);
    free(patches);
    return status;
}
