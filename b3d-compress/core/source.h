/* source.h: an input as the stream that an archive holds, and where in it the pixels lie. */
#ifndef B3D_SOURCE_H
#define B3D_SOURCE_H

#include "b3d-compress/format/chunk.h"
#include "base/file.h"
#include "pieces.h"

#include <sys/stat.h>

struct b3d_source {
    struct file file, skeleton;
    const char *path;        /* NULL if `file` is the copy of a stream */
    struct stat when_opened; /* of `file` */
    size_t memory;           /* for the reader */
    struct b3d_header header;
    struct bytes pieces;   /* in the stream's order */
    struct reader *reader; /* NULL for a file that has no page that can be read */
    bool is_like_image, is_compressed;
    const char *obstacle;         /* why the runs do not hold the pages */
    char fault[CAUSE_BYTES];      /* why the reader has not all of the file's pages, or empty */
    char read_fault[CAUSE_BYTES]; /* why recoding could not decode them, or empty */
    atomic_bool has_read_fault;
};

/* Opens any file, or standard input for "-", as a stream of plain bytes. Call b3d_source_close()
 * whether or not this succeeds. */
int b3d_source_open(struct b3d_source *source, const char *path, const char *name, size_t memory);
void b3d_source_close(struct b3d_source *source);

/* Finds what pages and pixels it can in the stream, which is the file itself again afterwards. */
int b3d_source_find_pages(struct b3d_source *source);

/* These fail, with the reason, if the file should not be recoded, or if its samples cannot be given
 * other values. The second comes after any recoding. */
int b3d_source_check_recoding(struct b3d_source *source, bool is_lossless);
int b3d_source_check_editing(struct b3d_source *source);

/* Makes the stream a compressed file's skeleton, followed by its pages' samples. */
int b3d_source_recode(struct b3d_source *source);

/* Threads may call this at once. If pixels cannot be decoded, it reports nothing and sets
 * read_fault. */
int b3d_source_read(struct b3d_source *source, const struct b3d_chunk *chunk, uint8_t *bytes);

/* Whether the reader has met a fault since it was opened. */
bool b3d_source_read_failed(const struct b3d_source *source);

/* Fails if the file has been written to or replaced since it was opened. */
int b3d_source_check_unchanged(const struct b3d_source *source);

#endif
