/* evidence.h: one model of speckle from several measurements, which texture affects differently. */
#ifndef CLPIX_NLSAR_EVIDENCE_H
#define CLPIX_NLSAR_EVIDENCE_H

#include "spectrum.h"
#include "survey.h"

/* Each revises statistics that hold at least the speckle of the plainest blocks, if any. A
 * measurement with no area or no looks changes nothing. */
void nlsar_weigh_spectrum(struct nlsar_statistics *statistics,
                          const struct nlsar_spectrum *spectrum);
void nlsar_weigh_matrices(struct nlsar_statistics *statistics, struct nlsar_speckle of_matrices);
void nlsar_weigh_ratios(struct nlsar_statistics *statistics, struct nlsar_speckle of_ratios);

/* Whether ratios between dates, which take two more reads, might revise the statistics. */
bool nlsar_needs_ratios(const struct nlsar_statistics *statistics);

#endif
