/* image.c: the sample types. */
#include "image.h"

#include <float.h>
#include <math.h>
#include <stdint.h>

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
