/* speckle_model.c: the speckle that each layer is filtered for, and its form in JSON. */
#include "speckle_model.h"

#include "base/util.h"
#include "noise/model_file.h"

#include <limits.h>
#include <math.h>

#define LEAST_CORRELATION 0.05 /* less is the texture of the scene, or chance */
#define LEAST_MULTILOOK 1.1

int speckle_model_load(struct speckle_model *model, const char *path)
{
    json_t *root = model_file_load(path);
    if (!root)
        return -1;
    const json_t *layers = json_object_get(root, "speckle");
    *model = (struct speckle_model){ .count = (int)json_array_size(layers) };
    bool is_valid = model->count > 0 && model->count <= MOST_BANDS;
    for (int i = 0; i < model->count && is_valid; i++) {
        struct speckle *speckle = &model->layers[i];
        double *correlation = speckle->correlation, area = 0;
        is_valid = json_unpack(json_array_get(layers, (size_t)i), "{s:F,s:[FF!],s?F}", "looks",
                               &speckle->looks, "correlation", correlation, correlation + 1,
                               "pixels", &area) == 0 &&
                   speckle->looks >= 1 && speckle->looks <= MOST_LOOKS &&
                   fmin(correlation[0], correlation[1]) >= 0 &&
                   fmax(correlation[0], correlation[1]) <= MOST_CORRELATION;
        model->areas[i] = (int)fmin(fmax(area, 0), INT_MAX);
    }
    json_decref(root);
    return is_valid
               ? 0
               : fail(path,
                      "is not one speckle model with looks from 1 to %g and correlations from 0 "
                      "to %g; write it with --estimate for one input",
                      MOST_LOOKS, MOST_CORRELATION);
}

/* Rounded to what the measurement can tell, so that like scenes share their tables. */
static struct speckle rounded(struct speckle measured)
{
    struct speckle speckle = { 1, { 0, 0 } };
    const double looks = fmin(measured.looks, MOST_LOOKS);
    if (looks >= LEAST_MULTILOOK)
        speckle.looks = looks < 10 ? round(looks * 10) / 10 : round(looks);
    for (int axis = 0; axis < 2; axis++)
        if (measured.correlation[axis] >= LEAST_CORRELATION)
            speckle.correlation[axis] =
                fmin(round(measured.correlation[axis] * 50) / 50, MOST_CORRELATION);
    return speckle;
}

int speckle_model_choose(struct speckle_model *model, const struct speckle_model *saved,
                         const char *name, const struct contents *contents,
                         const struct findings *findings, double looks)
{
    if (saved->count > 0 && saved->count != contents->layer_count)
        return fail(
            name,
            "it needs a model of %d layers, and --model has %d; estimate one from a like input",
            contents->layer_count, saved->count);
    *model = *saved;
    model->count = contents->layer_count;
    if (looks == 0 && contents->forms[0] == FORM_COMPLEX && saved->count == 0)
        looks = 1;
    bool is_assumed = false;
    for (int i = 0; i < model->count; i++) {
        if (saved->count == 0) {
            model->layers[i] = rounded(findings[i].speckle);
            model->areas[i] = findings[i].area;
            is_assumed |= findings[i].area == 0 && findings[i].has_data;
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

json_t *speckle_model_json(const struct speckle_model *model)
{
    json_t *layers = json_array();
    for (int i = 0; i < model->count; i++) {
        const struct speckle *speckle = &model->layers[i];
        json_array_append_new(layers,
                              json_pack("{s:f,s:[ff],s:i}", "looks", speckle->looks, "correlation",
                                        speckle->correlation[0], speckle->correlation[1], "pixels",
                                        model->areas[i]));
    }
    return json_pack("{s:o}", "speckle", layers);
}
