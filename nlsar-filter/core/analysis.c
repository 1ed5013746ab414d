/* analysis.c: what a scene holds, and the speckle that each layer is filtered for. */
#include "analysis.h"

#include "base/report.h"
#include "base/util.h"
#include "nlsar-filter/survey/phases.h"
#include "nlsar-filter/temporal/changes.h"
#include "nlsar-filter/temporal/likeness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LEAST_CORRELATION 0.05 /* less is the texture of the scene, or chance */
#define LOOKS_SPREAD 10        /* among the radar bands of a scene */
#define MOST_USUAL_LOOKS 100

/* Rounded to what the measurement can tell, so that like scenes share their tables. */
static struct nlsar_speckle rounded(struct nlsar_speckle measured)
{
    struct nlsar_speckle speckle = { 1, { 0, 0 } };
    const double looks = fmin(measured.looks, MOST_LOOKS);
    if (looks >= LEAST_MULTILOOK)
        speckle.looks = looks < 10 ? round(looks * 10) / 10 : round(looks);
    for (int axis = 0; axis < 2; axis++)
        if (measured.correlation[axis] >= LEAST_CORRELATION)
            speckle.correlation[axis] =
                fmin(round(measured.correlation[axis] * 50) / 50, MOST_CORRELATION);
    return speckle;
}

/* So that a model that is printed and read again is the same. */
static double to_three_digits(double value)
{
    char text[32];
    snprintf(text, sizeof text, "%.2e", value);
    return strtod(text, NULL);
}

/* The bands of one product have like speckle. One with none, or far less, is an angle, a mask or
 * the like. */
static void copy_smooth_bands(struct nlsar_analysis *analysis)
{
    struct nlsar_contents *contents = &analysis->contents;
    struct nlsar_statistics *statistics = analysis->statistics;
    double fewest_looks = INFINITY;
    for (int i = 0; i < contents->layer_count; i++)
        if (statistics[i].has_data && !statistics[i].is_smooth)
            fewest_looks =
                fmin(fewest_looks, statistics[i].area ? statistics[i].speckle.looks : MOST_LOOKS);
    for (int i = 0; i < contents->layer_count && isfinite(fewest_looks);) {
        const bool is_blank = !statistics[i].has_data && contents->forms[i] == FORM_UNKNOWN;
        const bool has_little =
            statistics[i].area > 0 && statistics[i].verdicts[0] == SAMPLES_FIT &&
            statistics[i].speckle.looks > fmax(LOOKS_SPREAD * fewest_looks, MOST_USUAL_LOOKS);
        if (!statistics[i].is_smooth && !is_blank && !has_little) {
            i++;
            continue;
        }
        const struct nlsar_channel *band = nlsar_layer_band(contents, i, 0);
        warn_user(
            nlsar_channel_file(analysis->scene, band),
            "band %d has no speckle, so it is copied as it is; name it \"other\" with --bands "
            "to say so",
            band->index + 1);
        nlsar_contents_copy_layer(contents, i);
        memmove(statistics + i, statistics + i + 1,
                (size_t)(contents->layer_count - i) * sizeof *statistics);
    }
}

static int check_units(const struct nlsar_analysis *analysis)
{
    static const char *const faults[] = {
        [NOT_DECIBELS] = "cannot be in decibels; give --input intensity or --input amplitude",
        [LIKE_DECIBELS] = "cannot be linear, and seems to be in decibels; give --input db",
        [NEGATIVE_SAMPLES] = "has negative samples that its unit rules out; give --input db if it "
                             "is in decibels, or --nodata V if they mark gaps"
    };
    const struct nlsar_contents *contents = &analysis->contents;
    for (int layer = 0; layer < contents->layer_count; layer++)
        for (int channel = 0; channel < contents->channels; channel++) {
            const char *fault = faults[analysis->statistics[layer].verdicts[channel]];
            if (!fault && contents->forms[layer] != FORM_UNKNOWN)
                continue;
            const struct nlsar_channel *band = nlsar_layer_band(contents, layer, channel);
            if (contents->forms[layer] == FORM_UNKNOWN)
                return nlsar_fail_unnamed(analysis->scene, band);
            return fail(nlsar_channel_file(analysis->scene, band), "band %d %s%s%s",
                        band->index + 1, fault,
                        contents->layer_count > 1 ? ", or name it \"other\" with --bands" : "",
                        analysis->parameters->temporal ? "; all dates need the same unit" : "");
        }
    return 0;
}

