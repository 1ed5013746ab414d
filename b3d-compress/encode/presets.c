/* presets.c: what each --preset asks of the encoder. */
#include "presets.h"

static const struct b3d_effort efforts[] = {
    [PRESET_FAST] = { 0, { 128, 192, 1 }, 1, 512, 4, 1 },
    [PRESET_DEFAULT] = { 1, { 256, 768, 2 }, 1, 512, 9, 4 },
    [PRESET_BEST] = { 2, { 3072, 3072, 4 }, 0, 8192, 12, 9 },
    [PRESET_PAPER] = { 0, { 0, 0, 0 }, 0, 512, 6, 6 },
};

const struct b3d_effort *b3d_preset_effort(enum preset preset)
{
    return &efforts[preset];
}

struct b3d_method b3d_coding_method(enum preset preset, int coder)
{
    return (struct b3d_method){ preset == PRESET_PAPER ? CODER_PAPER : coder,
                                efforts[preset].reach };
}
