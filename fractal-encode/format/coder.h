/* coder.h: flags and numbers through the range coder, in either direction.
 *
 * Each function encodes `value` and returns it, or ignores `value` and returns what it decodes. So
 * the syntax is written once. BOTH_WAYS has it compiled for each direction apart. */
#ifndef FRACTAL_CODER_H
#define FRACTAL_CODER_H

#include "range_coder.h"

enum { LONGEST_EXPONENT = 15 };

struct number_model {
    struct bit_model is_longer[LONGEST_EXPONENT], first_bit[LONGEST_EXPONENT + 1];
};

struct frac_coder {
    bool decodes;
    struct range_decoder decoder;
    struct range_encoder encoder;
};

/* Sets `result` to function(coder, ...), from a function that is marked FLATTENED. The call gets a
 * copy of the coder whose direction is a constant, and whose address goes nowhere. */
#define FLATTENED __attribute__((flatten))
#define BOTH_WAYS(result, function, coder, ...)                                                    \
    do {                                                                                           \
        struct frac_coder copy = *(coder);                                                         \
        if (copy.decodes) {                                                                        \
            copy.decodes = true;                                                                   \
            (result) = function(&copy, __VA_ARGS__);                                               \
        } else {                                                                                   \
            copy.decodes = false;                                                                  \
            (result) = function(&copy, __VA_ARGS__);                                               \
        }                                                                                          \
        *(coder) = copy;                                                                           \
    } while (false)

static inline int64_t coder_bits(const struct frac_coder *coder)
{
    return coder->decodes ? range_decoder_bits(&coder->decoder)
                          : range_encoder_bits(&coder->encoder);
}

static inline bool code_flag(struct frac_coder *coder, struct bit_model *model, bool value)
{
    return coder->decodes ? range_decode_flag(&coder->decoder, model)
                          : range_encode_flag(&coder->encoder, model, value);
}

static inline int code_bit(struct frac_coder *coder, struct bit_model *model, int value)
{
    const struct bit_model before = *model;
    if (coder->decodes)
        value = range_decode_bit(&coder->decoder, split_point(before, coder->decoder.range));
    else
        range_encode_bit(&coder->encoder, before, value);
    *model = updated_model(before, value);
    return value;
}

static inline int code_bypass_bit(struct frac_coder *coder, int value)
{
    if (coder->decodes)
        return range_decode_bit(&coder->decoder, coder->decoder.range >> 1);
    range_encode_bit(&coder->encoder, (struct bit_model){ 0 }, value);
    return value;
}

/* Gives `size` the sign of `value`, which is coded unless the size is 0. */
static inline int code_sign(struct frac_coder *coder, int size, int value)
{
    const int is_negative = size ? code_bypass_bit(coder, value < 0) : 0;
    return (size ^ -is_negative) + is_negative;
}

/* A value of `bits` bits, the highest first. `tree` has 1 << bits models. */
static inline int code_tree(struct frac_coder *coder, struct bit_model *tree, int bits, int value)
{
    const int leaves = 1 << bits;
    if (!coder->decodes) {
        for (int i = bits - 1; i >= 0; i--)
            code_bit(coder, &tree[(value | leaves) >> (i + 1)], value >> i & 1);
        return value;
    }
    /* The probabilities of both children are fetched while their parent is decoded. */
    int node = 1;
    for (struct bit_model model = { tree[1].bias, 0 }; node < leaves;) {
        const struct bit_model *children = &tree[2 * node & (leaves - 1)];
        const int first = children[0].bias, change = children[1].bias - first;
        const int bit = range_decode_bit(&coder->decoder, split_point(model, coder->decoder.range));
        model.bias = (int16_t)(first + (change & -bit));
        tree[node] = updated_model(tree[node], bit);
        node = 2 * node + bit;
    }
    return node - leaves;
}

/* One of `count` values that are all as likely, for a count of up to 65536. */
static inline int code_uniform(struct frac_coder *coder, int count, int value)
{
    if (coder->decodes)
        return range_decode_uniform(&coder->decoder, count);
    range_encode_uniform(&coder->encoder, count, value);
    return value;
}

/* From 0 to 65534. It is value + 1 in binary: the number of bits after the leading 1, in unary,
 * and then those. */
static inline int code_number(struct frac_coder *coder, struct number_model *model, int value)
{
    int digits = 0;
    while (digits < LONGEST_EXPONENT &&
           code_flag(coder, &model->is_longer[digits], (value + 1) >> (digits + 1) != 0))
        digits++;
    if (digits == 0)
        return 0;
    int number = 2 + code_bit(coder, &model->first_bit[digits], (value + 1) >> (digits - 1) & 1);
    for (int i = digits - 2; i >= 0; i--)
        number = 2 * number + code_bypass_bit(coder, (value + 1) >> i & 1);
    return number - 1;
}

static inline int code_signed(struct frac_coder *coder, struct number_model *model, int value)
{
    return code_sign(coder, code_number(coder, model, value < 0 ? -value : value), value);
}

#endif
