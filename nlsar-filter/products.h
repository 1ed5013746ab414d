/* products.h: the files that one input gives. */
#ifndef CLPIX_NLSAR_PRODUCTS_H
#define CLPIX_NLSAR_PRODUCTS_H

#include "cli/image_task.h"
#include "nlsar-filter/core/contents.h"

enum { MOST_PRODUCTS = MOST_ELEMENTS + 2, LARGEST_QUICKLOOK = 4096 };

struct product {
    struct page page;
    int step;              /* it has every step-th pixel of the scene */
    struct output *output; /* of bare samples */
    struct writer *writer; /* NULL for bare samples */
    bool is_swapped;
    struct image_plan plan;
    const struct products *all;
};

/* Where the layout is kept, result i has the layout of source i. */
struct products {
    const struct scene *scene;
    const struct contents *contents;
    int count;
    struct product items[MOST_PRODUCTS];     /* the results come first */
    const struct product *looks, *quicklook; /* or NULL */
};

/* Where a result has other bands than its input: the plane that `band` takes. */
int product_plane(const struct contents *contents, int band);

/* Close them even if this fails. `findings` goes into the history. */
int products_open(struct products *products, struct task *task, const struct scene *scene,
                  const struct contents *contents, const struct request *request,
                  const char *findings);

/* May change `samples`. */
int product_append(struct product *product, void *samples, int rows);

int products_finish(struct products *products);
void products_close(struct products *products);

#endif
