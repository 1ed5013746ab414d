/* container.h: a .frac file is a signature and a chain of checksummed records. */
#ifndef FRACTAL_CONTAINER_H
#define FRACTAL_CONTAINER_H

#include "base/bytes.h"
#include "base/file.h"
#include "image/image.h"

#include <stdio.h>

enum { FRAC_VERSION = 2, LONGEST_RECORD = 1 << 28 };

/* Appends a record to `records`, with room for its checksum. */
void frac_record_append(struct bytes *records, const struct bytes *body);

/* How many bytes a body of this size takes in the file. */
size_t frac_record_bytes(size_t body_bytes);

struct frac_writer {
    struct file *file;
    uint32_t checksum; /* of all bodies so far */
};

int frac_write_signature(struct frac_writer *writer, int version);

/* Fills in the checksums of appended records, and writes them. */
int frac_write_records(struct frac_writer *writer, struct bytes *records);

struct frac_reader {
    const char *name;
    FILE *stream;
    uint64_t file_bytes; /* 0 for a pipe */
    uint64_t bytes_read;
    int version;
    uint32_t checksum;
};

/* Reads on from `magic`, which has been taken from the file. That may be a pipe, and stays the
 * caller's. Close the reader even after a failure. */
int frac_reader_open(struct frac_reader *reader, const struct file *file,
                     const struct magic *magic);
void frac_reader_close(struct frac_reader *reader);

/* Appends the next record's body, once its checksum has been found right. */
int frac_read_record(struct frac_reader *reader, struct bytes *body);

/* Fails unless the file ends here. */
int frac_expect_end(struct frac_reader *reader);

/* frac_rewind() goes back to where frac_mark() was called. Marking a pipe copies the rest of it to
 * a scratch file. */
int frac_mark(struct frac_reader *reader, struct frac_reader *mark);
int frac_rewind(struct frac_reader *reader, const struct frac_reader *mark);

int frac_damaged(const char *name, const char *how);

#endif
