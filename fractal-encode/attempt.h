/* attempt.h: a picture at one quality. The analyser finds its code, and then the host writes it. */
#ifndef FRACTAL_ATTEMPT_H
#define FRACTAL_ATTEMPT_H

#include "fractal-encode/core/code_buffer.h"

/* Starts zeroed. */
struct attempt {
    struct sheet sheet;
    uint64_t errors[MOST_PLANES]; /* squared, of each plane or channel, as it will be decoded */
    struct bytes body;            /* of its record */
    struct shares shares;
};

/* The odds after the last attempt that was accepted, and after the last that was written. It starts
 * zeroed: most workers of a GPU get no job from a short input, and should cost nothing. */
struct learning {
    struct syntax *accepted, *latest;
};

/* Fills in the body and the shares. `extra` may be empty. */
int attempt_write(struct attempt *attempt, struct learning *learning, struct cursor extra);

/* Makes it the one that the next picture's odds go on from. It must be the last written. */
void attempt_accept(const struct attempt *attempt, struct learning *learning);

uint64_t sum_over_planes(const uint64_t values[MOST_PLANES]);

void learning_free(struct learning *learning);

void attempt_release(struct queue *queue, struct attempt *attempt);

#endif
