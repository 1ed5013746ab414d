/* util.h: arithmetic that C leaves out. */
#ifndef CLPIX_UTIL_H
#define CLPIX_UTIL_H

#include <stddef.h>
#include <sys/param.h> /* MIN, MAX */

#define ARRAY_LEN(array) (sizeof(array) / sizeof *(array))

/* For value >= 0 and unit > 0. */
#define DIV_UP(value, unit) (((value) + (unit)-1) / (unit))
#define ROUND_UP(value, unit) (DIV_UP(value, unit) * (unit))

#endif
