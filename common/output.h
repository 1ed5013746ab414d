/* output.h: files that appear whole or not at all, and streams that stand in for them. */
#ifndef CLPIX_OUTPUT_H
#define CLPIX_OUTPUT_H

#include "staging.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

enum output_flags {
    OUTPUT_REPLACE = 1,    /* an existing file may be replaced */
    OUTPUT_SEQUENTIAL = 2, /* nothing seeks or reads back, so a stream needs no spool */
    OUTPUT_DURABLE = 4     /* the file and its folder reach the disk before the commit returns */
};

struct output {
    /* Empty, seekable and open for reading and writing; but with OUTPUT_SEQUENTIAL and no `path`
     * it is the stream itself. */
    int fd;
    char *name;     /* for messages */
    char *path;     /* where the file will appear; NULL for standard output, a pipe or a device */
    uint64_t bytes; /* counted by output_write(); after the commit, the size */
    /* If has_model, the commit gives a file the permissions and modification time in `model`. */
    bool has_model;
    struct stat model;

    /* The rest belongs to output.c. */
    unsigned flags;
    int stream;
    struct staging staging;
};

/* Whether `path` is "-", or leads to standard output, a pipe or a device. */
bool output_is_stream(const char *path);

/* `model` may be NULL. */
struct output *output_open(const char *path, unsigned flags, const struct stat *model);

/* Appends. */
int output_write(struct output *output, const void *data, size_t bytes);

/* Makes outputs that have the same flags appear together. */
int output_commit(struct output *const *outputs, size_t count);

/* Leaves no trace of a file that was not committed. */
void output_close(struct output *output);

/* Creates the missing folders above the last slash of `path`. */
int output_make_folders(const char *path, unsigned flags);

#endif
