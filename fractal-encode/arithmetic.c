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
    struct arithmetic coder = { .range = UINT32_MAX, .spare = -32, .in = in };
    while (coder.spare < 16)
        arithmetic_move_pair(&coder);
    coder.is_broken = coder.low >> coder.spare >= coder.range;
    return coder;
}

static void write_pair(struct arithmetic *coder)
{
    struct bytes *out = coder->out;
    const int kept = 32 + (coder->spare -= 16);
    const uint64_t pair = coder->low >> kept;
    coder->low -= pair << kept;
    for (size_t i = out->size; pair >> 16 && i > coder->first && ++out->data[i - 1] == 0;)
        i--;
    uint8_t *bytes = bytes_extend(out, 2);
    if (bytes) {
        bytes[0] = (uint8_t)(pair >> 8);
        bytes[1] = (uint8_t)pair;
    }
}

void arithmetic_move_pair(struct arithmetic *coder)
{
    coder->pairs++;
    if (coder->out) {
        write_pair(coder);
        return;
    }
    for (int i = 0; i < 2; i++)
        coder->low = coder->low << 8 | next_byte(&coder->in);
    coder->spare += 16;
}

/* The range is at least 2^24, so it holds a code whose last three bytes are zeros. */
void arithmetic_flush(struct arithmetic *coder)
{
    coder->low = (coder->low + 0xffffff) >> 24 << (40 - coder->spare);
    coder->spare = 16;
    write_pair(coder);
    while (coder->out->size > coder->first && coder->out->data[coder->out->size - 1] == 0)
        coder->out->size--;
}

int code_tree(struct arithmetic *coder, struct odds *tree, int bits, int value)
{
    if (coder->out) {
        const int leaf = value | 1 << bits;
        for (int i = bits - 1; i >= 0; i--)
            code_bit(coder, &tree[leaf >> (i + 1)], leaf >> i & 1);
        return value;
    }
    int node = 1;
    for (int i = 0; i < bits; i++)
        node = 2 * node + code_bit(coder, &tree[node], 0);
    return node - (1 << bits);
}

int code_uniform(struct arithmetic *coder, int count, int value)
{
    const uint32_t part = coder->range / (uint32_t)count;
    if (!coder->out) {
        const uint32_t found = (uint32_t)(coder->low >> coder->spare) / part;
        coder->is_broken |= found >= (uint32_t)count;
        value = (int)MIN(found, (uint32_t)count - 1);
    }
    arithmetic_narrow(coder, part * (uint32_t)value, part);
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
