/* placement.h: whether two images lie alike on the map. */
#ifndef CLPIX_NLSAR_PLACEMENT_H
#define CLPIX_NLSAR_PLACEMENT_H

#include "image/reader.h"

/* Whether it has a grid or tie points. */
bool nlsar_is_placed(struct reader *reader);

/* Fails if the two, of one size, are known to differ in their grid or their CRS. Other tie
 * points give a warning, or with `is_strict` a failure. */
int nlsar_placement_compare(struct reader *first, struct reader *other, bool is_strict);

#endif
