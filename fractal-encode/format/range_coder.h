/* range_coder.h: the adaptive binary range coder of frac(5), inline so that it stays in registers.
 *
 * A flag and a bit are the same in the file. A flag is for a caller that branches on it anyway, and
 * takes that branch early. A bit is coded without branches, which would be mispredicted. */
#ifndef FRACTAL_RANGE_CODER_H
#define FRACTAL_RANGE_CODER_H

#include "base/bytes.h"

/* After STEADY_COUNT bits, a model adapts at the steady rate of 1 in 2^STEADY_SHIFT. */
enum { LEAST_RANGE = 1 << 24, STEADY_COUNT = 31, STEADY_SHIFT = 6 };

/* Starts zeroed. The probability of a 0 is (32768 + bias) / 65536. */
struct bit_model {
    int16_t bias;
    uint16_t seen; /* up to STEADY_COUNT */
};

extern const uint16_t frac_adaptation_rates[STEADY_COUNT + 1];

static inline struct bit_model updated_model(struct bit_model model, int bit)
{
    const int pull = (32704 - model.bias - (65408 & -bit)) * frac_adaptation_rates[model.seen];
    return (struct bit_model){ (int16_t)(model.bias + (pull >> 15)),
                               (uint16_t)(model.seen + (model.seen < STEADY_COUNT)) };
}

/* The same, with a short cut for the steady rate, which nearly all models of flags have reached. */
static inline void update_flag_model(struct bit_model *model, int bit)
{
    if (__builtin_expect(model->seen == STEADY_COUNT, true))
        model->bias =
            (int16_t)(model->bias + (((bit ? -32704 : 32704) - model->bias) >> STEADY_SHIFT));
    else
        *model = updated_model(*model, bit);
}

/* A 0 has this much of the range, from its start. */
static inline uint32_t split_point(struct bit_model model, uint32_t range)
{
    return (uint32_t)(range * (uint64_t)(32768 + (int64_t)model.bias) >> 16);
}

struct range_encoder {
    uint32_t range;
    uint64_t low; /* above its 32 bits, a carry into the bytes that have been written */
    uint8_t *next, *limit;
    struct bytes *out; /* its size stays at the start of the code until the end */
};

/* Appends to `out`, which must hold a byte already: a carry of 0 is added to it. */
int frac_range_encoder_start(struct range_encoder *encoder, struct bytes *out);
void frac_range_encoder_finish(struct range_encoder encoder);

/* Returns where `next` is after making room beyond it. Without memory, it starts over. */
uint8_t *frac_range_encoder_grow(struct bytes *out, const uint8_t *next);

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
        encoder->next = frac_range_encoder_grow(encoder->out, encoder->next);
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

/* A 1 leaves range - bound, which is the product with its own probability, rounded up. So either
 * way the next range waits only for one product. */
static inline void range_encode_bit(struct range_encoder *encoder, struct bit_model model, int bit)
{
    const int is_one = -bit;
    const uint32_t probability = (uint32_t)(32768 + (model.bias ^ is_one) + bit);
    const uint32_t range =
        (uint32_t)(((uint64_t)encoder->range * probability + (uint16_t)is_one) >> 16);
    range_encoder_narrow(encoder, (encoder->range - range) & (uint32_t)is_one, range);
}

static inline bool range_encode_flag(struct range_encoder *encoder, struct bit_model *model,
                                     bool flag)
{
    const uint32_t bound = split_point(*model, encoder->range);
    if (!flag) {
        update_flag_model(model, 0);
        range_encoder_narrow(encoder, 0, bound);
        return false;
    }
    update_flag_model(model, 1);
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

static inline void range_decoder_normalise(struct range_decoder *decoder)
{
    while (__builtin_expect(decoder->range < LEAST_RANGE, false)) {
        decoder->range <<= 8;
        range_decoder_take_byte(decoder);
    }
}

/* A 0 has the first `bound` of the range. */
static inline int range_decode_bit(struct range_decoder *decoder, uint32_t bound)
{
    const uint32_t is_one = -(uint32_t)(decoder->code >= bound);
    decoder->code -= bound & is_one;
    decoder->range = bound + ((decoder->range - 2 * bound) & is_one);
    range_decoder_normalise(decoder);
    return (int)(is_one & 1);
}

static inline bool range_decode_flag(struct range_decoder *decoder, struct bit_model *model)
{
    const uint32_t bound = split_point(*model, decoder->range);
    if (decoder->code < bound) {
        decoder->range = bound;
        update_flag_model(model, 0);
        range_decoder_normalise(decoder);
        return false;
    }
    decoder->code -= bound;
    decoder->range -= bound;
    update_flag_model(model, 1);
    range_decoder_normalise(decoder);
    return true;
}

static inline int range_decode_uniform(struct range_decoder *decoder, int count)
{
    const uint32_t part = decoder->range / (uint32_t)count, found = decoder->code / part;
    const uint32_t value = found < (uint32_t)count ? found : (uint32_t)count - 1;
    decoder->is_broken |= found != value;
    decoder->code -= part * value;
    decoder->range = part;
    range_decoder_normalise(decoder);
    return (int)value;
}

#endif
