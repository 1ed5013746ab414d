/* assertions.h: cmocka, and a comparison of real numbers. Include it after the product's headers,
 * since cmocka has a macro fail(). */
#ifndef CLPIX_TEST_ASSERTIONS_H
#define CLPIX_TEST_ASSERTIONS_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* cmocka's own comparisons of real numbers let NaN pass, and round to float. */
#define assert_near(got, wanted, tolerance)                                                        \
    check_near(got, wanted, tolerance, #got, __FILE__, __LINE__)

static inline void check_near(double got, double wanted, double tolerance, const char *name,
                              const char *file, int line)
{
    if (fabs(got - wanted) <= tolerance)
        return;
    print_error("%s is %.17g, not within %g of %.17g\n", name, got, tolerance, wanted);
    _fail(file, line);
}

#endif
