/* presets.h: what a preset and a quality ask of the encoder. */
#ifndef FRACTAL_PRESETS_H
#define FRACTAL_PRESETS_H

#include "fractal-encode/format/syntax.h"

#include "cli/tool.h"
#include "fractal-encode/kernels/analysis.h"

enum picture_role { ROLE_STILL, ROLE_KEY, ROLE_PREDICTED };

/* The step of the residual halves with each QUALITY_OCTAVE. */
#define QUALITY_OCTAVE (100 / 9.0)

struct recipe {
    struct picture_head head;
    struct effort effort;
    struct prices prices;
    struct motion_effort motion;
    int tolerance; /* of the paper's test for a changed block */
};

/* `quality` is from 0 to 100. Only the steps and prices depend on it. */
struct recipe recipe_for(enum preset preset, enum picture_role role, double quality);

#endif