static int report_doubts(const struct nlsar_analysis *analysis, int layer, bool knows_looks)
{
    const struct nlsar_statistics *statistics = &analysis->statistics[layer];
    const char *name = analysis->scene->name;
    const bool is_unknown = statistics->area == 0 && statistics->has_data;
    char band[32] = "";
    if (analysis->contents.layer_count > 1 && !analysis->contents.is_pair)
        snprintf(band, sizeof band, " in band %d",
                 nlsar_layer_band(&analysis->contents, layer, 0)->index + 1);
    if (is_unknown && !knows_looks)
        return fail(name,
                    "found no homogeneous area%s to measure the speckle in; give --looks L, or "
                    "--train X,Y,W,H",
                    band);
    if (is_unknown)
        warn_user(
            name,
            "found no homogeneous area%s, so it trains on simulated white speckle; --train or "
            "--model would allow for correlation",
            band);
    if (statistics->is_unsure && !knows_looks)
        warn_user(name,
                  "cannot tell fine texture from speckle%s, so its %g looks are unsure; "
                  "give --looks L, or --train X,Y,W,H on plain ground",
                  band, analysis->model.layers[layer].looks);
    return 0;
}

static int choose_model(struct nlsar_analysis *analysis)
{
    const char *name = analysis->scene->name;
    const struct nlsar_contents *contents = &analysis->contents;
    const struct nlsar_statistics *statistics = analysis->statistics;
    const struct nlsar_speckle_model *saved = analysis->parameters->model;
    struct nlsar_speckle_model *model = &analysis->model;
    double looks = analysis->parameters->looks;
    if (saved && saved->count != contents->layer_count)
        return fail(
            name,
            "it needs a model of %d layers, and --model has %d; estimate one from a like input",
            contents->layer_count, saved->count);
    *model = saved ? *saved : (struct nlsar_speckle_model){ .count = contents->layer_count };
    if (looks == 0 && contents->forms[0] == FORM_COMPLEX && !saved)
        looks = 1;
    for (int i = 0; i < model->count; i++) {
        if (!saved) {
            model->layers[i] = rounded(statistics[i].speckle);
            model->areas[i] = statistics[i].area;
            model->noise_floors[i] = to_three_digits(statistics[i].noise_floor);
            model->drifts[i] = round(statistics[i].drift * 50) / 50;
            if (report_doubts(analysis, i, looks > 0))
                return -1;
        }
        if (looks > 0)
            model->layers[i].looks = looks;
    }
    return 0;
}

static int survey_intensities(struct nlsar_analysis *analysis)
{
    if (nlsar_survey_scene(analysis->statistics, analysis->scene, &analysis->contents,
                           analysis->parameters->train))
        return -1;
    copy_smooth_bands(analysis);
    return check_units(analysis);
}

static int survey_dates(struct nlsar_analysis *analysis)
{
    const struct nlsar_parameters *parameters = analysis->parameters;
    struct nlsar_dates *dates = &analysis->dates;
    if (nlsar_dates_find(dates, analysis->scene, &analysis->contents))
        return -1;
    if (dates->count == 1) {
        dates->count = 0;
        return 0;
    }
    const struct nlsar_scene *scene = analysis->scene;
    float *strengths = allocate(scene->name, dates->count, dates->stack_count * sizeof(float));
    const bool failed =
        !strengths ||
        nlsar_dates_compare(strengths, analysis->statistics, scene, &analysis->contents, dates) ||
        (!parameters->model &&
         nlsar_survey_changes(analysis->statistics, scene, &analysis->contents, dates, strengths,
                              parameters->train.width > 0));
    free(strengths);
    return failed ? -1 : 0;
}

int nlsar_analyse(struct nlsar_analysis *analysis, const struct nlsar_scene *scene,
                  const struct nlsar_parameters *parameters)
{
    analysis->scene = scene;
    analysis->parameters = parameters;
    analysis->dates.count = 0;
    if (nlsar_contents_find(&analysis->contents, scene, parameters) ||
        nlsar_survey_phases(analysis) ||
        (!analysis->contents.is_formed && survey_intensities(analysis)) ||
        (parameters->temporal && survey_dates(analysis)))
        return -1;
    return choose_model(analysis);
}
