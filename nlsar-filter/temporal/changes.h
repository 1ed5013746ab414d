/* changes.h: the speckle of a time series, from how its dates differ. */
#ifndef CLPIX_NLSAR_CHANGES_H
#define CLPIX_NLSAR_CHANGES_H

#include "nlsar-filter/core/dates.h"
#include "nlsar-filter/survey/survey.h"

/* Gives all layers of a stack one speckle, and their drift. With `keeps_speckle`, it is the one
 * that was measured in single dates. `strengths` are from nlsar_dates_compare(). */
int nlsar_survey_changes(struct nlsar_statistics *statistics, const struct nlsar_scene *scene,
                         const struct nlsar_contents *contents, const struct nlsar_dates *dates,
                         const float *strengths, bool keeps_speckle);

#endif
