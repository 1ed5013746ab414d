/* memory.h: readers and writers of arrays in memory.
 *
 * The pages lie end to end in the arrays. Pages and arrays stay the caller's, and must outlast the
 * reader or writer. */
#ifndef CLPIX_MEMORY_H
#define CLPIX_MEMORY_H

#include "writer.h"

/* `masks` has a byte for each pixel of every page, and may be NULL if no page has has_mask. */
struct reader *memory_reader_open(const char *name, const struct page *pages, size_t count,
                                  const void *samples, const uint8_t *masks);

struct writer *memory_writer_open(const struct page *pages, size_t count, void *samples);

#endif
