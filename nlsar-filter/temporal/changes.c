/* changes.c: the speckle of a time series, from how its dates differ.
 *
 * The ratio of neighbouring dates holds speckle and little else. On real ground, that of distant
 * dates varies more from pixel to pixel, since the scatterers slowly change. That part of its
 * variance is the drift. */
#include "changes.h"

#include "base/parallel.h"
#include "base/report.h"
#include "base/util.h"
#include "nlsar-filter/survey/ratios.h"
#include "nlsar-filter/survey/windows.h"

#include <math.h>

#define LEAST_DRIFT 0.06 /* less is chance */
#define MOST_DRIFT 0.4
#define MOST_EXCESS 1.5 /* of a single date's looks; more is change or poor coregistration */

enum { NEAR, FAR, LAGS, FEWEST_FOR_DRIFT = 4 };

struct change_survey {
    struct nlsar_windows windows;
    const struct nlsar_statistics *statistics;
    const struct nlsar_dates *dates;
    int *usual, usual_count;            /* the dates whose speckle is alike */
    float smoothest;                    /* the least strength of any date */
    int stack, blocks;                  /* in a window */
    struct nlsar_moments *ratios[LAGS]; /* block by block, sample by sample */
};

static struct nlsar_window *read_date(const struct change_survey *survey, int index, int date)
{
    const int layer = nlsar_date_layer(survey->dates, date, survey->stack);
    struct nlsar_window *window =
        nlsar_window_read_page(&survey->windows, index, nlsar_date_page(survey->dates, date));
    if (window) {
        nlsar_window_decode(window, layer);
        nlsar_window_to_intensities(window, layer, survey->statistics[layer].noise_floor);
    }
    return window;
}

/* The samples take the windows in turn, and the dates by the golden section. */
static int measure_sample(void *context, size_t sample)
{
    const struct change_survey *survey = context;
    const struct nlsar_windows *windows = &survey->windows;
    const int count = survey->usual_count, index = (int)sample % windows->count;
    const int date = (int)(fmod((double)sample * 0.6180339887, 1) * count);
    const int others[LAGS] = { date + 1 < count ? date + 1 : date - 1, (date + count / 2) % count };
    const int width = MIN(windows->width, BLOCK_SIDE);
    struct nlsar_window *own = read_date(survey, index, survey->usual[date]);
    int status = own ? 0 : -1;
    for (int lag = 0; lag < LAGS && status == 0; lag++) {
        struct nlsar_window *other = read_date(survey, index, survey->usual[others[lag]]);
        status = other ? 0 : -1;
        for (int i = 0; i < survey->blocks && other; i++) {
            const int start = nlsar_spread(i, survey->blocks, windows->width - width);
            survey->ratios[lag][sample * survey->blocks + i] =
                nlsar_ratio_measure(own->planes[0] + start, other->planes[0] + start,
                                    windows->width, width, windows->height);
        }
        nlsar_window_free(other);
    }
    nlsar_window_free(own);
    return status;
}

static double find_drift(const struct change_survey *survey, size_t count, float *quotients)
{
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        const double near = nlsar_moments_roughness(&survey->ratios[NEAR][i]),
                     far = nlsar_moments_roughness(&survey->ratios[FAR][i]);
        if (near > 0 && far > 0)
            quotients[used++] = (float)(near / far);
    }
    const double drift = used > 0 ? 1 - nlsar_quantile(quotients, used, 0.5) : 0;
    return drift < LEAST_DRIFT || survey->usual_count < FEWEST_FOR_DRIFT ? 0
                                                                         : fmin(drift, MOST_DRIFT);
}

static void settle_stack(struct nlsar_statistics *statistics, const struct change_survey *survey,
                         size_t count, double drift, bool keeps_speckle)
{
    const struct nlsar_dates *dates = survey->dates;
    int area = 0;
    for (size_t i = 0; i < count; i++)
        area += survey->ratios[NEAR][i].count;
    const struct nlsar_speckle speckle = nlsar_ratios_speckle(survey->ratios[NEAR], count);
    struct nlsar_statistics found = { 0 };
    for (int date = 0; date < (dates->are_bands ? dates->count : 1) && found.area == 0; date++)
        found = statistics[nlsar_date_layer(dates, date, survey->stack)];
    /* The looks of single dates come from the smoothest blocks, and so from the smoothest date. */
    const bool is_contradicted = found.area > 0 && !found.is_unsure &&
                                 found.speckle.looks > MOST_EXCESS * speckle.looks &&
                                 survey->smoothest * MOST_EXCESS > 1;
    /* The ratios of coherent dates hide part of their speckle. */
    const bool has_one_look = found.area > 0 && !found.is_unsure && found.has_gamma_skew &&
                              found.speckle.looks < LEAST_MULTILOOK;
    if (speckle.looks > 0 && !keeps_speckle && !is_contradicted)
        found = (struct nlsar_statistics){ .speckle = speckle, .area = area };
    if (has_one_look)
        found.speckle.looks = 1;
    for (int date = 0; date < (dates->are_bands ? dates->count : 1); date++) {
        struct nlsar_statistics *own = &statistics[nlsar_date_layer(dates, date, survey->stack)];
        own->speckle = found.speckle;
        own->area = found.area;
        own->is_unsure = found.is_unsure;
        own->drift = drift;
    }
}

/* A ratio needs two dates, so unusual ones count if there are no others. */
static void choose_dates(struct change_survey *survey, const float *strengths)
{
    survey->smoothest = 1;
    survey->usual_count = 0;
    for (int date = 0; date < survey->dates->count; date++) {
        survey->smoothest = fminf(survey->smoothest, strengths[date]);
        if (fmaxf(strengths[date], 1 / strengths[date]) < MOST_EXCESS)
            survey->usual[survey->usual_count++] = date;
    }
    if (survey->usual_count < 2)
        for (survey->usual_count = 0; survey->usual_count < survey->dates->count;
             survey->usual_count++)
            survey->usual[survey->usual_count] = survey->usual_count;
}

int nlsar_survey_changes(struct nlsar_statistics *statistics, const struct nlsar_scene *scene,
                         const struct nlsar_contents *contents, const struct nlsar_dates *dates,
                         const float *strengths, bool keeps_speckle)
{
    const struct region all = { 0, 0, scene->width, scene->height };
    struct change_survey survey = { .windows =
                                        nlsar_windows_plan(scene, contents, all, FEW_WINDOWS),
                                    .statistics = statistics,
                                    .dates = dates };
    survey.windows.count = survey.windows.across * survey.windows.down;
    survey.blocks = DIV_UP(survey.windows.width, BLOCK_SIDE);
    const size_t count = (size_t)FEW_WINDOWS * survey.blocks;
    struct nlsar_moments *ratios = allocate(scene->name, LAGS * count, sizeof *ratios);
    float *quotients = ratios ? allocate(scene->name, count, sizeof *quotients) : NULL;
    survey.usual = quotients ? allocate(scene->name, dates->count, sizeof(int)) : NULL;
    int status = survey.usual ? 0 : -1;
    for (; status == 0 && survey.stack < dates->stack_count; survey.stack++) {
        choose_dates(&survey, strengths + (size_t)survey.stack * dates->count);
        survey.ratios[NEAR] = ratios;
        survey.ratios[FAR] = ratios + count;
        status = parallel_for(FEW_WINDOWS, survey.windows.threads, measure_sample, &survey);
        if (status == 0)
            settle_stack(statistics, &survey, count, find_drift(&survey, count, quotients),
                         keeps_speckle);
    }
    free(survey.usual);
    free(quotients);
    free(ratios);
    return status;
}
