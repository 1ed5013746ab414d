/* placement.h: where an image lies on the map, and whether two images lie alike. */
#ifndef CLPIX_NLSAR_PLACEMENT_H
#define CLPIX_NLSAR_PLACEMENT_H

#include "image/reader.h"

/* Fails if the two, of one size, are known to differ in their grid or their CRS. Each path is where
 * to look for sidecars. */
int nlsar_placement_compare(struct reader *first, const char *first_path, struct reader *other,
                            const char *other_path);

#endif
