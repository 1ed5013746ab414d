/* survey.c: a scene's brightness and speckle, from windows spread evenly over all its pages. */
#include "survey.h"

#include "base/parallel.h"
#include "base/report.h"
#include "base/util.h"
#include "evidence.h"
#include "matrices.h"
#include "noise_floor.h"
#include "ratios.h"
#include "windows.h"

#include <math.h>

/* About so many of each are measured in all the windows together. */
enum { PATCHES = 64, CELLS = 1024, SCATTERS = 64 };

/* What is measured of a layer. Each array has an equal part for each window. */
struct findings {
    struct nlsar_block *blocks;
    struct nlsar_patch *patches; /* channel by channel */
    struct nlsar_cell *cells;
    struct nlsar_scatter *scatters;
    struct nlsar_moments *dark_cells, *ratios;
};

struct survey {
    struct nlsar_windows windows;
    struct nlsar_statistics *statistics;  /* their noise floors are added to the intensities */
    int blocks, patches, cells, scatters; /* in a window */
    struct findings layers[MOST_LAYERS];
    float *scratch; /* a number for each block, patch or cell */
};

/* Where a window's block starts in its planes, and how wide it is. */
static int block_width(const struct survey *survey)
{
    return MIN(survey->windows.width, BLOCK_SIDE);
}

static int block_start(const struct survey *survey, int block)
{
    return nlsar_spread(block, survey->blocks, survey->windows.width - block_width(survey));
}

/* Of `count` cells in a window: evenly along it, and at each of a few heights in turn. */
static int cell_start(const struct nlsar_windows *windows, int cell, int count)
{
    const int rows = MIN(count, 2 * windows->height / CELL_SIDE - 1);
    return nlsar_spread(cell % rows, rows, windows->height - CELL_SIDE) * windows->width +
           nlsar_spread(cell, count, windows->width - CELL_SIDE);
}

/* Takes the first blocks that have data, from another one on in each window. */
static void measure_patches(const struct survey *survey, const float *samples, int index,
                            struct nlsar_patch *patches)
{
    const struct nlsar_windows *windows = &survey->windows;
    for (int i = 0, found = 0; i < survey->blocks && found < survey->patches; i++) {
        const int start = block_start(survey, (index / windows->across * 3 + i) % survey->blocks);
        patches[found] = nlsar_patch_measure(samples + start, windows->width, block_width(survey),
                                             windows->height);
        found += patches[found].moments.count > 0;
    }
}

static void measure_layer(const struct survey *survey, struct nlsar_window *window, int index,
                          int layer)
{
    const struct nlsar_windows *windows = &survey->windows;
    const struct findings *found = &survey->layers[layer];
    const int channels = windows->contents->channels, width = windows->width;
    nlsar_window_decode(window, layer);
    for (int i = 0; i < channels; i++)
        measure_patches(survey, window->planes[i], index,
                        found->patches + (i * windows->count + index) * survey->patches);
    nlsar_window_to_intensities(window, layer, survey->statistics[layer].noise_floor);
    bool has_data = false;
    for (int i = 0; i < survey->blocks; i++) {
        struct nlsar_block *block = &found->blocks[index * survey->blocks + i];
        *block = nlsar_block_measure(window->planes[0] + block_start(survey, i), WINDOW_SIZE, width,
                                     block_width(survey), windows->height, channels);
        has_data |= block->means[0] > 0;
    }
    for (int i = 0; i < survey->cells && has_data; i++) {
        const float *cell = window->planes[i % channels] + cell_start(windows, i, survey->cells);
        found->cells[index * survey->cells + i] = nlsar_cell_measure(cell, width);
        if (found->cells[index * survey->cells + i].coarse == 0)
            found->dark_cells[index * survey->cells + i] = nlsar_dark_cell_measure(cell, width);
    }
    for (int i = 0; i < survey->scatters && has_data; i++)
        found->scatters[index * survey->scatters + i] =
            nlsar_scatter_measure(window->planes[0] + cell_start(windows, i, survey->scatters),
                                  WINDOW_SIZE, width, channels);
}

static int measure_window(void *context, size_t index)
{
    const struct survey *survey = context;
    struct nlsar_window *window = nlsar_window_read(&survey->windows, (int)index, false);
    if (!window)
        return -1;
    for (int layer = 0; layer < survey->windows.contents->layer_count; layer++)
        measure_layer(survey, window, (int)index, layer);
    nlsar_window_free(window);
    return 0;
}

