/* output.h: files that appear whole or not at all, and streams that stand in for them. */
#ifndef CLPIX_OUTPUT_H
#define CLPIX_OUTPUT_H

#include "base/parallel_write.h"
#include "folders.h"
#include "staging.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>
#include <sys/stat.h>

enum output_flags {
    OUTPUT_REPLACE = 1,    /* an existing file may be replaced */
    OUTPUT_SEQUENTIAL = 2, /* nothing seeks or reads back, so a stream needs no spool */
    OUTPUT_MIRRORED = 4,   /* its folder may be the mirror of a read-only one */
    OUTPUT_FOLDER = 8      /* it is a folder, to be filled at staging.hidden_path */
};

/* A large file that writeback.c sends to the disk while it is still being written. It must not
 * move between writeback_add() and writeback_remove(). */
struct writeback {
    int fd;
    LIST_ENTRY(writeback) link;
};

/* Starts the thread that does it. Without one, the final sync only takes longer. */
void writeback_start(void);

void writeback_add(struct writeback *file, int fd);
void writeback_remove(struct writeback *file);

/* Starts to write what the file holds, and does not wait. A later fsync() reports any failure. */
void writeback_now(int fd);

struct output {
    /* Empty, seekable and open for reading and writing; but with OUTPUT_SEQUENTIAL and no `path`
     * it is the stream itself. After the commit, its `bytes` are its size. */
    struct file file;
    char *path; /* where the file will appear; NULL for standard output, a pipe or a device */
    /* If `file` is a stream's spool, the commit sends it there, from the stream's `bytes` on. */
    struct file stream;
    /* If has_model, the commit gives a file the permissions and modification time in `model`. */
    bool has_model;
    struct stat model;

    /* The rest belongs to output.c. */
    unsigned flags;
    struct staging staging;
    struct writeback writeback;
    char **retired;
    size_t retired_count;
};

/* Whether `path` is "-", or leads to standard output, a pipe or a device. */
bool output_is_stream(const char *path);

/* `model` may be NULL. */
struct output *output_open(const char *path, unsigned flags, const struct stat *model);

/* Has the commit remove the file at `path` before any output of the set appears. */
int output_retire(struct output *output, const char *path);

/* Makes outputs that have the same flags appear together. Each file reaches the disk before it has
 * its name, and the name does before this returns. */
int output_commit(struct output *const *outputs, size_t count);

enum { OUTPUT_TAKEN = 1 };

struct output_set {
    struct output *const *outputs;
    size_t count;
    struct report_scope *scope; /* for its messages */
    int status; /* 0, -1, or OUTPUT_TAKEN with no report if another process has made one of them */
};

/* Commits each set whose status is 0, and lets them share their waits for the disk. */
void output_commit_sets(struct output_set *sets, size_t count);

/* Reports OUTPUT_TAKEN as a failure. */
int output_fail_taken(const char *name);

/* Leaves no trace of a file that was not committed. */
void output_close(struct output *output);

#endif
