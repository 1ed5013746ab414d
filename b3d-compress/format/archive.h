/* archive.h: an archive's records, in order, from a file or a pipe.
 *
 * By default every record is read and must be sound. After archive_select() only the chunks of
 * some pages are, and damage elsewhere is passed over. */
#ifndef B3D_ARCHIVE_H
#define B3D_ARCHIVE_H

#include "header.h"
#include "record.h"

#include <stdio.h>

/* Inclusive. */
struct range {
    size_t first, last;
};

struct archive {
    const char *name;
    struct header header;
    uint64_t position; /* of the next byte to read */
    uint64_t size;     /* 0 for a pipe, until its end is reached */
    bool is_damaged;   /* in a place that archive_select() could do without */

    /* The rest belongs to archive.c. */
    FILE *file;
    bool is_selective, has_index;
    struct range pages;
    uint64_t next_record, next_offset;
    struct bytes index; /* what it must hold so far; or with has_index, what it holds */
    struct cursor entries;
};

/* With `is_lenient`, a damaged header is replaced by its copy in the index. Call archive_close()
 * whether or not this succeeds. */
int archive_open(struct archive *archive, const char *path, const char *name, bool is_lenient);
void archive_close(struct archive *archive);

int archive_select(struct archive *archive, struct range pages);

/* Returns 1 with the head of the next chunk, 0 at the end, or -1. */
int archive_next(struct archive *archive, struct head *head);
int archive_read_body(struct archive *archive, const struct head *head, uint8_t *body);

/* Appends a chunk's entry in the index. */
void index_put(struct bytes *index, const struct head *head);

/* Reports a damaged chunk, with the pages that it holds. Returns -1. */
int fail_chunk(const char *name, const struct head *head, const char *fault);

#endif
