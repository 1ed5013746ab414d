/* archiver.h: a file to its archive: open, set the output, write, finish and close. */
#ifndef B3D_ARCHIVER_H
#define B3D_ARCHIVER_H

#include "chunker.h"
#include "tiling/context.h"

struct b3d_options {
    enum preset preset;
    double step; /* 0 for lossless */
    int coder;
    bool recode, no_verify;
    bool keeps_refused; /* a file that the step cannot apply to is kept exactly, and is no error */
    struct camera_options camera;
};

/* Must not move while it is open. */
struct b3d_archiver {
    struct file *output; /* empty; the caller sets it */
    struct b3d_source source;
    struct lossy *lossy;   /* or NULL */
    bool was_step_refused; /* and the file is kept exactly */
    bool could_recode;     /* it is a compressed image that is stored as it is */
    bool recoding_gains_nothing;

    /* The rest belongs to archiver.c. */
    struct context *context;
    const struct b3d_options *options;
    struct chunker chunker;
    struct bytes index; /* the header's description, then an entry for each chunk */
};

/* Opens `path`, or standard input for "-", and decides how to code it. Call b3d_archiver_close()
 * whether or not this succeeds. */
int b3d_archiver_open(struct b3d_archiver *archiver, struct context *context,
                      const struct b3d_options *options, const char *path, const char *name);

/* Whether it only ever appends, so that the output may be a pipe. */
bool b3d_archiver_writes_in_order(const struct b3d_archiver *archiver);

/* Writes all but the ends of archives that have one context and the same options. If several fail
 * together, each may still succeed alone. */
int b3d_archivers_write(struct b3d_archiver *all, size_t count);

int b3d_archiver_finish(struct b3d_archiver *archiver);
void b3d_archiver_close(struct b3d_archiver *archiver);

#endif
