/* finding.h: the curve and spectrum that a channel's blocks show, and how sound they are. */
#ifndef CLPIX_NOISE_FINDING_H
#define CLPIX_NOISE_FINDING_H

#include "noise/noise_channel.h"
#include "texture.h"

struct finding {
    enum noise_goal goal;
    struct noise_curve curve;
    struct noise_spectrum spectrum;
    double measured; /* the mean variance at high frequencies, texture included */
    double tilt;     /* of the spectrum that is left unexplained; see struct white_floor */
    double kept;     /* the share of the measured variance that is not put down to texture */
    enum noise_verdict verdict;
    bool piles_high;
};

/* With `gain_is_fixed`, the verdict does not ask the blocks to show a gain. */
int noise_examine(struct finding *found, const struct noise_sample *sample,
                  enum block_source source, const struct channel_noise *noise, bool gain_is_fixed,
                  enum noise_goal goal, const char *name);

#endif
