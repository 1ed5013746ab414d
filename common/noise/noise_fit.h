/* noise_fit.h: one channel's noise model from its sample. */
#ifndef CLPIX_NOISE_FIT_H
#define CLPIX_NOISE_FIT_H

#include "noise.h"
#include "noise_sample.h"

/* `noise` comes from noise_model_new(), with its survey filled in. */
int noise_fit_channel(struct channel_noise *noise, const struct noise_sample *sample,
                      struct noise_given given, const char *name);

#endif
