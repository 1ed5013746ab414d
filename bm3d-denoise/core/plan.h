/* plan.h: what is done to each sample of a page's pixels. */
#ifndef CLPIX_BM3D_PLAN_H
#define CLPIX_BM3D_PLAN_H

#include "method.h"
#include "noise/noise.h"

/* For one sample, or the three of a colour. A method of no passes copies. */
struct treatment {
    int sample, count;
    struct method method;
};

/* A file's noise and what to do about it. */
struct prescription {
    const struct request *request;
    const struct noise_model *noise;
    struct channel *channels; /* one for each of the model's */
};

int prescription_open(struct prescription *prescription, const struct request *request,
                      const struct noise_model *noise);
void prescription_close(struct prescription *prescription);

/* Whether the page's first three samples are filtered together. */
bool prescription_is_joint(const struct prescription *prescription, size_t page);

/* Both arrays have room for every sample of the page's pixels. Returns the number of treatments. */
int prescribe(const struct prescription *prescription, size_t page, struct treatment *treatments,
              struct channel *channels);

#endif
