/* model_json.h: the speckle model as --estimate prints it and --model reads it. */
#ifndef CLPIX_NLSAR_MODEL_JSON_H
#define CLPIX_NLSAR_MODEL_JSON_H

#include "nlsar-filter/core/analysis.h"

#include <jansson.h>

int nlsar_model_load(struct nlsar_speckle_model *model, const char *path);
json_t *nlsar_model_json(const struct nlsar_speckle_model *model);

#endif
