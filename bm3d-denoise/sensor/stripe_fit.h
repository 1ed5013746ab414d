/* stripe_fit.h: the offset of each line of a page, from the steps between neighbouring lines. */
#ifndef CLPIX_BM3D_STRIPE_FIT_H
#define CLPIX_BM3D_STRIPE_FIT_H

/* `steps` and the `variances` of their noise have lines - 1 entries, NaN where they are unknown.
 * The offsets are multiplied by `unit`, and add up to 0. They start as 0, and stay so if too few
 * steps are known. `name` is for messages. */
int bm3d_fit_stripes(float *offsets, int lines, const float *steps, const float *variances,
                     double unit, const char *name);

#endif
