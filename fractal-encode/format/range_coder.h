/* range_coder.h: the adaptive binary range coder of frac(5), inline so that it stays in registers.
 *
 * A flag and a digit are the same in the file. A flag is for a caller that branches on it anyway,
 * and takes that branch early. A digit takes none, since no processor could foresee it. */
#ifndef FRACTAL_RANGE_CODER_H
#define FRACTAL_RANGE_CODER_H

#include "base/bytes.h"

/* Settled odds learn at 1 in 2^SETTLED_SHIFT. */
enum { LEAST_RANGE = 1 << 24, SETTLED = 31, SETTLED_SHIFT = 6 };

/* Starts zeroed. The chance of a 0 is (32768 + lean) / 65536. */
struct odds {
    int16_t lean;
    uint16_t seen; /* up to SETTLED */
};

extern const uint16_t learning_rates[SETTLED + 1];

static inline struct odds odds_after(struct odds odds, int bit)
{
    const int pull = (32704 - odds.lean - (65408 & -bit)) * learning_rates[odds.seen];
    return (struct odds){ (int16_t)(odds.lean + (pull >> 15)),
                          (uint16_t)(odds.seen + (odds.seen < SETTLED)) };
}

/* The same, with a short cut for odds that have settled, as nearly all of a flag's have. */
static inline void odds_learn_flag(struct odds *odds, int bit)
{
    if (__builtin_expect(odds->seen == SETTLED, true))
        odds->lean =
            (int16_t)(odds->lean + (((bit ? -32704 : 32704) - odds->lean) >> SETTLED_SHIFT));
    else
        *odds = odds_after(*odds, bit);
}

/* A 0 has this much of the range, from its start. */
static inline uint32_t odds_bound(struct odds odds, uint32_t range)
{
    return (uint32_t)(range * (uint64_t)(32768 + (int64_t)odds.lean) >> 16);
}

struct range_encoder {
    uint32_t range;
    uint64_t low; /* above its 32 bits, a carry into the bytes that have been written */
    uint8_t *next, *limit;
    struct bytes *out; /* its size stays at the start of the code until the end */
};

/* Appends to `out`, which must hold a byte already: a carry of 0 is added to it. */
int range_encoder_start(struct range_encoder *encoder, struct bytes *out);
void range_encoder_finish(struct range_encoder encoder);

/* Returns where `next` is after making room beyond it. Without memory, it starts over. */
uint8_t *range_encoder_grow(struct bytes *out, const uint8_t *next);

/* How many bits have been written, to within one, plus a constant. */
static inline int64_t range_encoder_bits(const struct range_encoder *encoder)
{
    return 8 * (encoder->next - encoder->out->data) + __builtin_clz(encoder->range);
}

static inline void range_encoder_put_byte(struct range_encoder *encoder)
{
    unsigned carry = (unsigned)(encoder->low >> 32);
    uint8_t *before = encoder->next;
    do {
        carry += *--before;
        *before = (uint8_t)carry;
    } while (carry >>= 8);
    *encoder->next++ = (uint8_t)(encoder->low >> 24);
    encoder->low = (uint32_t)(encoder->low << 8);
    if (__builtin_expect(encoder->next == encoder->limit, false)) {
        encoder->next = range_encoder_grow(encoder->out, encoder->next);
        encoder->limit = encoder->out->data + encoder->out->capacity;
    }
}

/* Narrows the interval to `range` from `start` on. */
static inline void range_encoder_narrow(struct range_encoder *encoder, uint32_t start,
                                        uint32_t range)
{
    encoder->low += start;
    for (encoder->range = range; __builtin_expect(encoder->range < LEAST_RANGE, false);
         encoder->range <<= 8)
        range_encoder_put_byte(encoder);
}

/* A 1 leaves range - bound, which is the product with its own chance, rounded up. So either way the
 * next range waits only for one product. */
static inline void range_encode_digit(struct range_encoder *encoder, struct odds odds, int digit)
{
    const int is_one = -digit;
    const uint32_t chance = (uint32_t)(32768 + (odds.lean ^ is_one) + digit);
    const uint32_t range = (uint32_t)(((uint64_t)encoder->range * chance + (uint16_t)is_one) >> 16);
    range_encoder_narrow(encoder, (encoder->range - range) & (uint32_t)is_one, range);
}

static inline bool range_encode_flag(struct range_encoder *encoder, struct odds *odds, bool flag)
{
    const uint32_t bound = odds_bound(*odds, encoder->range);
    if (!flag) {
        odds_learn_flag(odds, 0);
        range_encoder_narrow(encoder, 0, bound);
        return false;
    }
    odds_learn_flag(odds, 1);
    range_encoder_narrow(encoder, bound, encoder->range - bound);
    return true;
}

static inline void range_encode_uniform(struct range_encoder *encoder, int count, int value)
{
    const uint32_t part = encoder->range / (uint32_t)count;
    range_encoder_narrow(encoder, part * (uint32_t)value, part);
}

struct range_decoder {
    uint32_t range, code;
    const uint8_t *end;
    ptrdiff_t place; /* of the next byte, from the end; past that come zeros */
    bool is_broken;  /* the code has left the range, as no encoder's does */
};

static inline void range_decoder_take_byte(struct range_decoder *decoder)
{
    decoder->code = decoder->code << 8 | (decoder->place < 0 ? decoder->end[decoder->place] : 0);
    decoder->place++;
}

static inline struct range_decoder range_decoder_start(struct cursor in)
{
    struct range_decoder decoder = { .range = UINT32_MAX, .end = in.end, .place = in.at - in.end };
    for (int i = 0; i < 4; i++)
        range_decoder_take_byte(&decoder);
    decoder.is_broken = decoder.code == UINT32_MAX;
    return decoder;
}

/* How many bits have been read, to within one, plus a constant. */
static inline int64_t range_decoder_bits(const struct range_decoder *decoder)
{
    return 8 * decoder->place + __builtin_clz(decoder->range);
}

static inline void range_decoder_widen(struct range_decoder *decoder)
{
    while (__builtin_expect(decoder->range < LEAST_RANGE, false)) {
        decoder->range <<= 8;
        range_decoder_take_byte(decoder);
    }
}

/* A 0 has the first `bound` of the range. */
static inline int range_decode_digit(struct range_decoder *decoder, uint32_t bound)
{
    const uint32_t is_one = -(uint32_t)(decoder->code >= bound);
    decoder->code -= bound & is_one;
    decoder->range = bound + ((decoder->range - 2 * bound) & is_one);
    range_decoder_widen(decoder);
    return (int)(is_one & 1);
}

static inline bool range_decode_flag(struct range_decoder *decoder, struct odds *odds)
{
    const uint32_t bound = odds_bound(*odds, decoder->range);
    if (decoder->code < bound) {
        decoder->range = bound;
        odds_learn_flag(odds, 0);
        range_decoder_widen(decoder);
        return false;
    }
    decoder->code -= bound;
    decoder->range -= bound;
    odds_learn_flag(odds, 1);
    range_decoder_widen(decoder);
    return true;
}

static inline int range_decode_uniform(struct range_decoder *decoder, int count)
{
    const uint32_t part = decoder->range / (uint32_t)count, found = decoder->code / part;
    const uint32_t value = found < (uint32_t)count ? found : (uint32_t)count - 1;
    decoder->is_broken |= found != value;
    decoder->code -= part * value;
    decoder->range = part;
    range_decoder_widen(decoder);
    return (int)value;
}

#endif
