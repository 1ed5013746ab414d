/* arithmetic.h: the adaptive binary range coder.
 *
 * Each function encodes `value` and returns it, or ignores `value` and returns what it decodes. So
 * the syntax is written once, for both directions. */
#ifndef FRACTAL_ARITHMETIC_H
#define FRACTAL_ARITHMETIC_H

#include "bytes.h"

enum { SETTLED = 31, LONGEST_EXPONENT = 15 };

/* Starts zeroed. The chance of a 0 is (32768 + lean) / 65536. */
struct odds {
    int16_t lean;
    uint16_t seen; /* up to SETTLED */
};

struct number_odds {
    struct odds is_longer[LONGEST_EXPONENT], first_digit[LONGEST_EXPONENT + 1];
};

/* The format moves a byte at a time. This moves two, so that the step for a bit has no branch that
 * cannot be foreseen: `low` has `spare` bits more than the format's 32, above them while encoding
 * and below them while decoding. */
struct arithmetic {
    uint32_t range;
    int spare;
    uint64_t low;      /* while decoding, the code less the interval's start */
    struct bytes *out; /* NULL while decoding */
    size_t first;      /* of the bytes in `out` that are the coder's */
    struct cursor in;  /* reads as zeros past its end */
    bool is_broken;    /* the code has left the interval, as no encoder's does */
    uint64_t pairs;    /* of bytes moved */
};

struct arithmetic arithmetic_encoder(struct bytes *out);
struct arithmetic arithmetic_decoder(struct cursor in);
void arithmetic_flush(struct arithmetic *coder);

/* Writes or reads the next two bytes. */
void arithmetic_move_pair(struct arithmetic *coder);

/* How many bits have been coded, to within one, plus a constant. */
static inline uint64_t arithmetic_bits(const struct arithmetic *coder)
{
    return 16 * coder->pairs +
           (uint64_t)(__builtin_clz(coder->range) + (coder->out ? coder->spare : -coder->spare));
}

/* Narrows the interval to `range` from `start` on. That is never below 2^8. */
static inline void arithmetic_narrow(struct arithmetic *coder, uint32_t start, uint32_t range)
{
    const int shift = __builtin_clz(range) & ~7;
    coder->range = range << shift;
    if (coder->out) {
        coder->low = (coder->low + start) << shift;
        if ((coder->spare += shift) >= 16)
            arithmetic_move_pair(coder);
    } else {
        coder->low -= (uint64_t)start << coder->spare;
        if ((coder->spare -= shift) < 16)
            arithmetic_move_pair(coder);
    }
}

/* A 0 has the first `bound` of the range. */
static inline int code_split(struct arithmetic *coder, uint32_t bound, int value)
{
    if (!coder->out)
        value = coder->low >> coder->spare >= bound;
    const uint32_t is_one = -(uint32_t)value;
    arithmetic_narrow(coder, bound & is_one, bound + ((coder->range - 2 * bound) & is_one));
    return value;
}

extern const uint16_t learning_rates[SETTLED + 1];

__attribute__((always_inline)) static inline int code_bit(struct arithmetic *coder,
                                                          struct odds *odds, int value)
{
    const int lean = odds->lean, seen = odds->seen;
    value = code_split(coder, (uint32_t)((uint64_t)coder->range * (uint32_t)(32768 + lean) >> 16),
                       value);
    odds->lean = (int16_t)(lean + ((32704 - 65408 * value - lean) * learning_rates[seen] >> 15));
    odds->seen = (uint16_t)(seen + (seen < SETTLED));
    return value;
}

static inline int code_even_bit(struct arithmetic *coder, int value)
{
    return code_split(coder, coder->range >> 1, value);
}

/* A value of `bits` bits, the highest first. `tree` has 1 << bits odds. */
int code_tree(struct arithmetic *coder, struct odds *tree, int bits, int value);

/* One of `count` values that are all as likely, for a count of up to 65536. */
int code_uniform(struct arithmetic *coder, int count, int value);

/* From 0 to 65534. */
int code_number(struct arithmetic *coder, struct number_odds *odds, int value);
int code_signed(struct arithmetic *coder, struct number_odds *odds, int value);

#endif
