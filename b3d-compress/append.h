/* append.h: large writes, by several threads where that is faster. */
#ifndef B3D_APPEND_H
#define B3D_APPEND_H

#include <stddef.h>

/* Like file_write(). */
int append_in_parallel(int fd, const char *name, const void *data, size_t size, int threads);

#endif
