/* filter.h: NL-SAR on a whole scene. A caller adds its readers to a scene, analyses that, opens a
 * writer for each product that it wants, and calls nlsar_filter(). */
#ifndef CLPIX_NLSAR_FILTER_H
#define CLPIX_NLSAR_FILTER_H

#include "products.h"

/* Fills and finishes the writers. Those of products that are not wanted are NULL. */
int nlsar_filter(struct context *context, const struct nlsar_analysis *analysis,
                 struct writer *const writers[MOST_PRODUCTS]);

#endif
