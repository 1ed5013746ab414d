/* reciprocal.cl: the divisions of aggregation, which the streaming design makes by a table.
 *
 * The table has the reciprocal of the middle of each of 1024 ranges of the mantissa, so it is good
 * to 2^-11. Divisors are positive. */
#include "cl/lanes.h"

#if STREAMS
#define RECIPROCAL(i) 1 / (1 + ((i) + 0.5f) / 1024)
#define RECIPROCALS4(i) RECIPROCAL(i), RECIPROCAL(i + 1), RECIPROCAL(i + 2), RECIPROCAL(i + 3)
#define RECIPROCALS16(i)                                                                           \
    RECIPROCALS4(i), RECIPROCALS4(i + 4), RECIPROCALS4(i + 8), RECIPROCALS4(i + 12)
#define RECIPROCALS64(i)                                                                           \
    RECIPROCALS16(i), RECIPROCALS16(i + 16), RECIPROCALS16(i + 32), RECIPROCALS16(i + 48)
#define RECIPROCALS256(i)                                                                          \
    RECIPROCALS64(i), RECIPROCALS64(i + 64), RECIPROCALS64(i + 128), RECIPROCALS64(i + 192)
__constant float reciprocals[1024] = { RECIPROCALS256(0), RECIPROCALS256(256), RECIPROCALS256(512),
                                       RECIPROCALS256(768) };

INLINE float ratio(float dividend, float divisor)
{
    const int bits = as_int(divisor), exponent = (bits & 0x7f800000) - as_int(1.0f);
    return dividend * as_float(as_int(reciprocals[bits >> 13 & 1023]) - exponent);
}

INLINE floats ratios(floats dividends, floats divisors)
{
    UNROLL
    for (int i = 0; i < LANES; i++)
        LANE(float, dividends, i) = ratio(LANE(float, dividends, i), LANE(float, divisors, i));
    return dividends;
}
#else
#define ratio(dividend, divisor) ((dividend) / (divisor))
#define ratios quotient
#endif
