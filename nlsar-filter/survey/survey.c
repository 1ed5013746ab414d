/* survey.c: a scene's brightness and speckle, from windows spread evenly over all its pages. */
#include "survey.h"

#include "base/parallel.h"
#include "base/report.h"
#include "base/util.h"
#include "blocks.h"

#include <float.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    WINDOW_BLOCKS = 8, /* side by side, and read at once */
    WINDOW_WIDTH = WINDOW_BLOCKS * BLOCK_SIDE,
    WINDOW_SIZE = WINDOW_WIDTH * BLOCK_SIDE,
    FEW_WINDOWS = 64,
    MANY_WINDOWS = 4096, /* for a scene whose data the few have missed */
    WINDOWS_PER_THREAD = 8
};

struct survey {
    const struct nlsar_scene *scene;
    const struct nlsar_contents *contents;
    struct region region;
    int width, height, blocks_across; /* of a window */
    int across, down, pages;          /* how many windows */
    size_t block_count;               /* of each layer */
    struct nlsar_block *blocks;
    atomic_long positives[MOST_LAYERS], negatives[MOST_LAYERS];
};

/* What one thread works in. */
struct window {
    int size;
    void *samples[MOST_SOURCES];
    double values[WINDOW_SIZE][2 * MOST_CHANNELS];
    float intensities[MOST_CHANNELS * WINDOW_SIZE];
};

/* Place `index` of `count`, evenly from 0 to `last`. */
static int spread(int index, int count, int last)
{
    return count > 1 ? (int)((int64_t)index * last / (count - 1)) : last / 2;
}

static void add_part(struct window *window, const struct survey *survey,
                     const struct nlsar_part *part)
{
    const struct nlsar_channel *channel = part->channel;
    const struct page *page = &survey->scene->sources[channel->source].page;
    const size_t stride = (size_t)page->channels << sample_info[page->type].is_complex;
    const float nodata = (float)nlsar_part_nodata(survey->contents, part);
    const double weight = part->action == ACTION_MASK ? 0 : part->weight;
    for (int i = 0; i < window->size; i++) {
        const double sample =
            sample_value(window->samples[channel->source], page->type, i * stride + part->number);
        double *value = &window->values[i][part->plane];
        *value = (part->action == ACTION_SET ? 0 : *value) +
                 weight * (channel->scale * sample + channel->offset);
        if ((float)sample == nodata || !isfinite(sample))
            *value = NAN;
    }
}

static void find_intensities(struct window *window, struct survey *survey, int layer)
{
    const struct nlsar_contents *contents = survey->contents;
    const enum form form = contents->forms[layer];
    for (const struct nlsar_part *part = contents->parts;
         part < contents->parts + contents->part_count; part++)
        if ((part->layer == layer || part->layer == EVERY_LAYER) && part->action != ACTION_COPY &&
            part->plane < (form == FORM_COMPLEX ? 2 : 1) * contents->channels)
            add_part(window, survey, part);
    long positives = 0, negatives = 0;
    for (int channel = 0; channel < contents->channels; channel++)
        for (int i = 0; i < window->size; i++) {
            const double *v = window->values[i] + (form == FORM_COMPLEX ? 2 : 1) * channel;
            const float intensity = form == FORM_COMPLEX     ? (float)(v[0] * v[0] + v[1] * v[1])
                                    : form == FORM_AMPLITUDE ? (float)(v[0] * fabs(v[0]))
                                    : form == FORM_DB        ? expf((float)(v[0] * (M_LN10 / 10)))
                                                             : (float)v[0];
            positives += intensity > 0;
            negatives += intensity < 0;
            window->intensities[channel * window->size + i] = intensity < 0          ? 0
                                                              : intensity <= FLT_MAX ? intensity
                                                                                     : NAN;
        }
    survey->positives[layer] += positives;
    survey->negatives[layer] += negatives;
}

