/* raw.h: one page as a file of bare samples, as in PolSARpro's and ENVI's data files.
 *
 * Such a file does not describe itself, so the caller gives its page and its byte order. */
#ifndef CLPIX_RAW_H
#define CLPIX_RAW_H

#include "image/writer.h"

/* Takes over `fd`, even if it fails. A file that is shorter than its page fails when it is read. */
struct reader *raw_reader_open(int fd, const char *name, const struct page *page,
                               bool is_big_endian);

/* The plan's source is such a reader, and gives the byte order. No metadata is written. */
struct writer *raw_writer_open(const struct writer_plan *plan);

/* The number after `key` in an ENVI header or PolSARpro's config.txt; `otherwise` if it has none.
 * `text` may be NULL. */
long raw_header_number(const char *text, const char *key, long otherwise);

#endif
