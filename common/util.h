/* util.h: small things that C leaves out. */
#ifndef CLPIX_UTIL_H
#define CLPIX_UTIL_H

#include <stddef.h>
#include <sys/param.h> /* MIN, MAX */
#include <time.h>

#define ARRAY_LEN(array) (sizeof(array) / sizeof *(array))

/* For value >= 0 and unit > 0. */
#define DIV_UP(value, unit) (((value) + (unit)-1) / (unit))
#define ROUND_UP(value, unit) (DIV_UP(value, unit) * (unit))

/* Seconds since some fixed moment. */
static inline double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
