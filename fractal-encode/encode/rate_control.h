/* rate_control.h: chooses qualities so that a measure, bytes or squared error, meets a target. */
#ifndef FRACTAL_RATE_CONTROL_H
#define FRACTAL_RATE_CONTROL_H

#include "encode.h"

enum frac_target { TARGET_QUALITY, TARGET_BYTES, TARGET_ERROR };

enum frac_target frac_target_of(const struct frac_encode_params *params);

/* What the target limits. */
double frac_target_measure(enum frac_target target, uint64_t bytes,
                           const uint64_t errors[MOST_PLANES]);

/* The largest measure that the parameters allow for so many pixels and samples. */
double frac_target_limit(const struct frac_encode_params *params, double pixels, double samples);

/* About how fast the logarithm of the measure grows with the quality. */
double frac_target_slope(enum frac_target target);

/* Where to start looking for the quality. */
double frac_first_quality(const struct frac_encode_params *params);

struct frac_trial {
    double quality, measure;
};

/* For what can be coded again and again: secant steps on the logarithm of the measure, within the
 * bracket once there is one. */
struct frac_quality_search {
    enum frac_target target;
    double least, most; /* the measure is to lie between them; `least` may be lowered on the way */
    double quality;     /* to try next */

    /* The rest starts zeroed. */
    int trials, probes;
    bool is_last;
    bool has_under, has_over;
    struct frac_trial latest, best;
    struct frac_trial under, over; /* the latest on each side of `most` */
};

/* Takes the measure at search->quality. Returns false if that is the result to keep: it is in
 * range, or else the nearest that was found, and under `most` if any was. */
bool frac_search_continues(struct frac_quality_search *search, double measure);

/* For a group of pictures, in one pass. The measure of a frame is modelled as
 * scale * exp(slope * quality), with one scale for key frames and one for the others, both
 * estimated on the way. Each frame gets the quality at which the frames left would use up the
 * budget left. */
struct frac_rate_control {
    enum frac_target target;
    double left;            /* of the budget */
    int keys, predicted;    /* frames that are left, the current one among them */
    double predicted_ratio; /* a first guess at the scale of predicted frames, over that of key
                               frames */
    double allowance;       /* plan as if this much more were left, to make up for a known miss */
    double quality;         /* of the last frame, as a predicted one; at first a guess */

    /* The rest starts zeroed. */
    double key_scale, predicted_scale;
    int predicted_seen; /* since the last key frame */
};

/* The quality that the current frame should have, as a predicted one. */
double frac_rate_quality(const struct frac_rate_control *rate, bool is_key);

/* Updates the model with a trial of the current frame. */
void frac_rate_update(struct frac_rate_control *rate, bool is_key, double quality, double measure);

/* Moves on to the next frame. */
void frac_rate_advance(struct frac_rate_control *rate, bool is_key, double quality, double measure);

#endif
