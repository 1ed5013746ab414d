/* presets.h: the parameters of a picture, from a preset and a quality. */
#ifndef FRACTAL_PRESETS_H
#define FRACTAL_PRESETS_H

#include "fractal-encode/format/syntax.h"
#include "fractal-encode/kernels/analysis.h"
#include "tiling/context.h"

enum frac_picture_type { TYPE_STILL, TYPE_KEY, TYPE_PREDICTED };

/* The step of the residual halves with each QUALITY_OCTAVE. */
#define QUALITY_OCTAVE (100 / 9.0)

struct frac_picture_params {
    struct frac_picture_header header;
    struct domain_effort effort;
    struct rd_params rd;
    struct motion_effort motion;
    int tolerance; /* of the paper's test for a changed block */
};

/* `quality` is from 0 to 100. Only the steps and `rd` depend on it. `unit` is 0 at a depth of 8. At
 * 16 it is above 0, and multiplies the steps. */
struct frac_picture_params frac_picture_params(enum preset preset, enum frac_picture_type type,
                                               double quality, double unit);

#endif