static int measure_window(void *context, size_t number)
{
    struct survey *survey = context;
    const struct nlsar_scene *scene = survey->scene;
    const int index = (int)number, width = survey->width, height = survey->height;
    const int page =
        spread(index / survey->across / survey->down, survey->pages, (int)scene->page_count - 1);
    const struct region region = { survey->region.x + spread(index % survey->across, survey->across,
                                                             survey->region.width - width),
                                   survey->region.y + spread(index / survey->across % survey->down,
                                                             survey->down,
                                                             survey->region.height - height),
                                   width, height };
    struct window *window = allocate(scene->name, 1, sizeof *window);
    if (!window)
        return -1;
    window->size = width * height;
    int status = 0;
    for (int i = 0; i < scene->source_count && status == 0; i++) {
        window->samples[i] =
            allocate(scene->name, (size_t)window->size, pixel_bytes(&scene->sources[i].page));
        status = window->samples[i] ? nlsar_source_read(&scene->sources[i], (size_t)page, region,
                                                        window->samples[i])
                                    : -1;
    }
    const int side = MIN(width, BLOCK_SIDE);
    for (int layer = 0; layer < survey->contents->layer_count && status == 0; layer++) {
        find_intensities(window, survey, layer);
        for (int i = 0; i < survey->blocks_across; i++)
            survey->blocks[layer * survey->block_count + number * survey->blocks_across + i] =
                nlsar_block_measure(window->intensities +
                                        spread(i, survey->blocks_across, width - side),
                                    width, side, height, survey->contents->channels);
    }
    for (int i = 0; i < scene->source_count; i++)
        free(window->samples[i]);
    free(window);
    return status;
}

/* Subtracting thermal noise leaves some negative intensities, but no negative amplitudes. */
static int check_signs(const struct survey *survey)
{
    for (int layer = 0; layer < survey->contents->layer_count; layer++) {
        const bool is_amplitude = survey->contents->forms[layer] == FORM_AMPLITUDE;
        if (survey->negatives[layer] > (is_amplitude ? 0 : survey->positives[layer] / 2))
            return fail(survey->scene->name,
                        "it has negative %s; give --input db if it is in decibels, or "
                        "--nodata V if they mark gaps",
                        is_amplitude ? "amplitudes" : "intensities");
    }
    return 0;
}

static int survey_region(struct nlsar_statistics *statistics, const struct nlsar_scene *scene,
                         const struct nlsar_contents *contents, struct region region,
                         int most_windows, bool is_training_area)
{
    struct survey survey = { .scene = scene,
                             .contents = contents,
                             .region = region,
                             .width = MIN(region.width, WINDOW_WIDTH),
                             .height = MIN(region.height, BLOCK_SIDE) };
    survey.blocks_across = DIV_UP(survey.width, BLOCK_SIDE);
    survey.across = MIN(DIV_UP(region.width, WINDOW_WIDTH), (int)sqrt(most_windows) / 2);
    survey.down = MIN(DIV_UP(region.height, BLOCK_SIDE), most_windows / survey.across);
    survey.pages =
        (int)MIN(scene->page_count, (size_t)(most_windows / survey.across / survey.down));
    const int windows = survey.across * survey.down * survey.pages;
    survey.block_count = (size_t)windows * (size_t)survey.blocks_across;
    survey.blocks = allocate(scene->name, survey.block_count * (size_t)contents->layer_count,
                             sizeof *survey.blocks);
    const int threads = MIN(DIV_UP(windows, WINDOWS_PER_THREAD), processor_count());
    const bool failed = !survey.blocks ||
                        parallel_for((size_t)windows, threads, measure_window, &survey) ||
                        check_signs(&survey);
    for (int layer = 0; layer < contents->layer_count && !failed; layer++)
        nlsar_blocks_summarise(&statistics[layer], survey.blocks + layer * survey.block_count,
                               survey.block_count, contents->channels, is_training_area);
    free(survey.blocks);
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
    struct nlsar_statistics inside[MOST_LAYERS];
    if (survey_region(inside, scene, contents, train, FEW_WINDOWS, true))
        return -1;
    for (int layer = 0; layer < contents->layer_count; layer++) {
        if (inside[layer].area == 0)
            return fail(scene->name,
                        "the --train area is constant or has gaps; choose plain speckle");
        statistics[layer].area = inside[layer].area;
        statistics[layer].speckle = inside[layer].speckle;
    }
    return 0;
}

int nlsar_survey_scene(struct nlsar_statistics *statistics, const struct nlsar_scene *scene,
                       const struct nlsar_contents *contents, struct region train)
{
    const struct region all = { 0, 0, scene->width, scene->height };
    if (survey_region(statistics, scene, contents, all, FEW_WINDOWS, false))
        return -1;
    bool is_enough = true;
    for (int layer = 0; layer < contents->layer_count; layer++)
        is_enough &= statistics[layer].area > 0;
    const bool is_large = (double)all.width * all.height * (double)scene->page_count >
                          FEW_WINDOWS * WINDOW_SIZE / 2.0;
    if (!is_enough && is_large &&
        survey_region(statistics, scene, contents, all, MANY_WINDOWS, false))
        return -1;
    return train.width ? survey_training_area(statistics, scene, contents, train) : 0;
}
