/* parallel_write.h: large writes, by several threads where that is faster. */
#ifndef CLPIX_PARALLEL_WRITE_H
#define CLPIX_PARALLEL_WRITE_H

#include "image_file.h"

/* Like file_write_at(). */
int write_at_in_parallel(struct image_file *file, const void *data, size_t bytes, uint64_t offset,
                         int threads);

/* Like file_write(). */
int write_in_parallel(int fd, const char *name, const void *data, size_t bytes, int threads);

#endif
