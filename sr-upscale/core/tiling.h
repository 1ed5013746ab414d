/* tiling.h: the size of a layer's tiles, and a band's way through the device, tile by tile. */
#ifndef CLPIX_SR_TILING_H
#define CLPIX_SR_TILING_H

#include "image/y4m/y4m.h"
#include "layer.h"
#include "tiling/bands.h"

/* A band of an image has one layer. A frame of video is one band, with a layer for each plane. */
struct sr_worker {
    struct band band;
    struct sr_layer layers[Y4M_MOST_PLANES];
    int layer_count;
    struct y4m_frame frame;
};

/* What images and video share: all but `cut`, `read` and `write`. It takes no state. */
extern const struct band_filter sr_band_filter;

/* Sets the layer's tile size, so that a tile fits the scratch on `device` and a row of tiles fits a
 * band. `name` is for messages. */
int sr_choose_tiles(struct sr_layer *layer, const struct band_budget *budget,
                    const struct device *device, const char *name);

/* Sets the input rows that decide the band's result. */
void sr_find_input_rows(struct band *band, const struct sr_layer *layer);

#endif
