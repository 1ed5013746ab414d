/* tiff_refill.h: puts pixels back into a TIFF file that has all its other bytes. */
#ifndef B3D_TIFF_REFILL_H
#define B3D_TIFF_REFILL_H

#include "image/writer.h"

/* plan->fd already holds the expanded skeleton, of which plan->source is a reader. The file must
 * have no obstacle to recoding. */
struct writer *b3d_tiff_refill_open(const struct writer_plan *plan);

#endif
