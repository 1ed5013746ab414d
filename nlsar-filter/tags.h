/* tags.h: where a product's metadata differs from its input's: band names and nodata. */
#ifndef CLPIX_NLSAR_TAGS_H
#define CLPIX_NLSAR_TAGS_H

#include "products.h"

/* A writer's `revise`, with a struct product as its context. */
int tags_revise(void *context, const struct page *page, struct metadata *metadata);

#endif
