/* phase_looks.h: the looks of a product, from the statistics of its phases and magnitudes. */
#ifndef CLPIX_NLSAR_PHASE_LOOKS_H
#define CLPIX_NLSAR_PHASE_LOOKS_H

#include "phase_blocks.h"

enum { FEWEST_PHASE_BLOCKS = 6 }; /* that can rule out one look */

/* Each has LEAST_PHASE_AREA. */
struct nlsar_phase_blocks {
    const struct nlsar_phase_block *first;
    int count;
    enum form form;
};

/* Sets *is_unsure, but never clears it. */
double nlsar_interferogram_looks(struct nlsar_phase_blocks blocks, bool *is_unsure);

/* Or 0, if the two images are copies of each other. */
double nlsar_detected_pair_looks(struct nlsar_phase_blocks blocks);

enum nlsar_magnitudes {
    MAGNITUDES_OF_SLC,     /* and the phases have one look, so they are no mean of products */
    MAGNITUDES_OF_PRODUCT, /* of two single-look images, nearly everywhere */
    MAGNITUDES_TOO_VARIED, /* for most SLCs */
    MAGNITUDES_OF_EITHER
};

enum nlsar_magnitudes nlsar_magnitudes_judge(struct nlsar_phase_blocks blocks);

#endif
