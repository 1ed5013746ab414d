/* arithmetic.h: the adaptive binary range coder.
 *
 * Each function encodes `value` and returns it, or ignores `value` and returns what it decodes. So
 * the syntax is written once, for both directions. */
#ifndef FRACTAL_ARITHMETIC_H
#define FRACTAL_ARITHMETIC_H

#include "bytes.h"

enum { SETTLED = 31, LEAST_RANGE = 1 << 24, LONGEST_EXPONENT = 15 };

/* Starts zeroed. The chance of a 0 is (32768 + lean) / 65536. */
struct odds {
    int16_t lean;
    uint16_t seen; /* up to SETTLED */
};

struct number_odds {
    struct odds is_longer[LONGEST_EXPONENT], first_digit[LONGEST_EXPONENT + 1];
};

struct arithmetic {
    uint32_t range;
    uint64_t low;      /* while decoding, the code less the interval's start */
    struct bytes *out; /* NULL while decoding */
    size_t first;      /* of the bytes in `out` that are the coder's */
    struct cursor in;  /* reads as zeros past its end */
    uint64_t shifts;
};

struct arithmetic arithmetic_encoder(struct bytes *out);
struct arithmetic arithmetic_decoder(struct cursor in);
void arithmetic_shift(struct arithmetic *coder);
void arithmetic_flush(struct arithmetic *coder);

/* How many bits have been coded, to within one. */
static inline uint64_t arithmetic_bits(const struct arithmetic *coder)
{
    return 8 * coder->shifts + (unsigned)__builtin_clz(coder->range);
}

/* A 0 has the first `bound` of the range. */
static inline int code_split(struct arithmetic *coder, uint32_t bound, int value)
{
    if (!coder->out)
        value = coder->low >= bound;
    const uint64_t skipped = value ? bound : 0;
    coder->low += coder->out ? skipped : -skipped;
    coder->range = value ? coder->range - bound : bound;
    while (coder->range < LEAST_RANGE)
        arithmetic_shift(coder);
    return value;
}

extern const uint16_t learning_rates[SETTLED + 1];

static inline int code_bit(struct arithmetic *coder, struct odds *odds, int value)
{
    value =
        code_split(coder, (uint32_t)((uint64_t)coder->range * (32768 + odds->lean) >> 16), value);
    odds->lean += ((value ? -32704 : 32704) - odds->lean) * learning_rates[odds->seen] >> 15;
    odds->seen += odds->seen < SETTLED;
    return value;
}

static inline int code_even_bit(struct arithmetic *coder, int value)
{
    return code_split(coder, coder->range >> 1, value);
}

/* A value of `bits` bits, the highest first. `tree` has 1 << bits odds. */
static inline int code_tree(struct arithmetic *coder, struct odds *tree, int bits, int value)
{
    int node = 1;
    for (int i = bits - 1; i >= 0; i--)
        node = 2 * node + code_bit(coder, &tree[node], value >> i & 1);
    return node - (1 << bits);
}

/* One of `count` values that are all as likely, for a count of up to 65536. */
int code_uniform(struct arithmetic *coder, int count, int value);

/* From 0 to 65534. */
int code_number(struct arithmetic *coder, struct number_odds *odds, int value);
int code_signed(struct arithmetic *coder, struct number_odds *odds, int value);

#endif
