/* shares.h: the samples and bits that went to each block mode, and to the residual, which lies over
 * them. */
#ifndef FRACTAL_SHARES_H
#define FRACTAL_SHARES_H

#include <jansson.h>

#include <stdint.h>

enum share { SHARE_FLAT, SHARE_FRACTAL, SHARE_MOTION, SHARE_SKIP, SHARE_RESIDUAL, SHARES };

struct shares {
    uint64_t samples[SHARES], bits[SHARES];
};

void shares_add(struct shares *sum, const struct shares *part);

/* Adds "modes" to a line of --stats. */
void shares_note(json_t *stats, const struct shares *shares);

#endif
