/* histogram.h: how often each value occurs in the planes that have noise. */
#ifndef B3D_HISTOGRAM_H
#define B3D_HISTOGRAM_H

#include "page_noise.h"

/* Reads the listed pages, which share their channels, and fills in noise[page] for each. Adds every
 * sample s that has noise to histograms[s], at its distance from the type's lowest value. Samples
 * may share a histogram. */
int b3d_histograms_count(uint64_t *const *histograms, struct page_noise *const *noise,
                         struct reader *reader, const struct noise_model *model,
                         const size_t *pages, size_t page_count);

#endif
