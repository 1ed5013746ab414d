/* presets.h: the parameters of a picture, from a preset and a quality. */
#ifndef FRACTAL_PRESETS_H
#define FRACTAL_PRESETS_H

#include "fractal-encode/format/syntax.h"
#include "fractal-encode/kernels/analysis.h"
#include "tiling/context.h"

enum frac_picture_type { TYPE_STILL, TYPE_KEY, TYPE_PREDICTED };

/* The pictures between two anchors take the levels after theirs. No picture refers to one of the
 * last level, and each level before it spans twice as many frames. */
enum { LEVEL_KEY, LEVEL_ANCHOR, LEVELS = 6, LONGEST_SPAN = 1 << (LEVELS - 2) };

/* A picture's place in a video; see schedule.h. Zeros make a still picture. */
struct frac_picture_plan {
    enum frac_picture_type type;
    int frame, level;
    int distances[2]; /* to its references, in frames; 0 where it has none */
    int group;        /* frames from one key frame to the next, at most */
    double stillness; /* the share of detail that stays in place over its span, from 0 to 1 */
    bool is_busy;     /* vectors take much of the code, so that a longer search pays */
    struct frac_fade fades[2];
};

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
struct frac_picture_params frac_picture_params(enum preset preset,
                                               const struct frac_picture_plan *plan, double quality,
                                               double unit);

#endif
