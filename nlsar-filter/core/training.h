/* training.h: a method's sweeps, fitted to pure speckle. */
#ifndef CLPIX_NLSAR_TRAINING_H
#define CLPIX_NLSAR_TRAINING_H

#include "tile.h"

/* The method with tables for this speckle, trained now unless the scratch still has them. It stays
 * valid until the next call. */
const struct nlsar_trained_method *nlsar_train(struct queue *queue, struct nlsar_scratch *scratch,
                                               const struct nlsar_method *method,
                                               const struct nlsar_speckle *speckle);

#endif
