/* parallel_write.h: large writes, by several threads where that is faster. */
#ifndef CLPIX_PARALLEL_WRITE_H
#define CLPIX_PARALLEL_WRITE_H

#include "file.h"

/* Like file_write_at(). */
int write_at_in_parallel(struct file *file, const void *data, size_t bytes, uint64_t offset,
                         int threads);

/* Like file_write(). */
int write_in_parallel(int fd, const char *name, const void *data, size_t bytes, int threads);

/* Writes at the descriptor's position, which may be a pipe's, and adds to file->bytes. */
int file_append(struct file *file, const void *data, size_t bytes);

#endif
