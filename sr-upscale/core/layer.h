/* layer.h: a page or a plane of video, and what it is to become. */
#ifndef CLPIX_SR_LAYER_H
#define CLPIX_SR_LAYER_H

#include "filter.h"
#include "image/image.h"

struct layer {
    struct page from, to;
    struct axis axes[2];
    bool is_colour;             /* the first three channels share the detail of their luma */
    bool is_chroma;             /* of video; like alpha, it is only interpolated */
    float ceiling;              /* of the values, if it is below that of their type */
    size_t start, result_start; /* in the job's buffers, in samples */
    int tile_width, tile_height;
};

static inline bool layer_is_copy(const struct layer *layer)
{
    return layer->axes[0].step == 1 && layer->axes[1].step == 1;
}

/* Whether a sample may be NaN or nodata. */
static inline bool layer_has_markers(const struct layer *layer, int channel)
{
    return channel != layer->from.alpha &&
           (layer->from.has_nodata || !sample_info[layer->from.type].is_integer);
}

/* Whether a pixel may be that, masked or transparent. */
static inline bool layer_has_holes(const struct layer *layer, int channel)
{
    const struct page *page = &layer->from;
    return layer_has_markers(layer, channel) ||
           (channel != page->alpha && (page->has_mask || page->alpha >= 0));
}

#endif
