/* params.h: the method's parameters and presets, and the sizes that it can make. */
#ifndef CLPIX_SR_PARAMS_H
#define CLPIX_SR_PARAMS_H

#include "image/image.h"
#include "tiling/context.h"

/* A match's key holds a byte of each coordinate, so a window must be at most 256 wide. Its
 * candidates must also fit 32 KiB of local memory. */
enum { SR_LARGEST_SCALE = 8, SR_LARGEST_RADIUS = 100, SR_LARGEST_TEMPORAL = 7 };

/* One search, and the regression on its matches; see weigh.cl. */
struct sr_pass {
    /* In pixels of the plane that is searched. The last of several steps has half of all the pixels
     * and gains least from a wide search, so it has a radius of its own. */
    int radius, last_radius;
    int match_count;  /* 1 or 4; for grouping, 16 */
    int search_words; /* of each patch's code that are compared: 2 or 3 */
    float ridge, mismatch_ridge, gain;
};

struct sr_params {
    bool is_paper;
    int temporal; /* frames each way whose samples are fused */
    double step;  /* the largest ratio of one step */
    /* A step of ratio r finds its low frequencies with a tent that is r^blur_power pixels wide. The
     * paper's preset takes a cubic. */
    double blur_power;
    struct sr_pass transfer;   /* of high frequencies, from the step before */
    struct sr_pass refinement; /* among the patches of the step itself; zeros for none */
    /* For low_rank.cl, whose windows fit 32 KiB of local memory up to a radius of 20. */
    struct sr_pass grouping;
    int rounds, last_rounds; /* after each step but the last, and after that one */
};

/* By enum preset. */
extern const struct sr_params sr_presets[];

/* How many steps lead to `scale`, and the scale after one of them. */
int sr_step_count(const struct sr_params *params, double scale);
double sr_step_scale(const struct sr_params *params, double scale, int step, int count);

/* Gives the page a new size, or says why it cannot be enlarged to that. `name` is for messages. */
int sr_resize_page(struct page *page, int width, int height, const char *name);

#endif
