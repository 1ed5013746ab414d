/* noise_channel.h: what the sample of one channel shows: its survey, and then its noise model. */
#ifndef CLPIX_NOISE_CHANNEL_H
#define CLPIX_NOISE_CHANNEL_H

#include "noise.h"
#include "noise_sample.h"

enum noise_goal { SURVEY_ONLY, BEST_FIT, LOWER_BOUND };

/* All but is_colour. */
struct channel_survey noise_survey_channel(const struct noise_sample *sample, int channel);

/* Whether the first three channels show one scene, with noise of their own. */
bool noise_survey_is_colour(const struct noise_sample *sample);

/* `noise` comes from noise_model_new(), with its survey filled in. */
int noise_fit_channel(struct channel_noise *noise, const struct noise_sample *sample,
                      struct noise_given given, enum noise_goal goal, const char *name);

#endif
