/* products.h: the images that the filter can make of a scene. */
#ifndef CLPIX_NLSAR_PRODUCTS_H
#define CLPIX_NLSAR_PRODUCTS_H

#include "analysis.h"
#include "image/writer.h"

/* The results come first. Where the layout is kept, or layers have one channel, result i is of
 * source i, and each source that holds radar data may have one. Otherwise there is one. */
enum { PRODUCT_LOOKS = MOST_ELEMENTS, PRODUCT_COHERENCE, PRODUCT_QUICKLOOK, MOST_PRODUCTS };

/* What the product's writer is to take: one page of a quicklook, and the scene's count of the
 * others. The result of a detected image may be given any other real type. */
struct page nlsar_product_page(const struct nlsar_analysis *analysis, int product);

/* The product has every step-th pixel of the scene. */
int nlsar_product_step(const struct nlsar_scene *scene, int product);

/* Where a result has other channels than its input: the plane that `channel` takes. */
int nlsar_result_plane(const struct nlsar_contents *contents, int channel);

#endif
