/* layer.h: a page or a plane of video, and what it is to become. */
#ifndef CLPIX_SR_LAYER_H
#define CLPIX_SR_LAYER_H

#include "filter.h"
#include "image.h"

struct layer {
    struct page from, to;
    struct axis axes[2];
    bool is_colour;             /* the first three channels share the detail of their luma */
    bool is_chroma;             /* of video; like alpha, it is only interpolated */
    float ceiling;              /* of the values, if it is below that of their type */
    size_t start, result_start; /* in the job's buffers, in samples */
    int tile_width, tile_height;
};

#endif
