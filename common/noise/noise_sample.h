/* noise_sample.h: a bounded, repeatable sample of the pages that share a noise model. */
#ifndef CLPIX_NOISE_SAMPLE_H
#define CLPIX_NOISE_SAMPLE_H

#include "image/reader.h"

enum { PATCH_SIDE = 64 }; /* a row's flags fit a uint64_t */

struct sampled_patch {
    const struct page *page;
    int x, y, width, height;
    void *samples;                        /* as read */
    uint8_t *mask;                        /* NULL without one */
    const struct sampled_patch *previous; /* the same region of the page before, or NULL */
};

struct noise_sample {
    size_t count;
    struct sampled_patch *patches;
};

/* One channel of a patch, NAN where there is no data and beyond its width. */
struct patch_values {
    int width, height;
    double at[PATCH_SIDE][PATCH_SIDE];
};

/* Reads about `wanted` patches that do not overlap, spread over the listed pages and over their
 * area. Pages are taken in pairs of neighbours. The sample must be freed after a failure too. */
int noise_sample_read(struct noise_sample *sample, struct reader *reader, const size_t *pages,
                      size_t page_count, size_t wanted);
void noise_sample_free(struct noise_sample *sample);

void noise_patch_unpack(struct patch_values *values, const struct sampled_patch *patch, int channel,
                        bool zero_is_nodata);

#endif
