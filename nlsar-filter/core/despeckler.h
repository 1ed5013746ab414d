/* despeckler.h: a scene through the devices, in strips that are read and written meanwhile. */
#ifndef CLPIX_NLSAR_DESPECKLER_H
#define CLPIX_NLSAR_DESPECKLER_H

#include "layers.h"

/* Fills and finishes the products. */
int despeckle(struct task *task, struct scene *scene, struct products *products,
              const struct layer *layers);

#endif
