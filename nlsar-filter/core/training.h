/* training.h: a method's sweeps, fitted to pure speckle. */
#ifndef CLPIX_NLSAR_TRAINING_H
#define CLPIX_NLSAR_TRAINING_H

#include "tile.h"

/* The method with tables for this speckle, trained now unless the scratch still has them. It stays
 * valid until the next call. */
const struct recipe *recipe_get(struct queue *queue, struct scratch *scratch,
                                const struct method *method, const struct speckle *speckle);

#endif
