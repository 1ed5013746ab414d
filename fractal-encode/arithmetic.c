/* arithmetic.c: the adaptive binary range coder. */
#include "arithmetic.h"

#include "util.h"

/* In 32768ths. Odds learn as a count of the bits seen would, and settle at about 1 in 64. */
#define RATE(seen) (32768 / (3 + (seen) + (seen) * (seen) / 32))
#define FOUR_RATES(seen) RATE(seen), RATE((seen) + 1), RATE((seen) + 2), RATE((seen) + 3)
const uint16_t learning_rates[SETTLED + 1] = { FOUR_RATES(0),  FOUR_RATES(4),  FOUR_RATES(8),
                                               FOUR_RATES(12), FOUR_RATES(16), FOUR_RATES(20),
                                               FOUR_RATES(24), FOUR_RATES(28) };

static unsigned next_byte(struct cursor *in)
{
    return in->at < in->end ? *in->at++ : 0;
}

struct arithmetic arithmetic_encoder(struct bytes *out)
{
    return (struct arithmetic){ .range = UINT32_MAX, .out = out, .first = out->size };
}

struct arithmetic arithmetic_decoder(struct cursor in)
{
    struct arithmetic coder = { .range = UINT32_MAX, .in = in };
    for (int i = 0; i < 4; i++)
        coder.low = coder.low << 8 | next_byte(&coder.in);
    return coder;
}

void arithmetic_shift(struct arithmetic *coder)
{
    struct bytes *out = coder->out;
    if (out && coder->low >> 32)
        for (size_t i = out->size; i > coder->first && ++out->data[i - 1] == 0;)
            i--;
    uint8_t *byte = out ? bytes_extend(out, 1) : NULL;
    if (byte)
        *byte = (uint8_t)(coder->low >> 24);
    coder->low = (uint32_t)(coder->low << 8) | (out ? 0 : next_byte(&coder->in));
    coder->range <<= 8;
    coder->shifts++;
}

/* The range is at least 2^24, so it holds a code whose last three bytes are zeros. */
void arithmetic_flush(struct arithmetic *coder)
{
    coder->low += LEAST_RANGE - 1;
    arithmetic_shift(coder);
    while (coder->out->size > coder->first && coder->out->data[coder->out->size - 1] == 0)
        coder->out->size--;
}

int code_uniform(struct arithmetic *coder, int count, int value)
{
    const uint32_t part = coder->range / (uint32_t)count;
    if (!coder->out)
        value = (int)MIN((uint32_t)coder->low / part, (uint32_t)count - 1);
    const uint64_t skipped = (uint64_t)part * (uint32_t)value;
    coder->low += coder->out ? skipped : -skipped;
    coder->range = part;
    while (coder->range < LEAST_RANGE)
        arithmetic_shift(coder);
    return value;
}

/* value + 1 in binary: the number of digits after the leading 1, in unary, and then those. */
int code_number(struct arithmetic *coder, struct number_odds *odds, int value)
{
    int digits = 0;
    while (digits < LONGEST_EXPONENT &&
           code_bit(coder, &odds->is_longer[digits], (value + 1) >> (digits + 1) != 0))
        digits++;
    int number = 1;
    for (int i = digits - 1; i >= 0; i--) {
        const int digit = (value + 1) >> i & 1;
        number = 2 * number + (number == 1 ? code_bit(coder, &odds->first_digit[digits], digit)
                                           : code_even_bit(coder, digit));
    }
    return number - 1;
}

int code_signed(struct arithmetic *coder, struct number_odds *odds, int value)
{
    const int size = code_number(coder, odds, value < 0 ? -value : value);
    return size && code_even_bit(coder, value < 0) ? -size : size;
}