static int measure_ratios(void *context, size_t index)
{
    const struct survey *survey = context;
    const struct nlsar_windows *windows = &survey->windows;
    struct nlsar_window *first = nlsar_window_read(windows, (int)index, false),
                        *second = first ? nlsar_window_read(windows, (int)index, true) : NULL;
    const bool is_read = second;
    for (int layer = 0; layer < windows->contents->layer_count && is_read; layer++) {
        for (int i = 0; i < 2; i++) {
            nlsar_window_decode(i ? second : first, layer);
            nlsar_window_to_intensities(i ? second : first, layer,
                                        survey->statistics[layer].noise_floor);
        }
        for (int i = 0; i < survey->blocks; i++)
            survey->layers[layer].ratios[index * survey->blocks + i] =
                nlsar_ratio_measure(first->planes[0] + block_start(survey, i),
                                    second->planes[0] + block_start(survey, i), windows->width,
                                    block_width(survey), windows->height);
    }
    nlsar_window_free(first);
    nlsar_window_free(second);
    return is_read ? 0 : -1;
}

static void close_survey(struct survey *survey)
{
    for (struct findings *found = survey->layers; found < survey->layers + MOST_LAYERS; found++) {
        free(found->blocks);
        free(found->patches);
        free(found->cells);
        free(found->scatters);
        free(found->dark_cells);
        free(found->ratios);
    }
    free(survey->scratch);
}

/* The survey must be closed whatever the result. */
static int open_survey(struct survey *survey, struct nlsar_statistics *statistics,
                       struct nlsar_windows windows)
{
    const struct nlsar_contents *contents = windows.contents;
    const enum form form = contents->forms[0];
    /* Where many windows are read, most are empty. */
    const int spread_over = MIN(windows.count, 4 * FEW_WINDOWS), half = CELL_SIDE / 2;
    const int room = MIN(windows.width, windows.height) < SMALLEST_TRAINING_SIDE
                         ? 0
                         : (windows.width / half - 1) * (windows.height / half - 1);
    *survey = (struct survey){ .windows = windows,
                               .statistics = statistics,
                               .blocks = DIV_UP(windows.width, BLOCK_SIDE),
                               .patches = form == FORM_COMPLEX ? 0 : DIV_UP(PATCHES, spread_over),
                               .cells = MIN(CELLS / spread_over, room * contents->channels),
                               .scatters = form == FORM_COVARIANCE
                                               ? MIN(DIV_UP(SCATTERS, spread_over), room)
                                               : 0 };
    const char *name = windows.scene->name;
    const size_t n = (size_t)windows.count;
    for (struct findings *f = survey->layers; f < survey->layers + contents->layer_count; f++)
        if (!(f->blocks = allocate(name, n * survey->blocks, sizeof *f->blocks)) ||
            !(f->ratios = allocate(name, n * survey->blocks, sizeof *f->ratios)) ||
            !(f->patches =
                  allocate(name, n * survey->patches * MOST_CHANNELS, sizeof *f->patches)) ||
            !(f->cells = allocate(name, n * survey->cells, sizeof *f->cells)) ||
            !(f->dark_cells = allocate(name, n * survey->cells, sizeof *f->dark_cells)) ||
            !(f->scatters = allocate(name, n * survey->scatters, sizeof *f->scatters)))
            return -1;
    survey->scratch =
        allocate(name, n * (survey->blocks + survey->patches + survey->cells), sizeof(float));
    return survey->scratch ? 0 : -1;
}

static int visit(struct survey *survey, int (*measure)(void *, size_t))
{
    return parallel_for((size_t)survey->windows.count, survey->windows.threads, measure, survey);
}

static bool may_have_floor(const struct survey *survey, int layer)
{
    const struct nlsar_contents *contents = survey->windows.contents;
    return contents->channels == 1 && contents->forms[layer] != FORM_COMPLEX &&
           !survey->statistics[layer].is_smooth;
}

/* All but the speckle. Returns whether any layer has a noise floor. */
static bool describe_samples(struct survey *survey)
{
    const struct nlsar_contents *contents = survey->windows.contents;
    const size_t blocks = (size_t)survey->windows.count * survey->blocks,
                 patches = (size_t)survey->windows.count * survey->patches;
    bool has_floor = false;
    for (int layer = 0; layer < contents->layer_count; layer++) {
        struct nlsar_statistics *statistics = &survey->statistics[layer];
        const struct findings *found = &survey->layers[layer];
        const enum form form = contents->forms[layer];
        nlsar_blocks_brightness(statistics, found->blocks, blocks, contents->channels);
        for (int i = 0; i < contents->channels; i++)
            statistics->verdicts[i] =
                nlsar_units_judge(found->patches + i * patches, patches, form, survey->scratch);
        statistics->is_smooth = nlsar_patches_are_smooth(
            found->patches, patches,
            statistics->verdicts[0] == NOT_DECIBELS ? FORM_INTENSITY : form);
        if (may_have_floor(survey, layer))
            statistics->noise_floor = nlsar_noise_floor(found->blocks, blocks, survey->scratch);
        has_floor |= statistics->noise_floor > 0;
    }
    return has_floor;
}

