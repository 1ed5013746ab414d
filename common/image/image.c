/* image.c: the sample types, and byte order. */
#include "image.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

const struct sample_info sample_info[SAMPLE_TYPES] = {
    [SAMPLE_U8] = { "u8", 1, true, false, 0, UINT8_MAX },
    [SAMPLE_I8] = { "i8", 1, true, false, INT8_MIN, INT8_MAX },
    [SAMPLE_U16] = { "u16", 2, true, false, 0, UINT16_MAX },
    [SAMPLE_I16] = { "i16", 2, true, false, INT16_MIN, INT16_MAX },
    [SAMPLE_U32] = { "u32", 4, true, false, 0, UINT32_MAX },
    [SAMPLE_I32] = { "i32", 4, true, false, INT32_MIN, INT32_MAX },
    [SAMPLE_F16] = { "f16", 2, false, false, -65504, 65504 },
    [SAMPLE_F32] = { "f32", 4, false, false, -FLT_MAX, FLT_MAX },
    [SAMPLE_F64] = { "f64", 8, false, false, -DBL_MAX, DBL_MAX },
    [SAMPLE_CI16] = { "ci16", 4, true, true, INT16_MIN, INT16_MAX },
    [SAMPLE_CF32] = { "cf32", 8, false, true, -FLT_MAX, FLT_MAX },
};

/* IEEE 754 binary16: a sign, 5 bits of exponent biased by 15, and 10 bits of fraction. */
static double half_value(uint16_t bits)
{
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double magnitude = fraction ? NAN : INFINITY;
    if (exponent < 31)
        magnitude = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    return bits >> 15 ? -magnitude : magnitude;
}

double sample_value(const void *samples, enum sample_type type, size_t index)
{
    switch (type) {
    case SAMPLE_U8:
        return ((const uint8_t *)samples)[index];
    case SAMPLE_I8:
        return ((const int8_t *)samples)[index];
    case SAMPLE_U16:
        return ((const uint16_t *)samples)[index];
    case SAMPLE_I16:
    case SAMPLE_CI16:
        return ((const int16_t *)samples)[index];
    case SAMPLE_U32:
        return ((const uint32_t *)samples)[index];
    case SAMPLE_I32:
        return ((const int32_t *)samples)[index];
    case SAMPLE_F16:
        return half_value(((const uint16_t *)samples)[index]);
    case SAMPLE_F64:
        return ((const double *)samples)[index];
    default:
        return ((const float *)samples)[index];
    }
}

typedef uint64_t words __attribute__((vector_size(16)));

/* Swapping neighbouring bytes, then pairs, then fours needs no more than SSE2 or NEON. */
static inline words reversed(words x, size_t unit)
{
    x = (x & 0x00ff00ff00ff00ffU) << 8 | (x >> 8 & 0x00ff00ff00ff00ffU);
    if (unit > 2)
        x = (x & 0x0000ffff0000ffffU) << 16 | (x >> 16 & 0x0000ffff0000ffffU);
    return unit > 4 ? x << 32 | x >> 32 : x;
}

void swap_byte_order(void *samples, enum sample_type type, size_t bytes)
{
    const size_t unit = sample_info[type].bytes >> sample_info[type].is_complex;
    if (unit == 1)
        return;
    uint8_t *at = samples;
    words x = { 0 };
    for (; bytes >= sizeof x; at += sizeof x, bytes -= sizeof x) {
        memcpy(&x, at, sizeof x);
        x = reversed(x, unit);
        memcpy(at, &x, sizeof x);
    }
    words rest = { 0 };
    memcpy(&rest, at, bytes);
    rest = reversed(rest, unit);
    memcpy(at, &rest, bytes);
}

static inline void copy_spaced(uint8_t *to, size_t to_step, const uint8_t *from, size_t from_step,
                               size_t count, size_t bytes)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * to_step, from + i * from_step, bytes);
}

void copy_channel(void *to, size_t to_step, const void *from, size_t from_step,
                  enum sample_type type, size_t count)
{
    /* With a constant size, each memcpy is one move. */
    switch (sample_info[type].bytes) {
    case 1:
        copy_spaced(to, to_step, from, from_step, count, 1);
        break;
    case 2:
        copy_spaced(to, to_step * 2, from, from_step * 2, count, 2);
        break;
    case 4:
        copy_spaced(to, to_step * 4, from, from_step * 4, count, 4);
        break;
    default:
        copy_spaced(to, to_step * 8, from, from_step * 8, count, 8);
    }
}

uint64_t number_from_bytes(bool is_big_endian, const uint8_t *from, int bytes)
{
    uint64_t number = 0;
    for (int i = 0; i < bytes; i++)
        number = number << 8 | from[is_big_endian ? i : bytes - 1 - i];
    return number;
}

uint8_t *number_to_bytes(bool is_big_endian, uint8_t *to, int bytes, uint64_t number)
{
    for (int i = 0; i < bytes; i++, number >>= 8)
        to[is_big_endian ? bytes - 1 - i : i] = (uint8_t)number;
    return to + bytes;
}
