/* phases.h: what a scene's phases and coherence show, before it is filtered. */
#ifndef CLPIX_NLSAR_PHASES_H
#define CLPIX_NLSAR_PHASES_H

#include "nlsar-filter/core/analysis.h"

/* Refuses values that cannot be a phase or a coherence, and settles what the names left open in the
 * contents: even whether a complex image is an interferogram. Fills in the statistics of that. */
int nlsar_survey_phases(struct nlsar_analysis *analysis);

#endif
