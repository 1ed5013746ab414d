/* presets.h: what each --preset asks of the encoder. */
#ifndef B3D_PRESETS_H
#define B3D_PRESETS_H

#include "encoder.h"
#include "tiling/context.h"

const struct b3d_effort *b3d_preset_effort(enum preset preset);
struct b3d_method b3d_coding_method(enum preset preset, int coder);

#endif
