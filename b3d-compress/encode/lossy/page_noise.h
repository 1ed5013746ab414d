/* page_noise.h: whether one channel of one page has noise, and how much. */
#ifndef B3D_PAGE_NOISE_H
#define B3D_PAGE_NOISE_H

#include "base/bytes.h"
#include "noise/noise.h"

struct page_noise {
    bool is_present; /* whatever the camera; false too where the page is too small to tell */
    float relative;  /* its deviation over the camera's; 0 where too little can be measured */
};

/* Fills in one entry for each sample of a page with 8- or 16-bit integers, but not for alpha. */
int b3d_page_noise_measure(struct page_noise *samples, struct reader *reader,
                           const struct noise_model *model, size_t index, struct bytes *scratch);

#endif
