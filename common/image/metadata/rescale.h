/* rescale.h: metadata for a page whose pixels have changed size within the same outline. */
#ifndef CLPIX_RESCALE_H
#define CLPIX_RESCALE_H

#include "metadata.h"

/* The page's width and height, before and after. */
struct rescaling {
    int from[2], to[2];
    bool is_rgb;
};

static inline double rescaling_factor(const struct rescaling *rescaling, int axis)
{
    return (double)rescaling->to[axis] / rescaling->from[axis];
}

/* All but OME-XML, which the TIFF writer rewrites. What is measured in pixels and cannot be
 * rescaled is dropped, and named in `dropped`, which is otherwise left as it is. `name` is for
 * messages. */
int metadata_rescale(const char *name, struct metadata *metadata, const struct rescaling *rescaling,
                     const char **dropped);

/* The part of that which concerns EXIF and PNG chunks. */
int metadata_rescale_photo(const char *name, struct metadata *metadata,
                           const struct rescaling *rescaling);

#endif
