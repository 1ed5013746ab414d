/* phase_law.h: how the phase of an interferogram scatters, for a coherence and its looks. */
#ifndef CLPIX_NLSAR_PHASE_LAW_H
#define CLPIX_NLSAR_PHASE_LAW_H

#include "nlsar-filter/kernels/layout.h"

/* |C12| / sqrt(C11 C22) of the mean of the matrices that interferogram.cl makes of this form. */
double nlsar_mean_length(enum form form, double coherence, double looks);

/* The mean of sqrt(a / b) for two independent pixels. These are the magnitudes of an interferogram,
 * or the quotients of the amplitudes of two detected images. */
double nlsar_mean_ratio(enum form form, double coherence, double looks);

/* The mean cosine of `harmonic` times the error of the phase. */
double nlsar_mean_cosine(int harmonic, double coherence, double looks);

#endif
