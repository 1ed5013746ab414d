/* doubles.h: the little that kernels do with doubles, on their bits, since not every device has
 * the type. Values too small for a normal number become 0. */
#include "lanes.h"

#define DOUBLE_FRACTION ((1UL << 52) - 1)

INLINE int double_exponent(ulong bits)
{
    return bits >> 52 & 0x7ff;
}

/* The float nearest to the double times 2^shift. Ties go to the even one, as on the host. */
INLINE float narrowed(ulong bits, int shift)
{
    const int stored = double_exponent(bits), exponent = stored + shift - (1023 - 127);
    const ulong fraction = bits & DOUBLE_FRACTION;
    const uint rounded = (fraction + (1 << 28) - 1 + (fraction >> 29 & 1)) >> 29;
    const uint size = stored == 0x7ff                ? as_uint(fraction ? NAN : INFINITY)
                      : stored == 0 || exponent <= 0 ? 0
                      : exponent >= 0xff             ? as_uint(INFINITY)
                                                     : (exponent << 23) + rounded;
    return as_float((uint)(bits >> 63) << 31 | size);
}

/* The float times 2^shift. */
INLINE ulong widened(float value, int shift)
{
    const ulong bits = as_uint(value);
    const int stored = bits >> 23 & 0xff;
    const ulong exponent = stored == 0xff ? 0x7ff : clamp(stored + shift + (1023 - 127), 0, 0x7fe);
    return bits >> 31 << 63 | (stored && exponent ? exponent << 52 | (bits & 0x7fffff) << 29 : 0);
}

/* a + b, rounded towards 0. One of them must be finite. */
INLINE ulong double_sum(ulong a, ulong b)
{
    const ulong large = a << 1 < b << 1 ? b : a, small = a ^ b ^ large;
    const int exponent = double_exponent(large);
    if (double_exponent(small) == 0 || exponent == 0x7ff)
        return large;
    /* The leading 1 lies at bit 62, which leaves room for a carry. */
    const ulong first = (large << 11 | 1UL << 63) >> 1;
    const ulong second =
        (small << 11 | 1UL << 63) >> LESSER(exponent - double_exponent(small) + 1, 63);
    const ulong sum = (a ^ b) >> 63 ? first - second : first + second;
    const int zeros = clz(sum), result = exponent + 1 - zeros;
    if (sum == 0 || result <= 0)
        return 0;
    return large >> 63 << 63 | (ulong)result << 52 | (sum << zeros >> 11 & DOUBLE_FRACTION);
}
