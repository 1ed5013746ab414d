/* analysis.c: what a scene holds, and the speckle that each layer is filtered for. */
#include "analysis.h"

#include "base/report.h"
#include "nlsar-filter/survey/phases.h"

#include <math.h>

#define LEAST_CORRELATION 0.05 /* less is the texture of the scene, or chance */
#define LEAST_MULTILOOK 1.1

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
    bool is_assumed = false;
    for (int i = 0; i < model->count; i++) {
        if (!saved) {
            model->layers[i] = rounded(statistics[i].speckle);
            model->areas[i] = statistics[i].area;
            is_assumed |= statistics[i].area == 0 && statistics[i].has_data;
        }
        if (looks > 0)
            model->layers[i].looks = looks;
    }
    if (is_assumed && looks == 0)
        return fail(name, "found no homogeneous area to measure the speckle in; give --looks L, or "
                          "--train X,Y,W,H");
    if (is_assumed)
        warn_user(name,
                  "found no homogeneous area, so it trains on simulated white speckle; --train or "
                  "--model would allow for correlation");
    return 0;
}

int nlsar_analyse(struct nlsar_analysis *analysis, const struct nlsar_scene *scene,
                  const struct nlsar_parameters *parameters)
{
    analysis->scene = scene;
    analysis->parameters = parameters;
    if (nlsar_contents_find(&analysis->contents, scene, parameters) ||
        nlsar_survey_phases(analysis) ||
        (!analysis->contents.is_formed &&
         nlsar_survey_scene(analysis->statistics, scene, &analysis->contents, parameters->train)))
        return -1;
    return choose_model(analysis);
}
