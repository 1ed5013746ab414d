/* chunk_writer.h: gathers rows of an array's planes into chunks, which other threads code and
 * store. The files do not depend on the number of threads. */
#ifndef CLPIX_ZARR_CHUNK_WRITER_H
#define CLPIX_ZARR_CHUNK_WRITER_H

#include "array.h"

struct zarr_chunk_writer;

/* Saves the array's metadata in a new folder. Unfinished chunks past `memory` wait in a scratch
 * file. The store must outlive the writer. */
struct zarr_chunk_writer *zarr_chunk_writer_open(const struct zarr_store *store, const char *folder,
                                                 const struct zarr_array *array, size_t memory);

/* Takes whole rows of the plane at page->c, z and t, each once, in any order. Its samples lie
 * `step` samples apart. */
int zarr_chunk_writer_put(struct zarr_chunk_writer *writer, const struct page *page, int top,
                          int rows, const void *samples, size_t step);

/* Unless `status` is a failure already, waits until all is stored. Frees the writer, which may be
 * NULL, and returns the outcome. */
int zarr_chunk_writer_close(struct zarr_chunk_writer *writer, int status);

#endif
