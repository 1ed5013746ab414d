/* quantiser.h: the levels that lossy compression keeps. */
#ifndef B3D_QUANTISER_H
#define B3D_QUANTISER_H

#include "b3d-compress/format/model.h"

double b3d_camera_deviation(const struct b3d_camera *camera, double value);

/* The most that `value` may change: step / 2 * deviation + gain * step^2 / 16 + 0.5. */
double b3d_quantiser_bound(const struct b3d_camera *camera, double step, double value);

struct quantiser {
    struct b3d_camera camera;
    double step;
    enum sample_type type; /* 8- or 16-bit integers */
    double nodata;         /* INFINITY for none */

    /* Set by b3d_quantiser_choose_levels(). */
    struct b3d_levels levels;
    uint16_t limits[VALUES];
    bool changes_values;
};

/* Chooses levels for an image that has counts[v] samples of the type's v-th value; they serve no
 * other. Every sample keeps the bound, and their mean is kept as nearly as the bound allows. Zero,
 * the type's ends, nodata and the greatest other value are restored exactly, and nothing else
 * becomes one of them. */
int b3d_quantiser_choose_levels(struct quantiser *quantiser, const uint64_t counts[VALUES],
                                const char *name);

/* Chooses the levels of the type's values `least` to `most`. No image has a say in them, and each
 * is its own level, so samples lose nothing more when they are coded again among others. Returns
 * whether they keep the bound. */
bool b3d_quantiser_fix_levels(struct quantiser *quantiser, int least, int most);

#endif
