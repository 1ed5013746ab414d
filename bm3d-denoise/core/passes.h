/* passes.h: BM3D itself, on planes whose noise has variance 1. */
#ifndef CLPIX_BM3D_PASSES_H
#define CLPIX_BM3D_PASSES_H

#include "tile.h"

/* Enqueues every pass, from scratch->noisy to scratch->estimate. */
int passes_enqueue(const struct tile *tile);

#endif
