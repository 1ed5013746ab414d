/* archive.h: an archive's records, in order, from a file or a pipe.
 *
 * By default every record is read and must be sound. After b3d_archive_select() only the chunks of
 * some pages are, and damage elsewhere is passed over. */
#ifndef B3D_ARCHIVE_H
#define B3D_ARCHIVE_H

#include "header.h"
#include "record.h"

#include <stdio.h>

/* Inclusive. */
struct b3d_range {
    size_t first, last;
};

struct b3d_archive {
    const char *name;
    struct b3d_header header;
    uint64_t position; /* of the next byte to read */
    uint64_t size;     /* 0 for a pipe, until its end is reached */
    bool is_foreign;   /* opening failed, and it does not look like an archive */
    bool is_damaged;   /* in a place that b3d_archive_select() could do without */
    FILE *file;

    /* The rest belongs to archive.c. */
    bool is_selective, has_index;
    struct b3d_range pages;
    uint64_t next_record, next_offset;
    struct bytes index; /* what it must hold so far; or with has_index, what it holds */
    struct cursor entries;
};

/* With `is_lenient`, a damaged header is replaced by its copy in the index. Call
 * b3d_archive_close() whether or not this succeeds. */
int b3d_archive_open(struct b3d_archive *archive, const char *path, const char *name,
                     bool is_lenient);
void b3d_archive_close(struct b3d_archive *archive);

int b3d_archive_select(struct b3d_archive *archive, struct b3d_range pages);

/* Returns 1 with the head of the next chunk, 0 at the end, or -1. */
int b3d_archive_next(struct b3d_archive *archive, struct b3d_head *head);
int b3d_archive_read_body(struct b3d_archive *archive, const struct b3d_head *head, uint8_t *body);

/* Where a chunk's record is said to be. */
struct b3d_entry {
    uint64_t position;
    uint32_t restored_crc;
};

/* Appends an entry for each chunk of a file: from the index, or else for each intact head. */
int b3d_archive_list(struct b3d_archive *archive, struct bytes *entries);

/* Appends a chunk's entry in the index. */
void b3d_index_put(struct bytes *index, const struct b3d_head *head);

/* Reports a damaged chunk, with the pages that it holds. Returns -1. */
int b3d_fail_chunk(const char *name, const struct b3d_head *head, const char *fault);

#endif
