/* yield.h: what a part of a file came to. */
#ifndef FRACTAL_YIELD_H
#define FRACTAL_YIELD_H

#include "attempt.h"

struct yield {
    uint64_t bytes, pixels, pictures, key_pictures;
    uint64_t errors[MOST_PLANES], samples[MOST_PLANES];
    double quality_sum; /* over the pictures */
    struct shares shares;
};

void yield_add(struct yield *sum, const struct yield *part);

/* The attempt has been written, and was at `quality`. */
void yield_add_attempt(struct yield *yield, const struct attempt *attempt, double quality);

double yield_bpp(const struct yield *yield);

/* Infinite if nothing was lost. */
double yield_psnr(const struct yield *yield);

/* Adds the encoder's fields to a line of --stats. */
void yield_note(json_t *stats, const struct yield *yield, bool is_video);

#endif
