/* archiver.h: a file to its archive: open, set the output, write, finish and close. */
#ifndef B3D_ARCHIVER_H
#define B3D_ARCHIVER_H

#include "cutter.h"

struct compress_options {
    enum preset preset;
    double step; /* 0 for lossless */
    int coder;
    bool recode, no_verify;
    bool keeps_refused; /* a file that the step cannot apply to is kept exactly, and is no error */
    struct camera_options camera;
};

/* Must not move while it is open. */
struct archiver {
    struct file *output; /* empty; the caller sets it */
    struct source source;
    struct lossy *lossy;   /* or NULL */
    bool was_step_refused; /* and the file is kept exactly */
    bool could_recode;     /* it is a compressed image that is stored as it is */

    /* The rest belongs to archiver.c. */
    struct context *context;
    const struct compress_options *options;
    struct cutter cutter;
    struct bytes index; /* the header's description, then an entry for each chunk */
};

/* Opens `path`, or standard input for "-", and decides how to code it. Call archiver_close()
 * whether or not this succeeds. */
int archiver_open(struct archiver *archiver, struct context *context,
                  const struct compress_options *options, const char *path, const char *name);

/* Whether it only ever appends, so that the output may be a pipe. */
bool archiver_writes_in_order(const struct archiver *archiver);

/* Writes all but the ends of archives that have one context and the same options. If several fail
 * together, each may still succeed alone. */
int archivers_write(struct archiver *all, size_t count);

int archiver_finish(struct archiver *archiver);
void archiver_close(struct archiver *archiver);

#endif
