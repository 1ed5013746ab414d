/* lossy.h: from the options and an input to the levels of each of its channels. */
#ifndef B3D_LOSSY_H
#define B3D_LOSSY_H

#include "b3d-compress/core/source.h"
#include "noise/camera.h"

struct lossy;

/* Refuses what `step` cannot safely apply to. Records step and cameras in the source's header. */
struct lossy *b3d_lossy_new(struct b3d_source *source, double step,
                            const struct camera_options *options);
void b3d_lossy_free(struct lossy *lossy);

const struct noise_model *b3d_lossy_model(const struct lossy *lossy);

/* NULL for alpha, for a plane with no noise, and for a NULL `lossy`: those are coded exactly. */
const struct b3d_levels *b3d_lossy_levels(const struct lossy *lossy, size_t page, int channel);

#endif
