/* layer.h: a page or a plane of video, and what it is to become. */
#ifndef CLPIX_SR_LAYER_H
#define CLPIX_SR_LAYER_H

#include "filter.h"
#include "image/metadata/metadata.h"
#include "noise/noise.h"
#include "params.h"

struct sr_layer {
    const struct sr_params *params;
    struct page from, to;
    struct sr_axis axes[2];
    bool is_colour;                   /* the first three channels share the detail of their luma */
    bool is_chroma;                   /* of video; like alpha, it is only interpolated */
    float ceiling;                    /* of the values, if it is below that of their type */
    const struct noise_model *camera; /* optional: gives each channel of `page` its own */
    size_t page;
    struct jpeg_coding jpeg;
    size_t start, result_start; /* in the band's buffers, in samples */
    /* With --temporal, the band holds the same rows of more frames, in order. The layer's own has
     * `centre` before it, and each starts `frame_step` samples after the last. */
    int neighbours, centre;
    size_t frame_step;
    int tile_width, tile_height;
    bool is_for_gpu; /* the tiles were chosen for the GPU schedule */
};

static inline bool sr_layer_is_copy(const struct sr_layer *layer)
{
    return layer->axes[0].step == 1 && layer->axes[1].step == 1;
}

/* Premultiplied colour is enlarged divided by its alpha, where the ceiling does not hold. */
static inline float sr_layer_ceiling(const struct sr_layer *layer, int channel)
{
    const struct channel_noise *noise =
        layer->camera ? noise_of(layer->camera, layer->page, channel) : NULL;
    return noise && !layer->from.is_premultiplied ? (float)noise->clip_high : layer->ceiling;
}

/* Whether a sample may be a sentinel: NaN, infinite or nodata. */
static inline bool sr_layer_has_sentinels(const struct sr_layer *layer, int channel)
{
    return channel != layer->from.alpha &&
           (layer->from.has_nodata || !sample_info[layer->from.type].is_integer);
}

/* Whether a pixel may be a hole: a sentinel, masked or transparent. */
static inline bool sr_layer_has_holes(const struct sr_layer *layer, int channel)
{
    const struct page *page = &layer->from;
    return sr_layer_has_sentinels(layer, channel) ||
           (channel != page->alpha && (page->has_mask || page->alpha >= 0));
}

#endif
