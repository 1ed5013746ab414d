/* safe.h: a Sentinel-1 product of level 1, which is a folder such as
 *
 *   NAME.SAFE/manifest.safe
 *             measurement/s1b-iw-grd-vv-....tiff
 *             annotation/s1b-iw-grd-vv-....xml
 */
#ifndef CLPIX_SAFE_H
#define CLPIX_SAFE_H

#include "image/metadata/metadata.h"

#define SAFE_MANIFEST "manifest.safe"
#define SAFE_MEASUREMENTS "measurement"

struct safe_measurement {
    struct gdal_band band;
};

bool safe_is_product(const char *folder);

/* Whether the image at `path` is a measurement of such a folder, with the samples of its kind. */
bool safe_recognises(const char *path, const struct page *page,
                     struct safe_measurement *measurement);

/* Gives a measurement that has no place on the map the tie points of its annotation. */
int safe_place(const char *path, const struct page *page, struct metadata *metadata);

#endif
