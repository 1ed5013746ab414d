/* page_noise.h: whether one channel of one page has noise, and how much. */
#ifndef B3D_PAGE_NOISE_H
#define B3D_PAGE_NOISE_H

#include "base/bytes.h"
#include "noise/noise.h"

/* Whatever the camera. Only a noisy plane is quantised. */
enum plane_kind { PLANE_NOISELESS, PLANE_FEW_VALUES, PLANE_FLAT_AREAS, PLANE_NOISY };

struct page_noise {
    enum plane_kind kind; /* noiseless too where the page is too small to tell */
    float relative;       /* if noisy, an upper bound on its deviation over the camera's */
};

/* Fills in one entry for each sample of a page with 8- or 16-bit integers, but not for alpha.
 * Each is noiseless or noisy; drawing.h finds the other kinds. */
int b3d_page_noise_measure(struct page_noise *samples, struct reader *reader,
                           const struct noise_model *model, size_t index, struct bytes *scratch);

#endif
