/* origin.h: how 32-bit integers and doubles become floats. The host includes this too.
 *
 * A float would lose a faint signal on a high pedestal, and could not hold every double. So a
 * kernel's value is (sample - origin) / 2^exponent. All zeros will do where neither matters, and
 * narrower types ignore the origin. */
#ifndef CLPIX_ORIGIN_H
#define CLPIX_ORIGIN_H

#ifdef __OPENCL_VERSION__
typedef ulong double_bits;
#else
typedef double double_bits;
#endif

struct origin {
    double_bits exact;
    float nearest; /* for integers, this must be exact too */
    int exponent;  /* for doubles only */
};

#endif
