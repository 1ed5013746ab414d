/* util.h: small things that C leaves out. */
#ifndef CLPIX_UTIL_H
#define CLPIX_UTIL_H

#include <stdlib.h>
#include <sys/param.h> /* MIN, MAX */
#include <time.h>

#define ARRAY_LEN(array) (sizeof(array) / sizeof *(array))

/* For value >= 0 and unit > 0. */
#define DIV_UP(value, unit) (((value) + (unit)-1) / (unit))
#define ROUND_UP(value, unit) (DIV_UP(value, unit) * (unit))

/* `array` with room for element `count`, or NULL. Its room is taken to be a power of two, as it is
 * if it started as NULL and has grown only here. */
static inline void *array_grown(void *array, size_t count, size_t size)
{
    return count & (count - 1) ? array : reallocarray(array, MAX(1, 2 * count), size);
}

/* Seconds since some fixed moment. */
static inline double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

enum { MOST_REALS = 64 };

struct real_list {
    int count;
    double values[MOST_REALS];
};

#endif
