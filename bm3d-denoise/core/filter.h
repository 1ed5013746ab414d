/* filter.h: BM3D as a filter for the band driver. */
#ifndef CLPIX_BM3D_FILTER_H
#define CLPIX_BM3D_FILTER_H

#include "plan.h"

/* Appends every page to the writer. */
int bm3d_filter_pages(struct context *context, const struct bm3d_plan *plan, struct reader *reader,
                      struct writer *writer);

#endif
