/* rate_control.h: chooses qualities so that a measure, bytes or squared error, meets a target. */
#ifndef FRACTAL_RATE_CONTROL_H
#define FRACTAL_RATE_CONTROL_H

#include "encode.h"
#include "presets.h"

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
    bool is_met, is_last;
    bool has_under, has_over;
    struct frac_trial latest, best;
    struct frac_trial under, over; /* the latest on each side of `most` */
};

/* Takes the measure at search->quality. Returns false if that is the result to keep: it is in
 * range, or else the nearest that was found, and under `most` if any was. */
bool frac_search_continues(struct frac_quality_search *search, double measure);

/* After a search: 1 if every quality was too fine, -1 if every one was too coarse, or else 0. */
int frac_search_lack(const struct frac_quality_search *search);

/* For a group of pictures, in one pass. The measure of a picture is modelled as
 * scale * exp(slope * quality), with a scale for each level that is estimated on the way. Each
 * picture gets the quality at which those left would use up the budget. */
struct frac_rate_control {
    enum frac_target target;
    double budget;
    int left[LEVELS]; /* pictures, the current one among them */
    double quality;   /* at the start */

    /* The rest starts zeroed. */
    bool has_settled; /* every level has been seen */
    double spent, scales[LEVELS], scale_sums[LEVELS];
    int seen[LEVELS];
};

/* Sets the quality, from the one at which a still picture would meet the target. */
void frac_rate_start(struct frac_rate_control *rate, double still_quality);

/* The quality that the current picture should have. */
double frac_rate_quality(const struct frac_rate_control *rate);

/* Takes the current picture's measure, and moves on to the next. */
void frac_rate_advance(struct frac_rate_control *rate, int level, double quality, double measure);

/* The quality at which a new pass would meet the budget. */
double frac_rate_even_quality(const struct frac_rate_control *rate);

#endif
