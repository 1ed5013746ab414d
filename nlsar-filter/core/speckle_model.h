/* speckle_model.h: the speckle that each layer is filtered for, and its form in JSON. */
#ifndef CLPIX_NLSAR_SPECKLE_MODEL_H
#define CLPIX_NLSAR_SPECKLE_MODEL_H

#include "survey.h"

struct speckle_model {
    int count;
    struct speckle layers[MOST_BANDS];
    int areas[MOST_BANDS]; /* the pixels that each was measured on */
};

int speckle_model_load(struct speckle_model *model, const char *path);

/* `saved` has a count of 0 without --model. */
int speckle_model_choose(struct speckle_model *model, const struct speckle_model *saved,
                         const char *name, const struct contents *contents,
                         const struct findings *findings, double looks);

json_t *speckle_model_json(const struct speckle_model *model);

#endif
