/* encode.h: an image or a video into a .frac file. */
#ifndef FRACTAL_ENCODE_H
#define FRACTAL_ENCODE_H

#include "aim.h"
#include "analyser.h"
#include "contents.h"
#include "reader.h"

/* At most one of `bpp` and `psnr` is above 0. */
struct encode_options {
    double quality, bpp, psnr, prune;
    int keyint;
};

/* What a part of a file came to. */
struct yield {
    uint64_t bytes, pixels, pictures, key_pictures;
    uint64_t errors[MOST_PLANES], samples[MOST_PLANES];
    double quality_sum; /* over the pictures */
    struct shares shares;
};

int encode_file(struct task *task, const struct encode_options *options);
int encode_image(struct task *task, const struct encode_options *options, struct reader *image,
                 struct yield *yield);
int encode_video(struct task *task, const struct encode_options *options, struct y4m_reader *video,
                 struct yield *yield);

enum goal goal_of(const struct encode_options *options);

/* The most bytes or squared error that the options allow for so many pixels and samples. */
double goal_limit(const struct encode_options *options, double pixels, double samples);

/* Where to start looking for the quality. */
double goal_first_quality(const struct encode_options *options);

/* Adds the analyser's last attempt, which was at `quality`. */
void yield_add_attempt(struct yield *yield, const struct analyser *analyser, double quality);
void yield_add(struct yield *sum, const struct yield *part);
double yield_measure(const struct yield *yield, enum goal goal);

/* Adds "modes" to the task's --stats. */
void note_shares(struct task *task, const struct shares *shares);

/* How many of the crew's workers fit the budget, if each needs `bytes` on the host and
 * `device_bytes` on its device; at least one. 0, after a report, if one is far too many. */
int affordable_workers(const struct task *task, const struct crew *crew, size_t bytes,
                       size_t device_bytes);

/* What an analyser takes for each sample, rounded up. */
enum { ANALYSER_SAMPLE_BYTES = 28 };

#endif
