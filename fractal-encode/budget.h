/* budget.h: spreads a run of frames' bytes, or its squared error, over them as they are coded.
 *
 * The measure of a frame is modelled as scale * exp(slope * quality), with one scale for key frames
 * and one for the others, both learnt on the way. Each frame gets the quality at which the model
 * says that all the frames left would use up what is left. */
#ifndef FRACTAL_BUDGET_H
#define FRACTAL_BUDGET_H

#include "fractal-encode/encode/rate_control.h"

struct budget {
    enum goal goal;
    double left;
    int keys, predicted; /* frames that are left, the current one among them */
    double likeness;  /* a first guess at the scale of predicted frames, over that of key frames */
    double allowance; /* plan as if this much more were left, to make up for a known miss */
    double quality;   /* of the last frame, as a predicted one; at first a guess */

    /* The rest starts zeroed. */
    double key_scale, predicted_scale;
    int predicted_seen; /* since the last key frame */
};

/* The quality that the current frame should have, as a predicted one. */
double budget_quality(const struct budget *budget, bool is_key);

/* Takes in what an attempt at the current frame came to. */
void budget_learn(struct budget *budget, bool is_key, double quality, double measure);

/* Moves on to the next frame. */
void budget_spend(struct budget *budget, bool is_key, double quality, double measure);

#endif
