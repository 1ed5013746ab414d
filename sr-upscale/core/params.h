/* params.h: the presets. */
#ifndef CLPIX_SR_PARAMS_H
#define CLPIX_SR_PARAMS_H

#include "cli/tool.h"

/* A key holds a byte of each coordinate, so a window must be at most 256 wide. Its candidates must
 * also fit 32 KiB of local memory. */
enum { LARGEST_SCALE = 8, LARGEST_SEARCH_RADIUS = 100 };

/* One search, and the regression on its matches; see weigh.cl. */
struct pass {
    int radius; /* in pixels of the plane that is searched */
    int kept;   /* 1, 4 or 8 */
    float ridge, mismatch_ridge;
};

struct method {
    bool is_paper;
    double step; /* the largest ratio of one step */
    /* A step of ratio r finds its low frequencies with a cubic that is r^blur_power pixels wide. */
    double blur_power;
    struct pass transfer;   /* of high frequencies, from the step before */
    struct pass refinement; /* among the patches of the step itself; zeros for none */
};

struct method method_of(enum preset preset);

/* How many steps lead to `scale`, and the scale after one of them. */
int method_step_count(const struct method *method, double scale);
double method_step_scale(const struct method *method, double scale, int step, int count);

#endif
