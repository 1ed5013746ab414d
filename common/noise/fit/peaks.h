/* peaks.h: the gain, where all that is bright is too small to hold a flat block. */
#ifndef CLPIX_NOISE_PEAKS_H
#define CLPIX_NOISE_PEAKS_H

#include "curve.h"

/* Gives a gain to a line that left it open, if the tops of bright objects show one. */
int noise_peaks_fit_gain(struct noise_curve *curve, const struct noise_sample *sample,
                         const struct channel_noise *channel, const char *name);

#endif
