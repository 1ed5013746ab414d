/* model_json.c: the speckle model as --estimate prints it and --model reads it. */
#include "model_json.h"

#include "base/report.h"
#include "noise/model_file.h"

#include <limits.h>
#include <math.h>

int nlsar_model_load(struct nlsar_speckle_model *model, const char *path)
{
    json_t *root = model_file_load(path);
    if (!root)
        return -1;
    const json_t *layers = json_object_get(root, "speckle");
    *model = (struct nlsar_speckle_model){ .count = (int)json_array_size(layers) };
    bool is_valid = model->count > 0 && model->count <= MOST_LAYERS;
    for (int i = 0; i < model->count && is_valid; i++) {
        struct nlsar_speckle *speckle = &model->layers[i];
        double *correlation = speckle->correlation, area = 0;
        is_valid = json_unpack(json_array_get(layers, (size_t)i), "{s:F,s:[FF!],s?F,s?F,s?F}",
                               "looks", &speckle->looks, "correlation", correlation,
                               correlation + 1, "pixels", &area, "noise_floor",
                               &model->noise_floors[i], "drift", &model->drifts[i]) == 0 &&
                   model->drifts[i] >= 0 && model->drifts[i] < 1 && model->noise_floors[i] >= 0 &&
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

json_t *nlsar_model_json(const struct nlsar_speckle_model *model)
{
    json_t *layers = json_array();
    for (int i = 0; i < model->count; i++) {
        const struct nlsar_speckle *speckle = &model->layers[i];
        json_array_append_new(layers,
                              json_pack("{s:f,s:[ff],s:i}", "looks", speckle->looks, "correlation",
                                        speckle->correlation[0], speckle->correlation[1], "pixels",
                                        model->areas[i]));
        if (model->noise_floors[i] > 0)
            json_object_set_new(json_array_get(layers, (size_t)i), "noise_floor",
                                json_real(model->noise_floors[i]));
        if (model->drifts[i] > 0)
            json_object_set_new(json_array_get(layers, (size_t)i), "drift",
                                json_real(model->drifts[i]));
    }
    return json_pack("{s:o}", "speckle", layers);
}
