/* noise_survey.h: what a sample shows without a model of its noise. */
#ifndef CLPIX_NOISE_SURVEY_H
#define CLPIX_NOISE_SURVEY_H

#include "noise.h"
#include "noise_sample.h"

/* All but is_colour. */
struct channel_survey survey_channel(const struct noise_sample *sample, int channel);

/* Whether the first three channels show one scene, with noise of their own. */
bool survey_is_colour(const struct noise_sample *sample);

#endif
