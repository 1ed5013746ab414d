/* likeness.h: whether the dates of a series are images of one kind. */
#ifndef CLPIX_NLSAR_LIKENESS_H
#define CLPIX_NLSAR_LIKENESS_H

#include "nlsar-filter/core/dates.h"
#include "nlsar-filter/survey/survey.h"

/* Fails if a date cannot be in the series' unit. Warns of one that repeats another, or whose
 * speckle is unlike the others'. Sets the variance of each date's speckle over that of a usual
 * date, stack after stack. */
int nlsar_dates_compare(float *strengths, const struct nlsar_statistics *statistics,
                        const struct nlsar_scene *scene, const struct nlsar_contents *contents,
                        const struct nlsar_dates *dates);

#endif
