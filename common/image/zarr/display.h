/* display.h: the colours and windows of the channels of an image that was no store before. */
#ifndef CLPIX_ZARR_DISPLAY_H
#define CLPIX_ZARR_DISPLAY_H

#include "image/metadata/metadata.h"
#include "pyramid.h"

/* For each Image of OME-XML in the metadata, a list with each Channel's 0xRRGGBB, or -1. NULL if
 * there is none. */
json_t *zarr_display_list_colours(const struct metadata *metadata);

/* Takes the colours from such a list, from an RGB page or from ImageJ's lookup tables, and the
 * windows from ImageJ or else from the smallest level, which is stored. If the source says nothing
 * of its channels, neither does the image, and viewers choose. */
int zarr_display_set(struct zarr_pyramid *pyramid, const struct page *page,
                     const struct metadata *metadata, const json_t *colours, size_t memory);

#endif
