/* noise.h: a file's noise as a function of its signal, fitted from a bounded sample.
 *
 *     variance(v) = gain * max(v - offset, 0) + read_variance,   in the file's own units.
 *
 * A channel is one sample of the pixel in one hyperstack channel (page.c) of one series; alpha is
 * none. One model serves all of a channel's pages. Past NOISE_MOST_SERIES series, those with the
 * same kind of pixel share their channels. The same file always gives the same model. */
#ifndef CLPIX_NOISE_H
#define CLPIX_NOISE_H

#include "image/reader.h"

#include <math.h>

enum {
    NOISE_MOST_SERIES = 16,
    NOISE_REACH = 7, /* the largest lag within an 8x8 patch */
    NOISE_LAGS = 2 * NOISE_REACH + 1
};

/* Whether lossy compression may rest on a channel's parameters, or else why not. */
enum noise_verdict {
    NOISE_TRUSTED,
    NOISE_GIVEN,      /* by the user, all three */
    NOISE_ABSENT,     /* constant, binary, labels: the variance is 0 */
    NOISE_FEW_PIXELS, /* too few usable ones */
    NOISE_NARROW,     /* too flat to show how noise grows with signal */
    NOISE_CORRELATED, /* filtered, resampled or demosaiced */
    NOISE_IRREGULAR,  /* does not follow the model, as after processing */
    NOISE_TEXTURED,   /* even the flattest parts hold texture at the finest scale */
    NOISE_VERDICTS
};

/* What the sampled pixels show without a fit. NaN, infinite, nodata, masked and transparent pixels
 * and a zero border are left out. The file may hold values beyond `lowest` and `highest`. */
struct channel_survey {
    double lowest, median, highest; /* all 0 where no pixel holds data */
    bool is_clipped;                /* values pile up at `highest`; see ceiling.h */
    bool zero_border;               /* exact zeros are an undeclared no-data area */
    bool is_colour; /* red, green or blue of a photograph, as opposed to merged fluorescence */
};

struct channel_noise {
    int series, c, sample;
    struct channel_survey survey;

    double gain;          /* units per electron; 0 for additive noise */
    double offset;        /* units */
    double read_variance; /* units squared */
    /* False where the data fix only read_variance - gain * offset, and the split is a choice. */
    bool offset_is_known;
    double fit_low, fit_high;   /* the signal levels that the fit saw */
    double clip_low, clip_high; /* where values pile up; -INFINITY and INFINITY if they do not */

    /* The noise's autocorrelation at [NOISE_REACH + dy][NOISE_REACH + dx], 1 at the centre. Every
     * transform coefficient of an 8x8 patch gets a positive variance from it. With is_white, it is
     * 0 at every other lag. */
    bool is_white;
    double correlation[NOISE_LAGS][NOISE_LAGS];

    enum noise_verdict verdict;
};

struct noise_model {
    size_t count;
    struct channel_noise *channels; /* ordered by series, then c, then sample */
    const struct image_info *info;  /* the reader's, which must outlive the model */
    size_t *first_channel;          /* of each page */
    size_t *page_order;             /* page indices, sorted by channel */
};

/* Parameters to hold fixed in one channel; NAN for those to fit. */
struct noise_given {
    double gain, offset;
    double read_noise; /* electrons */
};

/* The file's channels, with no pixel read: white noise of variance 0. */
struct noise_model *noise_model_new(const struct image_info *info);
void noise_model_free(struct noise_model *model);

/* Fills in each channel's survey, and nothing else. Complex samples are an error. */
int noise_survey(struct noise_model *model, struct reader *reader);

/* Surveys and fits each channel. `given` is NULL or has one entry a channel. Where the evidence is
 * weak, the fit errs towards too little noise. */
int noise_fit(struct noise_model *model, struct reader *reader, const struct noise_given *given);

/* The same, but what is fitted is a lower confidence bound, on which a loss may rest. */
int noise_fit_bound(struct noise_model *model, struct reader *reader,
                    const struct noise_given *given);

/* The model of one sample of a page's pixels; NULL for alpha. */
const struct channel_noise *noise_of(const struct noise_model *model, size_t page, int sample);

/* A verdict in words that can follow "channel 0: ". */
const char *noise_verdict_text(enum noise_verdict verdict);

static inline bool noise_is_trusted(const struct channel_noise *noise)
{
    return noise->verdict == NOISE_TRUSTED || noise->verdict == NOISE_GIVEN;
}

/* Whether the file says too little of its noise to remove all of it. */
static inline bool noise_is_unsure(enum noise_verdict verdict)
{
    return verdict == NOISE_FEW_PIXELS || verdict == NOISE_IRREGULAR || verdict == NOISE_TEXTURED;
}

/* The whole variance of a pixel whose expected value is `value`, before any clipping. */
static inline double noise_variance(const struct channel_noise *noise, double value)
{
    return noise->gain * fmax(value - noise->offset, 0) + noise->read_variance;
}

#endif
