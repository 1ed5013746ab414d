/* quantiser.h: the levels that lossy compression keeps. */
#ifndef B3D_QUANTISER_H
#define B3D_QUANTISER_H

#include "model.h"

double camera_deviation(const struct camera *camera, double value);

/* The most that `value` may change: step / 2 * deviation + gain * step^2 / 16 + 0.5. */
double quantiser_bound(const struct camera *camera, double step, double value);

/* Chooses levels for an 8- or 16-bit integer type. Zero, the type's ends and `nodata` (NAN for
 * none) are restored exactly, and nothing else becomes one of them. Every value is then checked
 * against the bound. */
int quantiser_levels(struct levels *levels, const struct camera *camera, double step,
                     enum sample_type type, double nodata, const char *name);

#endif
