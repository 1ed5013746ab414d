/* file_series.h: many files as one stack, with only a few of them open at a time. */
#ifndef CLPIX_FILE_SERIES_H
#define CLPIX_FILE_SERIES_H

#include "reader.h"

/* A reader of the files' pages, in order. Each file continues the time axis, and keeps its channels
 * and slices. Fails if the files differ in shape or type. The paths must outlive the reader. */
struct reader *file_series_open(const char *name, const char *const *paths, size_t count,
                                size_t memory);

/* Where a file's pages start. For `file` equal to the count, where the last one's end. */
size_t file_series_first_page(const struct reader *series, size_t file);

/* The file that holds a page, which becomes its number in that file. */
const char *file_series_path(const struct reader *series, size_t *page);

/* The reader of one file, which stays open until it is returned. Threads may call these at once. */
struct reader *file_series_borrow(struct reader *series, size_t file);
void file_series_return(struct reader *series, size_t file);

#endif
