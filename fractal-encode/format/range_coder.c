/* range_coder.c: the parts of the range coder that are seldom run. */
#include "range_coder.h"

enum { LEAST_ROOM = 4096 };

/* In 32768ths. A model adapts as a count of the bits seen would, down to about 1 in 64. */
#define RATE(seen) (32768 / (3 + (seen) + (seen) * (seen) / 32))
#define FOUR_RATES(seen) RATE(seen), RATE((seen) + 1), RATE((seen) + 2), RATE((seen) + 3)
const uint16_t frac_adaptation_rates[STEADY_COUNT + 1] = { FOUR_RATES(0),  FOUR_RATES(4),
                                                           FOUR_RATES(8),  FOUR_RATES(12),
                                                           FOUR_RATES(16), FOUR_RATES(20),
                                                           FOUR_RATES(24), FOUR_RATES(28) };

uint8_t *frac_range_encoder_grow(struct bytes *out, const uint8_t *next)
{
    const size_t start = out->size, used = (size_t)(next - out->data);
    const bool has_room = bytes_extend(out, 2 * (used - start) + LEAST_ROOM);
    out->size = start;
    return out->data + (has_room ? used : start);
}

int frac_range_encoder_start(struct range_encoder *encoder, struct bytes *out)
{
    uint8_t *first = bytes_extend(out, LEAST_ROOM);
    if (!first)
        return -1;
    out->size -= LEAST_ROOM;
    *encoder = (struct range_encoder){ UINT32_MAX, 0, first, first + LEAST_ROOM, out };
    return 0;
}

/* The range is at least 2^24, so it holds a code whose last three bytes are zeros. */
void frac_range_encoder_finish(struct range_encoder encoder)
{
    struct bytes *out = encoder.out;
    encoder.low += LEAST_RANGE - 1;
    range_encoder_put_byte(&encoder);
    while (encoder.next > out->data + out->size && encoder.next[-1] == 0)
        encoder.next--;
    out->size = (size_t)(encoder.next - out->data);
}
