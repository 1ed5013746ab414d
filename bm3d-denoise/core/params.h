/* params.h: what the user asks for. */
#ifndef CLPIX_BM3D_PARAMS_H
#define CLPIX_BM3D_PARAMS_H

#include "cli/tool.h"

enum axis { AXIS_Z, AXIS_T, AXIS_EITHER };

enum channel_mode { CHANNELS_JOINT, CHANNELS_SEPARATE, CHANNELS_BY_CONTENT };

struct request {
    enum preset preset;
    double sigma; /* NAN with a camera model */
    double strength;
    int radius; /* frames each way */
    enum axis axis;
    enum channel_mode channel_mode;
    int step, window, group, steps; /* 0 for the preset's */
};

#endif
