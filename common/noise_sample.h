/* noise_sample.h: a bounded, repeatable sample of the pages that share a noise model. */
#ifndef CLPIX_NOISE_SAMPLE_H
#define CLPIX_NOISE_SAMPLE_H

#include "reader.h"

enum { PATCH_SIDE = 64 }; /* a row's flags fit a uint64_t */

struct sampled_patch {
    const struct page *page;
    int width, height;
    void *samples; /* as read */
    uint8_t *mask; /* NULL without one */
};

struct noise_sample {
    size_t count;
    struct sampled_patch *patches;
};

/* One channel of a patch, NAN where there is no data. */
struct patch_values {
    int width, height;
    double at[PATCH_SIDE][PATCH_SIDE];
};

/* Reads about `wanted` patches that do not overlap, spread over the listed pages and over their
 * area. The sample must be freed after a failure too. */
int noise_sample_read(struct noise_sample *sample, struct reader *reader, const size_t *pages,
                      size_t page_count, size_t wanted);
void noise_sample_free(struct noise_sample *sample);

void patch_unpack(struct patch_values *values, const struct sampled_patch *patch, int channel,
                  bool zero_is_nodata);

/* Reorders `values` and returns the one that sorting would put at `rank`. None may be NaN. */
double select_rank(double *values, size_t count, size_t rank);

#endif
