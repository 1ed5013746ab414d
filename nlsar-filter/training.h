/* training.h: tables of weights, from how unlike patches of pure speckle are. */
#ifndef CLPIX_NLSAR_TRAINING_H
#define CLPIX_NLSAR_TRAINING_H

#include "tile.h"

/* The weight of a distance that `fraction` of those between patches of pure speckle lie below. */
double training_weight(double fraction, const float falloffs[2]);

/* The method with tables for this speckle, trained now unless the scratch still has them. It stays
 * valid until the next call. */
const struct recipe *recipe_get(struct queue *queue, struct scratch *scratch,
                                const struct method *method, const struct speckle *speckle);

#endif