/* The brightness that the filter works on includes the floor. */
static void settle_floors(struct survey *survey)
{
    for (int layer = 0; layer < survey->windows.contents->layer_count; layer++) {
        struct nlsar_statistics *statistics = &survey->statistics[layer];
        const struct findings *found = &survey->layers[layer];
        const size_t n = (size_t)survey->windows.count;
        if (statistics->noise_floor == 0 && statistics->area > 0 && may_have_floor(survey, layer)) {
            const double looks = statistics->speckle.looks;
            const double floor = nlsar_noise_floor_of_cells(found->dark_cells, n * survey->cells,
                                                            looks, survey->scratch);
            if (nlsar_blocks_allow_floor(found->blocks, n * survey->blocks, looks, floor))
                statistics->noise_floor = floor;
        }
        statistics->channels->low += statistics->noise_floor;
        statistics->channels->median += statistics->noise_floor;
        statistics->channels->high += statistics->noise_floor;
    }
}

static int find_speckle(struct survey *survey, bool is_training_area)
{
    const struct nlsar_contents *contents = survey->windows.contents;
    const size_t n = (size_t)survey->windows.count;
    bool needs_ratios = false;
    for (int layer = 0; layer < contents->layer_count; layer++) {
        struct nlsar_statistics *statistics = &survey->statistics[layer];
        const struct findings *found = &survey->layers[layer];
        nlsar_blocks_speckle(statistics, found->blocks, n * survey->blocks, is_training_area);
        statistics->is_unsure = false;
        if (is_training_area)
            continue;
        const struct nlsar_spectrum spectrum = nlsar_spectrum_fit(found->cells, n * survey->cells);
        nlsar_weigh_spectrum(statistics, &spectrum);
        nlsar_weigh_matrices(
            statistics,
            nlsar_scatter_speckle(found->scatters, n * survey->scatters, contents->channels));
        needs_ratios |= nlsar_needs_ratios(statistics);
    }
    if (!needs_ratios || contents->forms[0] == FORM_COMPLEX ||
        survey->windows.scene->page_count == 1)
        return 0;
    if (visit(survey, measure_ratios))
        return -1;
    for (int layer = 0; layer < contents->layer_count; layer++)
        if (nlsar_needs_ratios(&survey->statistics[layer]))
            nlsar_weigh_ratios(
                &survey->statistics[layer],
                nlsar_ratios_speckle(survey->layers[layer].ratios, n * survey->blocks));
    return 0;
}

static int survey_all(struct nlsar_statistics *statistics, const struct nlsar_scene *scene,
                      const struct nlsar_contents *contents, int most_windows)
{
    const struct region all = { 0, 0, scene->width, scene->height };
    for (int layer = 0; layer < contents->layer_count; layer++)
        statistics[layer] = (struct nlsar_statistics){ 0 };
    struct survey survey;
    const bool failed =
        open_survey(&survey, statistics, nlsar_windows_plan(scene, contents, all, most_windows)) ||
        visit(&survey, measure_window) ||
        (describe_samples(&survey) && visit(&survey, measure_window)) ||
        find_speckle(&survey, false);
    if (!failed)
        settle_floors(&survey);
    close_survey(&survey);
    return failed ? -1 : 0;
}

static int survey_training_area(struct nlsar_statistics *statistics,
                                const struct nlsar_scene *scene,
                                const struct nlsar_contents *contents, struct region train)
{
    if (train.width > scene->width - train.x || train.height > scene->height - train.y)
        return fail(scene->name,
                    "--train reaches past its %dx%d pixels; give X,Y,W,H from 0 at the top left",
                    scene->width, scene->height);
    struct survey survey;
    const bool failed =
        open_survey(&survey, statistics, nlsar_windows_plan(scene, contents, train, FEW_WINDOWS)) ||
        visit(&survey, measure_window) || find_speckle(&survey, true);
    close_survey(&survey);
    for (int layer = 0; layer < contents->layer_count && !failed; layer++)
        if (statistics[layer].area == 0 &&
            (!statistics[layer].is_smooth || contents->layer_count == 1))
            return fail(scene->name,
                        "the --train area is constant or has gaps; choose plain speckle");
    return failed ? -1 : 0;
}

int nlsar_survey_scene(struct nlsar_statistics *statistics, const struct nlsar_scene *scene,
                       const struct nlsar_contents *contents, struct region train)
{
    if (survey_all(statistics, scene, contents, FEW_WINDOWS))
        return -1;
    bool is_enough = true, is_smooth = true;
    for (int layer = 0; layer < contents->layer_count; layer++) {
        is_enough &= statistics[layer].area > 0 || statistics[layer].is_smooth;
        is_smooth &= statistics[layer].is_smooth;
    }
    const bool is_large = (double)scene->width * scene->height * (double)scene->page_count >
                          FEW_WINDOWS * WINDOW_SIZE / 2.0;
    if ((!is_enough || is_smooth) && is_large &&
        survey_all(statistics, scene, contents, MANY_WINDOWS))
        return -1;
    return train.width ? survey_training_area(statistics, scene, contents, train) : 0;
}
